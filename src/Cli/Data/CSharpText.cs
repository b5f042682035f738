using System.Globalization;

namespace DryadNet.Cli;

/// <summary>Puts text from a file into C# so that it stays text.</summary>
internal static class CSharpText
{
    private const int LongestName = 100;

    private static readonly Dictionary<Type, string> Keywords = new()
    {
        [typeof(bool)] = "bool",
        [typeof(int)] = "int",
        [typeof(uint)] = "uint",
        [typeof(long)] = "long",
        [typeof(ulong)] = "ulong",
        [typeof(short)] = "short",
        [typeof(sbyte)] = "sbyte",
        [typeof(float)] = "float",
        [typeof(double)] = "double",
        [typeof(decimal)] = "decimal",
        [typeof(string)] = "string",
        [typeof(byte[])] = "byte[]",
    };

    public static string Name(Type scalar) => Keywords.GetValueOrDefault(scalar, scalar.Name);

    /// <summary>Whatever cannot be seen is escaped, since C# ends a line at some such characters, and others reorder what an editor shows.</summary>
    public static string Literal(string text) => $"\"{string.Concat(text.Select(c => Escape(c, '"')))}\"";

    public static string Literal(char value) => $"'{Escape(value, '\'')}'";

    /// <summary>The letters and digits of a name in Pascal case, which no keyword is: body_mass_(g) becomes BodyMassG.</summary>
    public static string Identifier(string name, string otherwise)
    {
        string[] words = string.Concat(name.Take(LongestName).Select(c => char.IsLetterOrDigit(c) ? c : ' '))
            .Split(' ', StringSplitOptions.RemoveEmptyEntries);

        // ORDER_ID is shouted, but orderID has a word in capitals.
        bool isShouted = words.Length > 1 && !name.Any(char.IsLower);
        string joined = string.Concat(
            words.Select(word => char.ToUpperInvariant(word[0]) + (isShouted ? word[1..].ToLowerInvariant() : word[1..]))
        );
        return joined.Length == 0 ? otherwise
            : char.IsDigit(joined[0]) ? "_" + joined
            : joined;
    }

    /// <summary>The name, with a number if it is taken. It is then taken too.</summary>
    public static string Unused(string name, HashSet<string> taken)
    {
        string unused = name;
        for (int number = 2; !taken.Add(unused); number++)
        {
            unused = string.Create(CultureInfo.InvariantCulture, $"{name}_{number}");
        }

        return unused;
    }

    private static string Escape(char c, char quote) =>
        c == quote || c == '\\' ? $"\\{c}"
        : c == '\t' ? "\\t"
        : c == '\n' ? "\\n"
        : c == ' ' || char.IsLetterOrDigit(c) || char.IsPunctuation(c) || char.IsSymbol(c) ? c.ToString()
        : $"\\u{(int)c:X4}";
}
