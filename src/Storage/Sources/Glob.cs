namespace DryadNet.Storage;

/// <summary>
/// A folder or a pattern, where * is any part of a name and ** any number of folders. A folder that matches stands for all that is
/// below it. A hidden name is matched only by a pattern that starts with what hides it, such as _*.txt.
/// </summary>
internal sealed class Glob
{
    private const string AnyFolders = "**";

    // Explorer and Finder leave these beside a user's files, and copies carry them to other systems and to object stores.
    private static readonly HashSet<string> DesktopFiles = new(StringComparer.OrdinalIgnoreCase)
    {
        "desktop.ini",
        "Thumbs.db",
        "ehthumbs.db",
        "$RECYCLE.BIN",
        "System Volume Information",
        ".DS_Store",
        "Icon\r",
    };

    private readonly string[] _names;
    private readonly bool _foldersOnly;
    private readonly StringComparison _comparison;

    public Glob(string path)
    {
        int star = path.IndexOf('*');
        Root = star < 0 ? Uris.AsFolder(path) : Uris.Parent(path[..(star + 1)]);
        _foldersOnly = path.EndsWith('/');
        _names = star < 0 ? [] : [.. path[Root.Length..].Split('/', StringSplitOptions.RemoveEmptyEntries).SelectMany(Expand)];
        _comparison = star >= 0 && FileSystem.For(path).IgnoresCase(Root) ? StringComparison.OrdinalIgnoreCase : StringComparison.Ordinal;
    }

    /// <summary>The deepest folder that holds every match.</summary>
    public string Root { get; }

    /// <summary>Whether it asks for files of one extension, as *.csv does.</summary>
    public bool SpellsExtension =>
        !_foldersOnly && _names is [.., var last] && Path.GetExtension(last) is [_, ..] extension && !extension.Contains('*');

    public static bool IsHidden(string name) => name is ['.' or '_', ..] || IsDesktopFile(name);

    /// <summary>Whether a file manager made it, or Office, which marks an open document with a file named ~$….</summary>
    public static bool IsDesktopFile(string name) => name is ['~', '$', ..] || DesktopFiles.Contains(name);

    public bool Matches(string file) => file.StartsWith(Root, StringComparison.Ordinal) && Matches(Below(file), _names, isFolder: false);

    public bool MayMatchBelow(string folder) => Matches(Below(folder), _names, isFolder: true);

    private static IEnumerable<string> Expand(string name) =>
        name != AnyFolders && name.StartsWith(AnyFolders, StringComparison.Ordinal) ? [AnyFolders, name[1..]] : [name];

    private bool NameMatches(string name, string pattern)
    {
        string[] parts = pattern.Split('*');
        if (parts.Length == 1)
        {
            return name.Equals(pattern, _comparison);
        }

        if ((IsHidden(name) && !IsHidden(parts[0])) || !name.StartsWith(parts[0], _comparison))
        {
            return false;
        }

        ReadOnlySpan<char> rest = name.AsSpan(parts[0].Length);
        foreach (string part in parts.AsSpan(1, parts.Length - 2))
        {
            int at = rest.IndexOf(part, _comparison);
            if (at < 0)
            {
                return false;
            }

            rest = rest[(at + part.Length)..];
        }

        return rest.EndsWith(parts[^1], _comparison);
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
