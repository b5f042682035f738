using System.Globalization;
using System.Text;
using System.Text.Json;
using System.Text.RegularExpressions;
using DryadNet.Jobs;
using DryadNet.Storage.Mapping;
using DryadNet.Storage.Parquet;
using DryadNet.Vertex;

namespace DryadNet.Storage.Delta;

/// <summary>Reads checkpoints of every kind, and writes classic ones.</summary>
internal static partial class Checkpoints
{
    private const int UsualInterval = 10;
    private const long MemoryBytes = 64 << 20;

    /// <summary>The actions of one file of a checkpoint, and of its sidecars.</summary>
    public static IEnumerable<LogAction> Read(string table, InputFile file, LogParts parts)
    {
        foreach (
            LogAction action in file.Uri.EndsWith(".json", StringComparison.Ordinal)
                ? CommitFile.Read(table, file, parts)
                : Rows(table, file, parts)
        )
        {
            if (action.Sidecar is null)
            {
                yield return action;
            }
            else if (parts != LogParts.Header)
            {
                string path = $"{DeltaLog.FolderOf(table)}_sidecars/{Uri.UnescapeDataString(Uris.Name(action.Sidecar.Path))}";
                InputFile sidecar =
                    FileSystem.For(path).Find(path) ?? throw DeltaLog.Damaged(table, $"the sidecar '{path}' of its checkpoint is missing");
                foreach (LogAction kept in Rows(table, sidecar, parts))
                {
                    yield return kept;
                }
            }
        }
    }

    /// <summary>Tables that ask for statistics as structs get their checkpoints from the writers that make those.</summary>
    public static bool IsDue(DeltaTable table) =>
        table.Version > 0
        && table.Version
            % (
                int.TryParse(table.Property("delta.checkpointInterval"), CultureInfo.InvariantCulture, out int interval) && interval > 0
                    ? interval
                    : UsualInterval
            )
            == 0
        && !table.IsOn("delta.checkpoint.writeStatsAsStruct")
        && (table.Property("delta.checkpoint.writeStatsAsJson") is null || table.IsOn("delta.checkpoint.writeStatsAsJson"));

    public static void Write(DeltaTable table, VertexContext context)
    {
        long expiry = Retention(table) is { } kept ? DateTimeOffset.UtcNow.ToUnixTimeMilliseconds() - kept : long.MinValue;
        using var bytes = new MemoryStream();
        long rows = 0;
        using (
            var writer = new ParquetWriter<LogAction>(
                bytes,
                Array.FindAll(RecordMap.Readable(typeof(LogAction)), member => member.Name != nameof(LogAction.Sidecar)),
                CompressionKind.None,
                filesAtOnce: 1,
                context,
                schema => StoredSchemas.Rename(schema, (_, name) => (JsonNamingPolicy.CamelCase.ConvertName(name), -1))
            )
        )
        {
            LogAction[] header = [new(Protocol: table.Protocol), new(MetaData: table.Metadata)];
            foreach (LogAction action in header.Concat(LogReplay.Actions(table, LogParts.Everything)))
            {
                if (action.Remove is null || (action.Remove.DeletionTimestamp ?? 0) > expiry)
                {
                    writer.Write([action]);
                    rows++;
                }
            }

            writer.Finish();
        }

        var store = FileSystem.For(table.Uri);
        string last = DeltaLog.FolderOf(table.Uri) + DeltaLog.LastCheckpointName;
        store.PutIfAbsent(DeltaLog.PathOf(table.Uri, table.Version, ".checkpoint.parquet"), bytes.ToArray());
        CommitSteps.Reach("checkpointed");
        if ((DeltaLog.Hint(last, "version") ?? -1) < table.Version)
        {
            store.WriteAll(last, Encoding.UTF8.GetBytes(FormattableString.Invariant($"{{\"version\":{table.Version},\"size\":{rows}}}")));
        }
    }

    /// <summary>For how many milliseconds a removed file stays known, so that a vacuum spares it. Null if the table's setting is not understood.</summary>
    private static long? Retention(DeltaTable table) =>
        Interval().Match(table.Property("delta.deletedFileRetentionDuration") ?? "interval 1 week") is { Success: true, Groups: var parts }
            ? long.Parse(parts[1].ValueSpan, CultureInfo.InvariantCulture)
                * TimeSpan.MillisecondsPerHour
                * parts[2].Value.ToUpperInvariant() switch
                {
                    "WEEK" => 7 * 24,
                    "DAY" => 24,
                    _ => 1,
                }
            : null;

