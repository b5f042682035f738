using System.Buffers;
using System.Globalization;
using System.Text;

namespace DryadNet.Storage;

/// <summary>A folder called name=value, as Hive, Spark and DuckDB write them.</summary>
/// <param name="Name">The name, unescaped.</param>
/// <param name="Value">The value, unescaped, or null.</param>
internal sealed record FolderValue(string Name, string? Value)
{
    private const string Null = "__HIVE_DEFAULT_PARTITION__";

    // Hive's characters, with those that Windows forbids in a name.
    private static readonly SearchValues<char> Escaped = SearchValues.Create(
        [.. Enumerable.Range(0, 32).Select(c => (char)c), .. "\"#%'*/:=?\\\u007F{[]^<>|"]
    );

    /// <summary>Those on the path of a file, outermost first.</summary>
    public static IReadOnlyList<FolderValue> Of(string path) => [.. Uris.Parent(path).Split('/').Where(IsOne).Select(Parse)];

    public static bool IsOne(string folderName) => folderName.IndexOf('=') > 0;

    /// <summary>The folder's name.</summary>
    public override string ToString() => $"{Escape(Name)}={Value switch { null => Null, Null => "%5F" + Null[1..], _ => Escape(Value) }}";

    private static FolderValue Parse(string folderName)
    {
        string[] halves = folderName.Split('=', 2);
        return new FolderValue(Uri.UnescapeDataString(halves[0]), halves[1] == Null ? null : Uri.UnescapeDataString(halves[1]));
    }

    private static string Escape(string text)
    {
        if (text.AsSpan().ContainsAnyInRange('\uD800', '\uDFFF') && Encoding.UTF8.GetString(Encoding.UTF8.GetBytes(text)) != text)
        {
            throw new DryadException(
                $"PartitionBy cannot name a folder after '{text}', which holds half of a surrogate pair. Mend the text, or filter it out."
            );
        }

        if (!text.AsSpan().ContainsAny(Escaped))
        {
            return text;
        }

        var escaped = new StringBuilder();
        foreach (char c in text)
        {
            _ = Escaped.Contains(c) ? escaped.Append(CultureInfo.InvariantCulture, $"%{(int)c:X2}") : escaped.Append(c);
        }

        return escaped.ToString();
    }
}
