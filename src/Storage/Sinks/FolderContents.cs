namespace DryadNet.Storage;

/// <summary>The files of an output's folder, from one listing.</summary>
internal sealed class FolderContents
{
    private readonly string _folder;
    private readonly HashSet<string> _paths;

    // A subfolder with a manifest of its own is another job's output.
    private readonly string[] _otherOutputs;

    public FolderContents(string folder)
    {
        _folder = folder;
        _paths =
        [
            .. FileSystem
                .For(folder)
                .List(folder, below => !Glob.IsHidden(Uris.Name(below)) || TableFormats.MayBeLog(below))
                .Select(file => file.Uri),
        ];
        _otherOutputs = [.. _paths.Where(path => Uris.Name(path) == Manifest.FileName).Select(Uris.Parent).Where(other => other != folder)];
    }

    /// <summary>The table that another tool has made of the folder, if any.</summary>
    public TableFormats.Table? Table => _paths.Select(TableFormats.OfLogFile).FirstOrDefault(table => table?.Folder == _folder);

    public IEnumerable<string> Paths => _paths;

    public bool Has(string path) => _paths.Contains(path);

    /// <summary>The parts that a manifest does not list.</summary>
    public List<string> Unlisted(Manifest manifest)
    {
        HashSet<string> listed = [.. manifest.Parts.Select(part => Uris.Name(part.Path))];
        return [.. _paths.Where(path => IsPart(path) && !listed.Contains(Uris.Name(path)) && OtherOutput(path) is null)];
    }

    /// <summary>
    /// The data files that a read of the folder would include and that no commit to it removes, relative to the folder. Another output
    /// counts if it stands in for a partition.
    /// </summary>
    public IEnumerable<string> Foreign(string format) =>
        _paths
            .Where(path => OtherOutput(path) is { } other ? FolderValue.IsOne(Uris.Name(other)) : !IsPart(path))
            .Select(path => path[_folder.Length..])
            .Where(path => !path.Split('/', StringSplitOptions.RemoveEmptyEntries).Any(Glob.IsHidden) && ForeignFiles.IsData(path, format))
            .Order(StringComparer.Ordinal);

    private bool IsPart(string path) => PartNames.IsPart(path[_folder.Length..]);

    private string? OtherOutput(string path) => Array.Find(_otherOutputs, other => path.StartsWith(other, StringComparison.Ordinal));
}