    private static IEnumerable<LogAction> Rows(string table, InputFile file, LogParts parts)
    {
        // The client reads checkpoints too, outside any job.
        using var job = new JobEnvironment
        {
            JobId = "checkpoint",
            Settings = new JobSettings(),
            Captures = [],
            ChannelMemory = new MemoryAccount(0),
            SlotMemoryBytes = MemoryBytes,
            ScratchDirectory = Path.GetTempPath(),
            Slots = 1,
        };
        var context = new VertexContext
        {
            Job = job,
            AttemptName = job.JobId,
            FirstPartition = 0,
            PartitionCount = 1,
            Inputs = [],
            Cancellation = StoreScope.Current.Cancellation,
        };
        var source = new CheckpointSource<LogAction>(file, new View(parts));
        var request = new ScanRequest([.. Enumerable.Range(0, RecordMap.Of(typeof(LogAction)).Members.Length)], []) { WholeFiles = true };
        using SplitReader reader = Checked(() => source.Open(source.List(request, context)[0], request, context));
        using var statistics = new StructStatistics(file, context);
        while (Checked(() => Batch(reader)) is { } batch)
        {
            foreach (LogAction action in batch)
            {
                yield return parts == LogParts.Files && action.Add is { } add ? new LogAction(statistics.Complete(add)) : action;
            }
        }

        T Checked<T>(Func<T> read)
        {
            try
            {
                return read();
            }
            catch (DryadException e) when (e.InnerException is null || !FileSystem.IsFailure(e.InnerException))
            {
                throw DeltaLog.Damaged(table, $"its checkpoint cannot be read ({e.Message.TrimEnd('.')})", e);
            }
        }
    }

    private static List<LogAction>? Batch(SplitReader reader)
    {
        if (reader.Read() == 0)
        {
            return null;
        }

        var actions = new List<LogAction>();

        // Old versions of delta-rs wrote an empty deletion vector for none.
        Take<AddFile>(0, add => new(Add: add.DeletionVector is { StorageType: null or "" } ? add with { DeletionVector = null } : add));
        Take<RemoveFile>(1, remove => new(Remove: remove));
        Take<TableMetadata>(2, metadata => new(MetaData: metadata));
        Take<TableProtocol>(3, protocol => new(Protocol: protocol));
        Take<AppTransaction>(4, transaction => new(Txn: transaction));
        Take<DomainMetadata>(5, domain => new(DomainMetadata: domain));
        Take<Sidecar>(6, sidecar => new(Sidecar: sidecar));
        return actions.Exists(action => action is { Add.Path: null } or { Remove.Path: null } or { Sidecar.Path: null })
            ? throw new DryadException("It lists a file without a path.")
            : actions;

        void Take<T>(int column, Func<T, LogAction> wrap)
            where T : class
        {
            foreach (T? value in reader.Column<T?>(column))
            {
                if (value is not null)
                {
                    actions.Add(wrap(value));
                }
            }
        }
    }

    [GeneratedRegex(@"^(?:interval +)?([0-9]{1,6}) +(week|day|hour)s?$", RegexOptions.IgnoreCase)]
    private static partial Regex Interval();

    /// <summary>Hides what is not wanted, which is then not decoded, and what the protocol may add, which is then not taken for a misspelling.</summary>
    private sealed class View(LogParts parts) : ParquetView
    {
        public override StructNode Arrange(StructNode stored) => Known(stored, typeof(LogAction));

        public override long[] DeletedRows() => [];

        private StructNode Known(StructNode node, Type type) =>
            node with
            {
                Fields =
                [
                    .. from field in node.Fields
                    join member in RecordMap.Of(type).Members on field.Name equals JsonNamingPolicy.CamelCase.ConvertName(member.Name)
                    where IsWanted(type, member.Name)
                    select field is StructNode inner ? Known(inner, member.Type) : field,
                ],
            };

        private bool IsWanted(Type owner, string member) =>
            parts switch
            {
                LogParts.Header => owner != typeof(LogAction) || member is nameof(LogAction.MetaData) or nameof(LogAction.Protocol),
                LogParts.Files => owner == typeof(LogAction)
                    ? member is nameof(LogAction.Add) or nameof(LogAction.MetaData) or nameof(LogAction.Sidecar)
                    : member is not (nameof(AddFile.Tags) or nameof(AddFile.ClusteringProvider)),
                _ => true,
            };
    }
}
