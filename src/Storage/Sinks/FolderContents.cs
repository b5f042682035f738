using DryadNet.Storage.Mapping;

namespace DryadNet.Storage;

/// <summary>The files of an output's folder, from one listing.</summary>
internal sealed class FolderContents
{
    private readonly string _folder;
    private readonly Dictionary<string, InputFile> _files;

    // A subfolder with a manifest of its own is another job's output.
    private readonly string[] _otherOutputs;

    public FolderContents(string folder, Manifest? manifest)
    {
        _folder = folder;
        _files = FileSystem
            .For(folder)
            .List(folder, below => !Glob.IsHidden(Uris.Name(below)) || TableFormats.MayBeLog(below))
            .ToDictionary(file => file.Uri);
        Superseded = [.. _files.Values.Where(file => manifest?.Supersedes(folder, file) == true).Select(file => file.Uri)];
        _otherOutputs = [.. Paths.Where(path => Uris.Name(path) == Manifest.FileName).Select(Uris.Parent).Where(other => other != folder)];
    }

    /// <summary>The table that another tool has made of the folder, if any.</summary>
    public TableFormats.Table? Table => Paths.Select(TableFormats.OfLogFile).FirstOrDefault(table => table?.Folder == _folder);

    public IEnumerable<string> Paths => _files.Keys;

    /// <summary>The files of other tools that the manifest has replaced, and that are still there.</summary>
    public string[] Superseded { get; }

    /// <summary>The files that are neither parts nor hidden nor superseded, relative to the folder.</summary>
    public IEnumerable<string> Others =>
        Paths
            .Except(Superseded)
            .Where(path => OtherOutput(path) is { } other ? FolderValue.IsOne(Uris.Name(other)) : !IsPart(path))
            .Select(path => path[_folder.Length..])
            .Where(path => !path.Split('/', StringSplitOptions.RemoveEmptyEntries).Any(Glob.IsHidden))
            .Order(StringComparer.Ordinal);

    public bool Has(string path) => _files.ContainsKey(path);

    public string VersionOf(string path) => _files[path].Version;

    public bool IsInOtherOutput(string path) => OtherOutput(path) is not null;

    /// <summary>How the name=value folders that are there spell these names. Empty if there are none.</summary>
    public string[] Spellings(string[] names) =>
        Paths
            .Order(StringComparer.Ordinal)
            .Select(path => FolderValue.Of(path[_folder.Length..]).Select(folder => folder.Name).ToArray())
            .FirstOrDefault(
                found => found.Length == names.Length && found.Zip(names).All(pair => ColumnNames.AreAlike(pair.First, pair.Second)),
                []
            );

    /// <summary>The parts that a manifest does not list.</summary>
    public List<string> Unlisted(Manifest manifest)
    {
        HashSet<string> listed = [.. manifest.Parts.Select(part => Uris.Name(part.Path))];
        return [.. Paths.Where(path => IsPart(path) && !listed.Contains(Uris.Name(path)) && OtherOutput(path) is null)];
    }

    /// <summary>
    /// The data files that a read of the folder would include and that no commit to it removes, relative to the folder. Another output
    /// counts if it stands in for a partition.
    /// </summary>
    public IEnumerable<string> Foreign(string format) => Others.Where(path => ForeignFiles.IsData(path, format));

    private bool IsPart(string path) => PartNames.IsPart(path[_folder.Length..]);

    private string? OtherOutput(string path) => Array.Find(_otherOutputs, other => path.StartsWith(other, StringComparison.Ordinal));
}
