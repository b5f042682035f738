namespace DryadNet.Storage.Delta;

/// <summary>
/// Reduces a log to the actions that are in force. It goes from the newest to the oldest, so the first action about a thing is the one
/// that counts. Only the commits since the checkpoint are remembered; the checkpoint's rows stream through.
/// </summary>
internal static class LogReplay
{
    /// <summary>The table's data files, in no order.</summary>
    public static IEnumerable<AddFile> Files(DeltaTable table) =>
        table.Version < 0 ? [] : Actions(table, LogParts.Files).Select(action => action.Add).OfType<AddFile>();

    /// <summary>All but the protocol and the metadata, which the table has.</summary>
    public static IEnumerable<LogAction> Actions(DeltaTable table, LogParts parts)
    {
        DeltaLog log = DeltaLog.Find(table.Uri, table.Version) ?? throw Replaced(table);
        HashSet<(string Path, string? Vector, int? Offset)> files = [];
        HashSet<string> added = [];
        HashSet<(string Kind, string Name)> others = [];
        long count = 0;
        foreach (bool isCommit in (bool[])[true, false])
        {
            foreach (LogAction action in isCommit ? log.Committed(parts) : log.Checkpointed(parts))
            {
                if (action.MetaData is { } metadata && others.Add(("metaData", "")) && metadata.Id != table.Metadata.Id)
                {
                    throw Replaced(table);
                }

                bool counts = action switch
                {
                    { Add: { } add } => IsFirst(add.Path, add.DeletionVector, isAdded: true, isCommit),
                    { Remove: { } remove } => IsFirst(remove.Path, remove.DeletionVector, isAdded: false, isCommit),
                    { Txn: { } transaction } => others.Add(("txn", transaction.AppId)),
                    { DomainMetadata: { } domain } => others.Add(("domain", domain.Domain)) && !domain.Removed,
                    _ => false,
                };
                if (counts)
                {
                    count += action.Add is null ? 0 : 1;
                    yield return action;
                }
            }
        }

        if (log.CountedFiles() is long counted && count < counted)
        {
            throw DeltaLog.Damaged(table.Uri, $"it lists {count} files at version {log.Version}, whose checksum file counts {counted}");
        }

        bool IsFirst(string logged, DeletionVector? vector, bool isAdded, bool isCommit)
        {
            if (!isCommit && files.Count == 0)
            {
                return true;
            }

            string path = table.PathOf(logged);
            (string, string?, int?) key = (path, vector?.PathOrInlineDv, vector?.Offset);
            return isCommit ? files.Add(key) && (!isAdded || added.Add(path)) : !files.Contains(key) && !(isAdded && added.Contains(path));
        }
    }

    public static DryadException Replaced(DeltaTable table) =>
        new(
            $"The Delta table '{table.Uri}' was deleted or made anew after it was opened, or this machine does not mount it. Open it again."
        );
}
