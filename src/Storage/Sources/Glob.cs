namespace DryadNet.Storage;

/// <summary>
/// A folder or a pattern, where * is any part of a name and ** any number of folders. A folder that matches stands for all that is
/// below it. Only a name that is spelled with its leading . or _ matches a hidden one.
/// </summary>
internal sealed class Glob
{
    private const string AnyFolders = "**";
    private readonly string[] _names;
    private readonly bool _foldersOnly;

    public Glob(string path)
    {
        int star = path.IndexOf('*');
        Root = star < 0 ? Uris.AsFolder(path) : Uris.Parent(path[..(star + 1)]);
        _foldersOnly = path.EndsWith('/');
        _names = star < 0 ? [] : [.. path[Root.Length..].Split('/', StringSplitOptions.RemoveEmptyEntries).SelectMany(Expand)];
    }

    /// <summary>The deepest folder that holds every match.</summary>
    public string Root { get; }

    /// <summary>Whether it asks for files of one extension, as *.csv does.</summary>
    public bool SpellsExtension =>
        !_foldersOnly && _names is [.., var last] && Path.GetExtension(last) is [_, ..] extension && !extension.Contains('*');

    public static bool IsHidden(string name) => name is ['.' or '_', ..];

    public bool Matches(string file) => file.StartsWith(Root, StringComparison.Ordinal) && Matches(Below(file), _names, isFolder: false);

    public bool MayMatchBelow(string folder) => Matches(Below(folder), _names, isFolder: true);

    private static IEnumerable<string> Expand(string name) =>
        name != AnyFolders && name.StartsWith(AnyFolders, StringComparison.Ordinal) ? [AnyFolders, name[1..]] : [name];

    private static bool NameMatches(string name, string pattern)
    {
        string[] parts = pattern.Split('*');
        if (parts.Length == 1)
        {
            return name == pattern;
        }

        if ((IsHidden(name) && parts[0].Length == 0) || !name.StartsWith(parts[0], StringComparison.Ordinal))
        {
            return false;
        }

        ReadOnlySpan<char> rest = name.AsSpan(parts[0].Length);
        foreach (string part in parts.AsSpan(1, parts.Length - 2))
        {
            int at = rest.IndexOf(part, StringComparison.Ordinal);
            if (at < 0)
            {
                return false;
            }

            rest = rest[(at + part.Length)..];
        }

        return rest.EndsWith(parts[^1], StringComparison.Ordinal);
    }

    private string[] Below(string path) => path[Root.Length..].Split('/', StringSplitOptions.RemoveEmptyEntries);

    private bool Matches(ReadOnlySpan<string> path, ReadOnlySpan<string> names, bool isFolder)
    {
        if (path.IsEmpty)
        {
            return isFolder || (names.IsEmpty && !_foldersOnly);
        }

        if (names.IsEmpty)
        {
            return !Array.Exists(path.ToArray(), IsHidden);
        }

        return names[0] == AnyFolders
            ? Matches(path, names[1..], isFolder) || (!IsHidden(path[0]) && Matches(path[1..], names, isFolder))
            : NameMatches(path[0], names[0]) && Matches(path[1..], names[1..], isFolder);
    }
}
