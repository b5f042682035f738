using Microsoft.Data.Sqlite;

namespace DryadNet.Cluster.Tests;

/// <summary>One job of <see cref="ChaosTests"/>: two shuffles, whose rows go to the client, to a table, or to four outputs at once.</summary>
internal sealed class ChaosJob(DryadContext context, DryadContext reader, Random random) : IDisposable
{
    public const int Partitions = 6;
    private const int Rows = 60_000;

    private static readonly long[] Numbers = [.. Gate.Numbers(Rows)];
    private static readonly Total[] Expected =
    [
        .. Numbers
            .GroupBy(n => $"key {n * 7919 % 5003}")
            .Select(g => new Total(g.Key, g.Sum()))
            .OrderBy(g => g.Key, StringComparer.Ordinal),
    ];

    private readonly TempFolder _folder = new();
    private readonly bool _uploads = random.Next(2) == 0;
    private readonly WriteOptions _write = new() { Mode = random.GetItems([WriteMode.Append, WriteMode.ErrorIfExists], 1)[0] };

    public string Kind { get; } = random.GetItems(["result", "table", "outputs", "outputs"], 1)[0];

    /// <summary>How many of these files the commit has made so far. It makes them in this order, and the database comes after them.</summary>
    public int CommitSteps => Signs.Count(sign => File.Exists(_folder[sign]));

    private static string[] Signs => ["file.csv", "folder/_dryad.json", "folder/_SUCCESS", "delta/_delta_log/00000000000000000000.json"];

    /// <summary>How far it is before its commit: a step for each partition that is read, and one more once groups are.</summary>
    public int Steps => Gate.Marks("grouped") is [] ? Math.Min(Gate.Marks("read").Length, Partitions) : Partitions + 1;

    private Gate Gate => new(_folder.Path);

    private SqlTable Table => new(SqliteFactory.Instance, "totals", $"Data Source={_folder["totals.db"]};Pooling=False");

    /// <summary>Runs the job, and fails unless every row arrived exactly once.</summary>
    public bool Run()
    {
        Gate gate = Gate;
        IQueryable<Total> totals = (_uploads ? context.From(Numbers, Partitions) : context.Range(0, Rows, Partitions))
            .ApplyPerPartition((rows, _) => Dawdle(gate.Mark("read", rows)))
            .GroupBy(n => "key " + (n * 7919 % 5003))
            .Select(g => new Total(g.Key, g.Sum()))
            .ApplyPerPartition((rows, _) => Dawdle(gate.Mark("grouped", rows)))
            .OrderBy(total => total.Key, StringComparer.Ordinal);
        if (Kind != "outputs")
        {
            using DryadTable<Total> table = Kind == "table" ? totals.Materialize() : null;
            Assert.Equal(Expected, (table ?? totals).ToArray());
            return true;
        }

        context
            .Submit(
                DryadOutput.Csv(totals, _folder["file.csv"], write: _write),
                DryadOutput.Csv(totals, _folder["folder/"], write: _write),
                DryadOutput.Delta(totals, _folder["delta"], _write),
                DryadOutput.Sql(totals, Table)
            )
            .Wait();
        IQueryable<Total>[] outputs =
        [
            reader.ReadCsv<Total>(_folder["file.csv"]),
            reader.ReadCsv<Total>(_folder["folder/"]),
            reader.ReadDelta<Total>(_folder["delta"]),
            reader.ReadSql<Total>(Table),
        ];
        Assert.All(outputs, output => Assert.Equal(Expected, output.AsEnumerable().OrderBy(total => total.Key, StringComparer.Ordinal)));
        return true;
    }

    public void Dispose() => _folder.Dispose();

    private static IEnumerable<T> Dawdle<T>(IEnumerable<T> rows)
    {
        Thread.Sleep(20);
        return rows;
    }

    internal sealed record Total(string Key, long Sum);
}
