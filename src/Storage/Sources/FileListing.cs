namespace DryadNet.Storage;

/// <summary>
/// Finds the files that a file, a folder or a glob names. In a folder that DryadNet wrote, those are the parts in its manifest and the
/// data files that other tools added.
/// </summary>
internal static class FileListing
{
    /// <summary>The files in ordinal order of their paths. It throws if there are none, unless an output with no parts matched.</summary>
    /// <param name="path">A file, a folder or a glob.</param>
    /// <param name="areRows">Whether the files are read as the rows of a data set, which those of a <see cref="TableFormats"/> are not.</param>
    public static IReadOnlyList<InputFile> List(string path, bool areRows = true)
    {
        try
        {
            var store = FileSystem.For(path);
            List<InputFile> files = !path.EndsWith('/') && store.Find(path) is { } file ? [Named(file)] : Search(store, path, areRows);
            files.Sort((left, right) => string.CompareOrdinal(left.Uri, right.Uri));
            return files.ConvertAll(store.Pin);
        }
        catch (Exception e) when (FileSystem.IsFailure(e))
        {
            throw new DryadException($"Cannot list '{path}': {e.Message}", e);
        }
    }

    /// <summary>A part is checked also when it is named alone.</summary>
    private static InputFile Named(InputFile file)
    {
        foreach (string folder in PartNames.IsPart(Uris.Name(file.Uri)) ? Above(file.Uri) : [])
        {
            if (Manifest.Read(folder)?.Parts.FirstOrDefault(part => folder + part.Path == file.Uri) is { } listed)
            {
                return listed.Check(file);
            }
        }

        return file;
    }

    private static List<InputFile> Search(FileSystem store, string path, bool areRows)
    {
        var glob = new Glob(path);
        Dictionary<string, InputFile> found = store
            .List(glob.Root, folder => glob.MayMatchBelow(folder) || (areRows && TableFormats.MayBeLog(folder)))
            .ToDictionary(file => file.Uri);
        var outputs = new Dictionary<string, Manifest>();
        foreach (string folder in found.Keys.Where(uri => Uris.Name(uri) == Manifest.FileName).Select(Uris.Parent).Concat(Above(glob.Root)))
        {
            if (Manifest.Read(folder) is { } manifest)
            {
                outputs[folder] = manifest;
            }
        }

        List<InputFile> files = [.. found.Values.Where(file => glob.Matches(file.Uri) && CountsUnlisted(file.Uri))];
        ILookup<string?, string> byOwner = (outputs.Count == 0 ? [] : found.Keys.Where(glob.Matches)).ToLookup(Owner);
        bool hasEmptyOutput = false;
        foreach ((string folder, Manifest manifest) in outputs)
        {
            StrayParts.RefuseInPartitions(folder, manifest, byOwner[folder]);
            ManifestPart[] parts = manifest.WithoutDropped(folder, part => found.ContainsKey(part) || !glob.Matches(part)).Parts;
            hasEmptyOutput |= manifest.IsCommitted && parts.Length == 0;
            int partitionFolders = manifest.PartitionFolders();
            foreach (ManifestPart part in parts.Where(part => glob.Matches(folder + part.Path)))
            {
                string uri = folder + part.Path;
                InputFile file = found.GetValueOrDefault(uri) ?? store.Find(uri) ?? throw Manifest.MissingPart(uri);
                files.Add(part.Check(file) with { PartitionFolders = partitionFolders });
            }
        }

        if (areRows && files.Count > 0)
        {
            TableFormats.Refuse(path, glob.Root, found.Keys, files);
        }

        return files.Count > 0 || hasEmptyOutput ? files : throw NoMatch(path);

        string? Owner(string uri) => Above(uri).FirstOrDefault(outputs.ContainsKey);

        bool CountsUnlisted(string uri) =>
            Owner(uri) is not { } owner
            || (
                !PartNames.IsPart(Uris.Name(uri))
                && !outputs[owner].Supersedes(owner, found[uri])
                && (glob.SpellsExtension || ForeignFiles.IsData(uri, outputs[owner].Format))
            );
    }

    private static DryadException NoMatch(string path) =>
        new(
            $"No file matches '{path}'. "
                + (
                    path.AsSpan().IndexOfAny("?[{") >= 0
                        ? "The only wildcards are * for any part of a name and ** for any number of folders; ?, [ ] and { } stand for "
                            + "themselves. Use * and filter by WithSource().Uri, or Concat one read for each name."
                        : "Check the path, which must be valid where the job runs. Folders and globs skip hidden files, and names that start with . or _."
                ),
            new FileNotFoundException($"No file matches '{path}'.", path)
        );

    /// <summary>The folders that may hold the manifest of a file or folder: those above it, through name=value folders.</summary>
    private static IEnumerable<string> Above(string path)
    {
        for (bool inside = !path.EndsWith('/'); inside || FolderValue.IsOne(Uris.Name(path)); inside = false)
        {
            yield return path = Uris.Parent(path);
        }
    }
}
