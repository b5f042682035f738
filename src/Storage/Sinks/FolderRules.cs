using DryadNet.Storage.Mapping;

namespace DryadNet.Storage;

/// <summary>What the write modes keep of a folder, and when they refuse to write it.</summary>
internal sealed class FolderRules(FileSink sink)
{
    private string Folder => sink.Uri;

    public bool Adds => sink.Mode is WriteMode.Append or WriteMode.ReplacePartitions || sink.Partition is not null;

    /// <summary>The partition that the job empties, whatever rows it has.</summary>
    private ChosenPartition? Replaced => sink.Mode == WriteMode.Append ? null : sink.Partition;

    public static DryadException NoModeFor(string output, string partition) =>
        new(
            $"{output} has partitions that this job does not write, such as '{partition}', "
                + "and no mode says what becomes of them. Set WriteOptions.Mode: ReplacePartitions keeps them and replaces those "
                + "that the job writes, Append keeps every row, and Replace deletes them."
        );

    public string NotOurs(string path) =>
        $"The folder '{Folder}' holds files that DryadNet did not write, such as '{path}'. Empty it, or write to another folder.";

    /// <summary>The refusals for a folder to which no job has committed. Only a job that names its partition may write among other tools' files.</summary>
    public void CheckUncommitted(Manifest? claim, FolderContents contents)
    {
        string? foreign = sink.Partition is null
            ? claim is { Format: [_, ..] }
                ? contents.Foreign(claim.Format).FirstOrDefault()
                : null
            : contents.Foreign(sink.Extension).Any()
                ? null
                : contents.Others.FirstOrDefault();
        RefuseTable(contents);
        if (foreign is not null)
        {
            throw new DryadException(NotOurs(foreign));
        }

        CheckChosenPartition([], contents);
    }

    /// <summary>The files of other tools that the commit replaces, with their versions. Null if there are none.</summary>
    public Dictionary<string, string>? Superseded(FolderContents contents) =>
        contents
            .Superseded.Concat(contents.Foreign(sink.Extension).Where(path => Replaced?.Holds(path) == true).Select(path => Folder + path))
            .ToDictionary(path => path[Folder.Length..], contents.VersionOf)
            is { Count: > 0 } files
            ? files
            : null;

    /// <summary>The refusals that do not depend on the job's rows.</summary>
    public void CheckBeforeWriting(Manifest old, FolderContents contents)
    {
        RefuseTable(contents);
        CheckChosenPartition(old.Parts, contents);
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
        if (Replaced is { } replaced)
        {
            return old with { Parts = Array.FindAll(old.Parts, part => !replaced.Holds(part.Path)) };
        }

        ManifestPart[] others = Array.FindAll(old.Parts, part => !written.Contains(Uris.Parent(part.Path)));
        if (!sink.IsModeSet && old.PartitionBy.Length > 0 && others.Length > 0)
        {
            throw NoModeFor($"The folder '{Folder}'", Uris.Parent(others[0].Path));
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

    private void RefuseTable(FolderContents contents)
    {
        if (contents.Table is { } table)
        {
            throw new DryadException(
                $"The folder '{Folder}' has become a table of {table.Format}, whose log {(table.IsDelta ? "only WriteDelta writes. Use that, or write" : "DryadNet cannot write. Write")} to another folder."
            );
        }
    }

    private void CheckChosenPartition(ManifestPart[] parts, FolderContents contents)
    {
        if (sink.Partition is not { } chosen)
        {
            return;
        }

        string[] foreign = [.. contents.Foreign(sink.Extension)];
        if (Array.Find(foreign, path => chosen.FoldersOf(path) is null) is { } astray)
        {
            throw new DryadException(
                $"Cannot write the partition {chosen} of '{Folder}': the file '{astray}' is not in folders named "
                    + $"{string.Join('/', chosen.Names.Select(name => name + "=…"))}, so it may hold rows of that partition. Move it, or partition as the folder does."
            );
        }

        RefuseToLeave(foreign.Where(path => chosen.Holds(path) && contents.IsInOtherOutput(Folder + path)));
        if (sink.Mode == WriteMode.ErrorIfExists && foreign.Concat(parts.Select(part => part.Path)).Any(chosen.Holds))
        {
            throw StagedOutput.AlreadyExists(Folder, chosen);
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
