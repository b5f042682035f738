namespace DryadNet.Bench;

internal enum Engine
{
    DryadNet,
    DuckDB,
    Plinq,
    Spark,
    Polars,
}

internal sealed record Settings(string Data, int Threads, int? MemoryMegabytes, int? HeapMegabytes, long Rows, string Python)
{
    /// <summary>Whether the jobs that can give up the order of their sources do so.</summary>
    public bool Unordered { get; init; }
}

/// <summary>
/// One question, asked of each engine as its users would ask it. An answer is rows of values in a defined order, or the
/// file <see cref="OutputFile"/> in the current folder.
/// </summary>
/// <param name="Input">A file or folder under <see cref="Settings.Data"/>, if the job reads any.</param>
internal sealed record Job(string Suite, string Name, string? Input)
{
    public const string OutputFile = "output";

    public static IReadOnlyList<Job> All { get; } =
    [
        .. SortJobs.All,
        WordCountJob.Job,
        PageRankJob.Job,
        GroupByJob.Job,
        .. TpchJobs.All,
        .. SmallJobs.All,
        .. ShapeJobs.All,
        .. ScanJobs.All,
        .. LimitJobs.All,
    ];

    public required Func<DryadContext, Workload, IEnumerable<object[]>> DryadNet { get; init; }

    public Func<DuckDatabase, Workload, IEnumerable<object[]>>? DuckDB { get; init; }

    public Func<Workload, IEnumerable<object[]>>? Plinq { get; init; }

    /// <summary>Whether it reads through <see cref="Workload.Source"/>, so that the cost of order can be measured.</summary>
    public bool CanBeUnordered { get; init; }

    /// <summary>Its name in spark_jobs.py.</summary>
    public string? Spark { get; init; }

    /// <summary>Its name in polars_jobs.py.</summary>
    public string? Polars { get; init; }

    /// <summary>If set, the job runs so often to warm up and as often again, and the median of the later runs counts.</summary>
    public int WarmRuns { get; init; }

    /// <summary>How many rows its input has, as make_data.py writes it. For TPC-H, the largest table's.</summary>
    public long Rows(Settings settings) =>
        Input switch
        {
            "terasort.txt" => 10_000_000,
            "wordcount.txt" => 11_100_000,
            "pagerank.tsv" => 16_000_000,
            "groupby.csv" => 20_000_000,
            "tpch" => 6_001_215,
            _ => Suite == LimitJobs.Suite ? settings.Rows : SmallJobs.RowCount,
        };

    public bool RunsOn(Engine engine) =>
        engine switch
        {
            Engine.DuckDB => DuckDB is not null,
            Engine.Plinq => Plinq is not null,
            Engine.Spark => Spark is not null && WarmRuns == 0,
            Engine.Polars => Polars is not null,
            _ => true,
        };
}

/// <summary>What a job works on.</summary>
internal sealed record Workload(string Path, Settings Settings)
{
    public IQueryable<T> Source<T>(IQueryable<T> rows) => Settings.Unordered ? rows.AsUnordered() : rows;

    public ParallelQuery<T> Parallel<T>(IEnumerable<T> source) => source.AsParallel().WithDegreeOfParallelism(Settings.Threads);

    public ParallelQuery<string> Lines(int skip = 0) => Parallel(File.ReadLines(Path).Skip(skip));
}
