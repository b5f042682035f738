using System.Linq.Expressions;
using DryadNet.Jobs;
using DryadNet.Vertex;

namespace DryadNet.Storage.Tests.Files;

/// <summary>One process's share of a job, which drives sources and sinks as vertices do, sending them through the codecs.</summary>
internal sealed class StorageJob(long? partitionBytes = null, int slots = 2) : IDisposable
{
    private readonly JobEnvironment _job = new()
    {
        JobId = "job",
        Settings = new JobSettings { PartitionBytes = partitionBytes },
        Captures = [],
        ChannelMemory = new MemoryAccount(0),
        SlotMemoryBytes = 1 << 20,
        ScratchDirectory = Path.GetTempPath(),
        Slots = slots,
    };

    public static ScanRequest Everything(DataSource source) => new([.. Enumerable.Range(0, source.Schema().Shape.Parameters.Count)], []);

    public static List<T> ReadAll<T>(DataSource source, long? partitionBytes = null)
    {
        using var job = new StorageJob(partitionBytes);
        return [.. job.Read<T>(source, job.List(source)).SelectMany(partition => partition)];
    }

    public static List<string> Lines(string uri, long? partitionBytes = null) =>
        ReadAll<string>(new LinesSource(uri, null), partitionBytes);

    public static void WriteAll<T>(DataSink sink, params T[][] partitions)
    {
        using var job = new StorageJob();
        try
        {
            sink.Prepare(job.Stage(sink, partitions), job.Attempt()).Commit();
        }
        finally
        {
            sink.Cleanup(job.Attempt());
        }
    }

    public static void WriteLines(string uri, WriteMode mode, params string[][] partitions) =>
        WriteAll(new LinesSink(uri, new WriteOptions { Mode = mode }), partitions);

    public VertexContext Attempt() =>
        new()
        {
            Job = _job,
            AttemptName = Guid.NewGuid().ToString("N"),
            FirstPartition = 0,
            PartitionCount = 1,
            Inputs = [],
        };

    public IReadOnlyList<Split> List(DataSource source) => [.. Travel(source).List(Everything(source), Attempt()).Select(Travel)];

    public List<List<T>> Read<T>(DataSource source, IEnumerable<Split> splits)
    {
        LambdaExpression shape = source.Schema().Shape;
        ParameterExpression reader = Expression.Parameter(typeof(SplitReader)),
            row = Expression.Parameter(typeof(int));
        IEnumerable<Expression> cells = shape.Parameters.Select(
            (field, i) => Expression.Call(typeof(StorageJob), nameof(Cell), [field.Type], reader, Expression.Constant(i), row)
        );
        Func<SplitReader, int, T> element = Expression
            .Lambda<Func<SplitReader, int, T>>(Expression.Invoke(shape, cells), reader, row)
            .Compile();
        ScanRequest request = Everything(source);
        return [.. splits.Select(ReadSplit)];

        List<T> ReadSplit(Split split)
        {
            using SplitReader open = source.Open(split, request, Attempt());
            var elements = new List<T>();
            for (int rows; (rows = open.Read()) > 0;)
            {
                Assert.InRange(open.Progress, 0, 1);
                elements.AddRange(Enumerable.Range(0, rows).Select(i => element(open, i)));
            }

            return elements;
        }
    }

    /// <summary>Stages partitions, two to an attempt.</summary>
    public List<StagedPart> Stage<T>(DataSink sink, params T[][] partitions)
    {
        var parts = new List<StagedPart>();
        VertexContext attempt = null;
        foreach (T[] partition in partitions)
        {
            attempt = parts.Count % 2 == 0 ? Attempt() : attempt;
            using PartWriter<T> writer = Travel(sink).Open<T>(parts.Count, attempt);
            writer.Write(partition);
            parts.Add(Travel(writer.Finish()));
        }

        return parts;
    }

    public void Dispose() => _job.Dispose();

    private static T Travel<T>(T value) => Codec.Deserialize<T>(Codec.Serialize(value));

    private static T Cell<T>(SplitReader reader, int column, int row) => reader.Column<T>(column)[row];
}
