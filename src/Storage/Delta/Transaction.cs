using System.Text.Json;
using System.Text.Json.Nodes;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Delta;

/// <summary>
/// The commit that a job wants to make. It is worked out against the version that the client found, and then moved past each commit that
/// others have made since, unless that one touches what this one replaces or has read.
/// </summary>
internal sealed class Transaction
{
    private const string IdName = "txnId";
    private const string TimeName = "inCommitTimestamp";

    private readonly DeltaSink _sink;
    private readonly string _token;
    private readonly DeltaField[] _partitions;
    private readonly string?[] _chosen;
    private readonly AddFile[] _added;
    private readonly AddFile[] _removed;
    private readonly UpsertedFiles[] _upserted;
    private readonly HashSet<string> _rewritten;
    private readonly HashSet<string> _written;

    // The table before this commit. Null while there is none.
    private DeltaTable? _before;

    public Transaction(DeltaSink sink, string token, WrittenFile[] files, UpsertedFiles[] upserted)
    {
        (_sink, _token, _before, _upserted, _partitions) = (sink, token, sink.Old, upserted, sink.Table.PartitionFields);
        _chosen = [.. sink.Partition?.Values.Select((_, level) => sink.ChosenText(level)) ?? []];
        _added = Array.ConvertAll(files, Added);
        _rewritten = [.. upserted.SelectMany(part => part.Removed)];
        _written = [.. _added.Select(file => PartitionOf(file.PartitionValues, Table))];
        if (sink.Old is { } old && DeltaTable.TryOpen(Uri, old.Version)?.Metadata.Id != old.Metadata.Id)
        {
            throw LogReplay.Replaced(old);
        }

        _removed =
            sink.Old is null || (sink.Mode == WriteMode.Append && _rewritten.Count == 0)
                ? []
                : [.. LogReplay.Files(sink.Old).Where(file => Replaces(file.Path, file.PartitionValues))];
        CheckRemovals();
    }

    /// <summary>The table once the commit has been made as the next version.</summary>
    public DeltaTable Result =>
        _before is null ? Table with { Version = 0 }
        : HasOurSchema(_before) ? _before with { Version = _before.Version + 1 }
        : new DeltaTable(Uri, _before.Version + 1, TableFeatures.For(_before.Protocol, Table.Schema), Table.Metadata);

    private DeltaTable Table => _sink.Table;

    private string Uri => _sink.Uri;

    /// <summary>The actions of each commit after a version, up to the last that is there.</summary>
    public static IEnumerable<List<LogAction>> CommitsAfter(string table, long version)
    {
        while (FileSystem.For(table).Find(DeltaLog.PathOf(table, ++version)) is { } file)
        {
            yield return CommitFile.Read(table, file, LogParts.Everything);
        }
    }

    public static bool IsBy(List<LogAction> commit, string token) =>
        CommitFile.Info(commit, IdName) is { ValueKind: JsonValueKind.String } id && id.ValueEquals(token);

    /// <summary>Moves past the commits that have been made meanwhile, or throws. Returns true if this job's own is among them.</summary>
    public bool CatchUp()
    {
        foreach (List<LogAction> commit in CommitsAfter(Uri, _before?.Version ?? -1))
        {
            if (IsBy(commit, _token))
            {
                return true;
            }

            TableMetadata? metadata = commit.FindLast(action => action.MetaData is not null)?.MetaData;
            var after = new DeltaTable(
                Uri,
                (_before?.Version ?? -1) + 1,
                commit.FindLast(action => action.Protocol is not null)?.Protocol
                    ?? _before?.Protocol
                    ?? throw DeltaLog.Damaged(Uri, "it has no protocol action"),
                metadata ?? _before?.Metadata ?? throw DeltaLog.Damaged(Uri, "it has no metaData action")
            );
            if (_before is null && _sink is { Mode: WriteMode.ErrorIfExists, Partition: null })
            {
                throw StagedOutput.AlreadyExists(Uri);
            }

            TableFeatures.CheckWritable(after);
            string? conflict =
                metadata is not null && !HasOurSchema(after) ? "changed the table's schema or partitioning"
                : metadata is not null && _sink.IsUpsert && after.IsOn(TableFeatures.ChangeDataFeed) ? "turned on the change data feed"
                : commit.Exists(action =>
                    action.Remove is { } remove && Replaces(remove.Path, remove.PartitionValues ?? KnownValues(remove.Path))
                )
                    ? "changed rows that this job replaces"
                : commit.Exists(action =>
                    action.Add is { } add && (_sink.IsUpsert ? add.DataChange && MayHoldKeys(add) : Replaces(add.Path, add.PartitionValues))
                )
                    ? _sink.IsUpsert ? "wrote rows that may have the keys of this upsert"
                        : "wrote rows where this job replaces them"
                : null;
            _before = conflict is null
                ? after
                : throw new DryadException(
                    $"Another writer committed version {after.Version} of the Delta table '{Uri}' while this job was running, and {conflict}. "
                        + "Because of this conflict, the output was discarded. Run the job again."
                );
        }

        return _removed.Length > 0 && _before!.IsOn("delta.appendOnly")
            ? throw new DryadException(
                $"The Delta table '{Uri}' has delta.appendOnly set, so its rows cannot be replaced or deleted. Use Append."
            )
            : false;
    }

