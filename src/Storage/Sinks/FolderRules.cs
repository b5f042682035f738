using DryadNet.Storage.Mapping;

namespace DryadNet.Storage;

/// <summary>What the write modes keep of a folder, and when they refuse to write it.</summary>
internal sealed class FolderRules(FileSink sink)
{
    private string Folder => sink.Uri;

    public bool Adds => sink.Mode is WriteMode.Append or WriteMode.ReplacePartitions;

    /// <summary>The refusals that do not depend on the job's rows.</summary>
    public void CheckBeforeWriting(Manifest old, FolderContents contents)
    {
        if (contents.Table is { } table)
        {
            throw new DryadException(
                $"The folder '{Folder}' has become a table of {table.Format}, whose log DryadNet cannot write. Write to another folder."
            );
        }

        if (!Adds)
        {
            RefuseToLeave(contents.Foreign(sink.Extension).Concat(contents.Foreign(old.Format)));
        }
        else if (old.Format != sink.Extension || !old.PartitionBy.SequenceEqual(sink.FolderNames))
        {
            throw new DryadException(
                $"Cannot add {sink.Extension} parts partitioned by [{string.Join(", ", sink.FolderNames)}] to '{Folder}', "
                    + $"which holds {old.Format} parts partitioned by [{string.Join(", ", old.PartitionBy)}]. "
                    + "Write it the same way, or use Replace."
            );
        }
        else if (sink.Mode == WriteMode.Append)
        {
            _ = Columns(old);
        }
    }

    /// <summary>What stays of the old manifest when the job writes these subfolders, or null if the job replaces it all.</summary>
    public Manifest? Keep(Manifest old, FolderContents contents, HashSet<string> written)
    {
        ManifestPart[] others = Array.FindAll(old.Parts, part => !written.Contains(Uris.Parent(part.Path)));
        if (!sink.IsModeSet && old.PartitionBy.Length > 0 && others.Length > 0)
        {
            throw new DryadException(
                $"The folder '{Folder}' has partitions that this job does not write, such as '{Uris.Parent(others[0].Path)}', "
                    + "and no mode says what becomes of them. Set WriteOptions.Mode: ReplacePartitions keeps them and replaces those "
                    + "that the job writes, Append keeps every row, and Replace deletes them."
            );
        }

        if (sink.Mode != WriteMode.ReplacePartitions)
        {
            return Adds ? old : null;
        }

        RefuseToLeave(contents.Foreign(old.Format).Where(path => FoldersOf(path).Any(written.Contains)));
        return old with { Parts = others };
    }

    /// <summary>The columns of the folder once the job's parts lie beside those kept. It throws if no type could read them all.</summary>
    public StoredColumn[]? Columns(Manifest? kept)
    {
        RefuseOtherKindsOfFolders(kept);
        StoredColumn[]? own = sink.Columns();
        if (own is null || kept is not { Parts: [_, ..] })
        {
            return own;
        }

        ManifestPart last = kept.Parts.LastOrDefault(part => part.Rows > 0) ?? kept.Parts[^1];
        StoredColumn[]? old =
            kept.Columns ?? (FileSystem.For(Folder).Find(Folder + last.Path) is { } file ? sink.ColumnsOf(file, last.Rows) : null);
        if (old is null)
        {
            return own;
        }

        int[] found = ColumnNames.Find(own.Select(column => column.Name), Array.ConvertAll(old, column => column.Name));
        StoredColumn[] added = [.. own.Where((_, i) => found[i] < 0)];
        StoredColumn[] left = [.. old.Where((_, i) => !found.Contains(i))];
        (StoredColumn New, StoredColumn Old)[] shared =
        [
            .. own.Zip(found).Where(pair => pair.Second >= 0).Select(pair => (pair.First, old[pair.Second])),
        ];
        string? problem =
            shared.Length == 0 && own.Length + old.Length > 0 ? "they have no column in common"
            : Array.Find(added, column => !column.IsOptional) is { } extra ? $"the old rows lack '{extra.Name}', which is not nullable"
            : Array.Find(left, column => !column.IsOptional) is { } lacking ? $"the new rows lack '{lacking.Name}'"
            : Array.Find(shared, pair => pair is ({ Kind: { } now }, { Kind: { } before }) && now != before) is ({ } changed, { } was)
                ? $"'{changed.Name}' is {was.Kind} in the old rows and {changed.Kind} in the new"
            : null;
        return problem is null
            ?
            [
                .. shared.Select(pair =>
                    pair.New with
                    {
                        Kind = pair.New.Kind ?? pair.Old.Kind,
                        IsOptional = pair.New.IsOptional || pair.Old.IsOptional,
                    }
                ),
                .. added,
                .. left,
            ]
            : throw new DryadException(
                $"Cannot add rows of {Names(own)} to '{Folder}', which holds rows of {Names(old)}: {problem}. "
                    + "Write the folder's own type, to which you may add nullable members, or write another folder."
            );

        static string Names(StoredColumn[] columns) => ColumnNames.List(Array.ConvertAll(columns, column => column.Name));
    }

    private static IEnumerable<string> FoldersOf(string path)
    {
        while ((path = Uris.Parent(path)).Length > 0)
        {
            yield return path;
        }
    }

    private void RefuseOtherKindsOfFolders(Manifest? kept)
    {
        string[] kinds = kept is { Parts: [_, ..], PartitionKinds: { } known } ? known : [];
        foreach ((string name, string before, string now) in sink.FolderNames.Zip(kinds, sink.FolderKinds))
        {
            if (before != now)
            {
                throw new DryadException(
                    $"Cannot add rows to '{Folder}': '{name}' is {before} in the old rows and {now} in the new. "
                        + "Write the folder's own type, or write another folder."
                );
            }
        }
    }

    private void RefuseToLeave(IEnumerable<string> foreign)
    {
        if (foreign.FirstOrDefault() is { } path)
        {
            throw new DryadException(
                $"The folder '{Folder}' holds data files that are no parts of this output, such as '{path}'. DryadNet does not delete "
                    + "them, and they would be read with the new rows. Delete or move them first, or use Append."
            );
        }
    }
}
