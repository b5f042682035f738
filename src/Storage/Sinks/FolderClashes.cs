namespace DryadNet.Storage;

/// <summary>
/// Where case is ignored, city=Oslo and city=oslo are one folder. Readers take the value from the folder's name, so some rows would come
/// back with the other spelling, and replacing one partition would delete the other.
/// </summary>
internal static class FolderClashes
{
    /// <summary>Throws if a folder of these parts is another of theirs, or one that exists, in a different case.</summary>
    /// <param name="folder">The output.</param>
    /// <param name="parts">Relative to it.</param>
    public static void Refuse(string folder, IEnumerable<string> parts)
    {
        var store = FileSystem.For(folder);
        HashSet<string> written = Uris.FoldersOf(parts, root: "/");
        if (written.Count == 0 || !store.IgnoresCase(folder))
        {
            return;
        }

        Dictionary<string, string> spellings = [];
        foreach (string subfolder in written.Order(StringComparer.Ordinal))
        {
            Check(subfolder);
            spellings[LetterCase.Fold(subfolder)] = subfolder;
        }

        _ = store.List(folder, existing => Check(existing[folder.Length..])).Count();

        bool Check(string subfolder) =>
            spellings.TryGetValue(LetterCase.Fold(subfolder), out string? other)
            && (
                other == subfolder
                    ? true
                    : throw new DryadException(
                        $"Cannot write '{folder}': its partitions '{other}' and '{subfolder}' would be one folder, because this file system "
                            + "ignores case. Give the values one spelling, as with ToLowerInvariant, or write to a store that tells them apart. "
                            + "If one is left from an earlier write, delete its folder."
                    )
            );
    }
}