    public IEnumerable<LogAction> Actions()
    {
        DeltaTable result = Result;
        long now = DateTimeOffset.UtcNow.ToUnixTimeMilliseconds();
        var info = new JsonObject
        {
            ["timestamp"] = now,
            ["operation"] = _sink.IsUpsert ? "MERGE" : "WRITE",
            ["operationParameters"] = _sink.IsUpsert
                ? new JsonObject()
                : new JsonObject
                {
                    ["mode"] = _sink.Mode is WriteMode.Append or WriteMode.ErrorIfExists ? $"{_sink.Mode}" : "Overwrite",
                    ["partitionBy"] = new JsonArray([.. _partitions.Select(column => (JsonNode)column.Name)]).ToJsonString(),
                },
            ["isBlindAppend"] = !_sink.IsUpsert && _sink.Mode == WriteMode.Append,
            ["engineInfo"] = Parquet.ParquetOutput.Application,
            [IdName] = _token,
            [CommitFile.FileActionsName] = _added.Length + _removed.Length,
        };
        if (_before is not null && result.IsOn("delta.enableInCommitTimestamps"))
        {
            long? last = CommitFile.Info(CommitsAfter(Uri, _before.Version - 1).FirstOrDefault([]), TimeName)?.GetInt64();
            info[TimeName] = Math.Max(now, last + 1 ?? now);
        }

        yield return new LogAction { CommitInfo = JsonElement.Parse(info.ToJsonString()) };
        if (!ReferenceEquals(result.Protocol, _before?.Protocol))
        {
            yield return new LogAction(Protocol: result.Protocol);
        }

        if (!ReferenceEquals(result.Metadata, _before?.Metadata))
        {
            yield return new LogAction(MetaData: result.Metadata);
        }

        foreach (
            LogAction action in _removed
                .Select(file => new LogAction(Remove: file.Removed(now)))
                .Concat(_added.Select(file => new LogAction(file with { ModificationTime = now })))
        )
        {
            yield return action;
        }
    }

    private static string PartitionOf(Dictionary<string, string?>? values, DeltaTable table) =>
        string.Concat(
            table.PartitionFields.Select(column =>
                $"{new FolderValue(column.Name, LoggedValues.Canonical(column, LoggedValues.TextOf(values, column)))}/"
            )
        );

    private AddFile Added(WrittenFile file) =>
        new(
            string.Join('/', file.Path.Split('/').Select(name => System.Uri.EscapeDataString(name).Replace("%3D", "="))),
            FolderValue.Of(file.Path).ToDictionary(folder => folder.Name, folder => folder.Value),
            file.Staged.Length,
            Stats: file.Note
        );

    private bool HasOurSchema(DeltaTable other) =>
        other.ColumnMapping == Table.ColumnMapping
        && other.Schema.ToJson().ToJsonString() == Table.Schema.ToJson().ToJsonString()
        && other.PartitionFields.Select(column => column.Name).SequenceEqual(_partitions.Select(column => column.Name));

    /// <summary>Old writers leave the partition values out of a remove action.</summary>
    private Dictionary<string, string?>? KnownValues(string path) => Array.Find(_removed, file => file.Path == path)?.PartitionValues;

    /// <summary>Whether the commit takes the place of a file's rows.</summary>
    private bool Replaces(string path, Dictionary<string, string?>? values) =>
        _sink switch
        {
            { IsUpsert: true } => _rewritten.Contains(Table.PathOf(path)),
            { Mode: WriteMode.Append } => false,
            { Partition: not null } => values is not null
                && _chosen
                    .Zip(_partitions)
                    .All(pair => LoggedValues.Canonical(pair.Second, LoggedValues.TextOf(values, pair.Second)) == pair.First),
            { Mode: WriteMode.ReplacePartitions } => values is not null && _written.Contains(PartitionOf(values, Table)),
            _ => true,
        };

    private bool MayHoldKeys(AddFile file)
    {
        using var facts = new FileFacts(file, _partitions);
        return Array.Exists(
            _upserted,
            part => part.Keys is { } keys && Conditions.MayHold(keys, each => facts.MayHold(each, Table.Schema.Fields[each.Field], null))
        );
    }

    private void CheckRemovals()
    {
        if (_sink.Mode == WriteMode.ErrorIfExists && _removed.Length > 0)
        {
            throw StagedOutput.AlreadyExists(Uri, _sink.Partition);
        }

        if (
            _sink is { IsModeSet: false, Partition: null, Old: { PartitionFields.Length: > 0 } old }
            && _removed.Select(file => PartitionOf(file.PartitionValues, old)).FirstOrDefault(partition => !_written.Contains(partition))
                is { } other
        )
        {
            throw FolderRules.NoModeFor($"The Delta table '{Uri}'", other);
        }
    }
}
