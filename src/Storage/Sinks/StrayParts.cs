namespace DryadNet.Storage;

/// <summary>
/// Tells parts that someone moved or copied into a folder from those that a killed job left. The manifest lists neither, so a read would
/// skip them and the next commit would delete them. A job leaves parts only while the folder has no success mark or the job has a
/// staging area.
/// </summary>
internal static class StrayParts
{
    /// <summary>Throws if a part among the files was put there by hand.</summary>
    /// <param name="folder">The manifest's folder.</param>
    /// <param name="manifest">Its manifest, with the partitions that are gone.</param>
    /// <param name="files">The files below the folder, from one listing.</param>
    public static void Refuse(string folder, Manifest manifest, IEnumerable<string> files)
    {
        HashSet<string> found = [.. files.Select(file => file[folder.Length..])];
        string[] unlisted = [.. found.Except(manifest.Parts.Select(part => part.Path)).Where(PartNames.IsPart)];
        if (unlisted.Length == 0 || !manifest.IsCommitted)
        {
            return;
        }

        var store = FileSystem.For(folder);
        ILookup<string, string> listed = manifest.Parts.Select(part => part.Path).ToLookup(Uris.Name);
        bool isMarked = IsMarked();
        foreach (string path in unlisted.Order(StringComparer.Ordinal))
        {
            string? origin = listed[Uris.Name(path)].FirstOrDefault();

            // A file system that ignores case may list a part under another spelling of its folder.
            bool isAlias = origin is not null && !found.Contains(origin) && store.Find(folder + origin) is not null;
            if ((origin is null ? isMarked : !isAlias) && !IsInOtherOutput(path) && IsSettled(path, needsMark: origin is null))
            {
                throw new DryadException(
                    $"The part '{folder}{path}' was moved or copied there"
                        + (origin is null ? ", and the folder's manifest does not list it. Move it out" : $" from '{origin}'. Undo that")
                        + (
                            manifest.Table is null
                                ? ", or put 'added-' before the name of each such part to have it read with the others."
                                : "."
                        )
                );
            }
        }

        bool IsMarked() => store.Find(folder + FolderOutput.SuccessName) is not null;

        bool IsInOtherOutput(string path) =>
            Uris.Parent(path) is { Length: > 0 } parent && (found.Contains(parent + Manifest.FileName) || IsInOtherOutput(parent));

        // A commit may have been under way during the listing, so each fact is checked again, and the manifest last.
        bool IsSettled(string path, bool needsMark) =>
            !store.HasFolder($"{folder}{FolderOutput.StagingPrefix}{PartNames.Token(path)}/")
            && (!needsMark || IsMarked())
            && store.Find(folder + path) is not null
            && Manifest.Read(folder)?.Commit == manifest.Commit;
    }

    /// <summary>For reads, which look only at name=value folders: those are what people rename, archive and restore.</summary>
    public static void RefuseInPartitions(string folder, Manifest manifest, IEnumerable<string> files) =>
        Refuse(folder, manifest, files.Where(file => Uris.Parent(file) != folder));
}
