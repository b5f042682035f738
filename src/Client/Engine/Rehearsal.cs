using DryadNet.Execution;
using DryadNet.Planner.Compilation;
using DryadNet.Storage;
using DryadNet.Storage.Parquet;

namespace DryadNet.Engine;

/// <summary>
/// Goes through the steps of a query on a hundred rows of its own, so that the runtime has loaded their types when the program's first
/// query gets there. That query starts by being translated, so this starts with what comes later: running a job and reading a file.
/// </summary>
internal static class Rehearsal
{
    /// <summary>The plan that it came to. It compiles nothing, and leaves no log.</summary>
    public static string Run(bool readsParquet)
    {
        var options = new DryadOptions { Parallelism = 2, RecordJobs = false };
        var backend = new LocalBackend(options);
        using var context = new DryadContext(new EngineProvider(options, backend));
        using var launcher = new JobLauncher(options, backend);
        var run = new QueryRun(null, options);
        using Stream file = typeof(Rehearsal).Assembly.GetManifestResourceStream("Rehearsal.parquet")!;
        if (!readsParquet || DiskCodeCache.ForUser?.Unpack("rehearsal.parquet", file) is not { } path)
        {
            launcher.Measure([(new RangeSource(0, 1, null), new ScanRequest([0], []))], run, CancellationToken.None);
            return context.Range(0, 100).Where(n => n > 1).GroupBy(n => n % 7).Select(g => g.Count()).Order().Explain();
        }

        var source = new ParquetSource<Sale>(path);
        launcher.Measure([(source, new ScanRequest([0, 1, 2, 3, 4, 5], []))], run, CancellationToken.None);
        IQueryable<Sale> sales = context.Source<Sale>(source);
        var day = new DateOnly(2025, 1, 2);
        return sales
            .Where(sale => sale.Day >= day && sale.Name != "name")
            .GroupBy(sale => sale.Kind)
            .Select(kind => new { kind.Key, Total = kind.Sum(sale => sale.Price * 2) })
            .OrderBy(kind => kind.Total)
            .Explain();
    }

    private sealed record Sale(long Id, int Kind, decimal Price, DateOnly Day, string Name, double Weight);
}
