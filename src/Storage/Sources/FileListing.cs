namespace DryadNet.Storage;

/// <summary>
/// Finds the files that a file, a folder or a glob names. In a folder that DryadNet wrote, only its manifest's parts count.
/// </summary>
internal static class FileListing
{
    /// <summary>The files in ordinal order of their paths. It throws if there are none, unless an output with no parts matched.</summary>
    public static IReadOnlyList<InputFile> List(string path)
    {
        try
        {
            var store = FileSystem.For(path);
            List<InputFile> files = !path.EndsWith('/') && store.Find(path) is { } file ? [file] : Search(store, path);
            files.Sort((left, right) => string.CompareOrdinal(left.Uri, right.Uri));
            return files.ConvertAll(store.Pin);
        }
        catch (Exception e) when (FileSystem.IsFailure(e))
        {
            throw new DryadException($"Cannot list '{path}': {e.Message}", e);
        }
    }

    private static List<InputFile> Search(FileSystem store, string path)
    {
        var glob = new Glob(path);
        Dictionary<string, InputFile> found = store.List(glob.Root, glob.MayMatchBelow).ToDictionary(file => file.Uri);
        var outputs = new Dictionary<string, Manifest>();
        foreach (string folder in found.Keys.Where(uri => Uris.Name(uri) == Manifest.FileName).Select(Uris.Parent).Concat(Above(glob.Root)))
        {
            if (Manifest.Read(folder) is { } manifest)
            {
                outputs[folder] = manifest;
            }
        }

        List<InputFile> files = [.. found.Values.Where(file => glob.Matches(file.Uri) && !Above(file.Uri).Any(outputs.ContainsKey))];
        foreach ((string folder, Manifest manifest) in outputs)
        {
            foreach (string part in manifest.Parts.Select(part => folder + part.Path).Where(glob.Matches))
            {
                files.Add(found.GetValueOrDefault(part) ?? store.Find(part) ?? throw Manifest.MissingPart(part));
            }
        }

        return files.Count > 0 || outputs.Values.Any(manifest => manifest is { IsCommitted: true, Parts: [] })
            ? files
            : throw new DryadException(
                $"No file matches '{path}'. Check the path, which must be valid where the job runs. "
                    + "Folders and globs skip names that start with . or _.",
                new FileNotFoundException($"No file matches '{path}'.", path)
            );
    }

    /// <summary>The folders that may hold the manifest of a file or folder: those above it, through name=value folders.</summary>
    private static IEnumerable<string> Above(string path)
    {
        for (bool inside = !path.EndsWith('/'); inside || FolderValue.IsOne(Uris.Name(path)); inside = false)
        {
            yield return path = Uris.Parent(path);
        }
    }
}
