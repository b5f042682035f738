using System.CommandLine;
using System.Globalization;
using BenchmarkDotNet.Configs;
using BenchmarkDotNet.Jobs;
using BenchmarkDotNet.Running;
using BenchmarkDotNet.Toolchains.InProcess.Emit;
using DryadNet.Bench;
using Job = DryadNet.Bench.Job;

// A measured process does nothing but its job.
if (args is [Trial.Command, string job, string engine, string settings])
{
    return Trial.RunHere(job, Enum.Parse<Engine>(engine), settings);
}

if (args is [ClusterBench.Command])
{
    return ClusterBench.Run();
}

if (args is [ShuffleBench.Command, .. string[] shuffle])
{
    return ShuffleBench.Run(shuffle);
}

if (args is [ShuffleBench.SortCommand, string unsorted, string sorts])
{
    return ShuffleBench.Sort(unsorted, int.Parse(sorts, System.Globalization.CultureInfo.InvariantCulture));
}

if (args is [JournalCost.Command, string headTool, .. string[] journal])
{
    return JournalCost.Run(headTool, journal);
}

if (args is [StragglerBench.Command])
{
    return StragglerBench.Run();
}

if (args is [CallsBench.Command])
{
    return CallsBench.Run();
}

if (args is [DeltaBench.Command, .. string[] peer])
{
    return DeltaBench.Run(peer);
}

if (args is [ParquetBench.Command, .. string[] tables])
{
    return ParquetBench.Run(tables.SingleOrDefault("artifacts/data/analytics"));
}

if (args is [ClickLogBench.Command, .. string[] clicks])
{
    return ClickLogBench.Run(clicks);
}

if (args is [ScaleBench.Command, .. string[] original])
{
    return ScaleBench.Run(original.SingleOrDefault("artifacts/data/analytics"));
}

if (args is [PipeBench.Command])
{
    return PipeBench.Run();
}

if (args is [AnalysisBench.Command, .. string[] query])
{
    return AnalysisBench.Run(query);
}

if (args is [ShapingBench.Command, string tool])
{
    return ShapingBench.Run(tool);
}

if (args is [RecoveryBench.Command, string dryad, .. string[] vertices])
{
    return RecoveryBench.Run(dryad, int.Parse(vertices.SingleOrDefault("100000"), CultureInfo.InvariantCulture));
}

if (args is [PlanningBench.Command])
{
    return PlanningBench.Run();
}

if (args is [PageRankBench.Command, .. string[] hosts])
{
    return PageRankBench.Run(hosts);
}

if (args is [SkyServerBench.Command, .. string[] side])
{
    return SkyServerBench.Run(side);
}

if (args is [AnalyticsBench.Command, .. string[] switches])
{
    return AnalyticsBench.Run(switches);
}

if (args is [ProfilingCost.Command, .. string[] profiled])
{
    return ProfilingCost.Run(profiled);
}

if (args is [SpellingsBench.Command, .. string[] choices])
{
    return SpellingsBench.Run(choices);
}

if (args is [string suite, .. string[] options] && BreadthBench.Has(suite))
{
    return BreadthBench.Run(suite, options);
}

if (args is [StartupBench.Command, .. string[] startup])
{
    return StartupBench.Run(startup);
}

if (args is [ServingBench.Command, .. string[] serving])
{
    return ServingBench.Run(serving);
}

if (args is [ProfileCommand.Command, .. string[] folders])
{
    return ProfileCommand.Run(folders);
}

if (args is [WindowsBench.Command, .. string[] selection])
{
    return WindowsBench.Run(selection);
}

if (args is ["kernels", .. string[] rest])
{
    // In process, because a generated project would have to build the whole engine again.
    IConfig config = DefaultConfig.Instance.AddJob(BenchmarkDotNet.Jobs.Job.ShortRun.WithToolchain(InProcessEmitToolchain.Instance));
    return BenchmarkSwitcher
        .FromAssembly(typeof(Trial).Assembly)
        .Run(rest.Length == 0 ? ["--filter", "*"] : rest, config)
        .Any(s => s.HasCriticalValidationErrors)
        ? 1
        : 0;
}

var data = new Option<string>("--data") { Description = "The folder that make_data.py wrote", DefaultValueFactory = _ => "artifacts/data" };
var jobs = new Option<string[]>("--job")
{
    Description = "Jobs or suites to run",
    AllowMultipleArgumentsPerToken = true,
    DefaultValueFactory = _ => ["main"],
};
jobs.AcceptOnlyFromAmong([.. Job.All.Select(j => j.Suite).Distinct(), .. Job.All.Select(j => j.Name)]);
var engines = new Option<Engine[]>("--engine")
{
    AllowMultipleArgumentsPerToken = true,
    DefaultValueFactory = _ => Enum.GetValues<Engine>(),
};
var threads = new Option<int>("--threads") { DefaultValueFactory = _ => Environment.ProcessorCount };
var memory = new Option<int?>("--memory") { Description = "MemoryBytes, and DuckDB's limit, in MB. The limits suite gives DryadNet 128" };
var heap = new Option<int?>("--heap") { Description = "DryadNet's GC heap limit in MB. The limits suite gives it 400" };
var rows = new Option<long>("--rows") { Description = "Rows in the limits suite", DefaultValueFactory = _ => 30_000_000 };
var python = new Option<string>("--python")
{
    Description = "A Python that has pyspark, polars or both",
    DefaultValueFactory = _ => "python3",
};
var repeats = new Option<int>("--repeat") { Description = "Reports the fastest of so many runs", DefaultValueFactory = _ => 1 };
var recording = new Option<bool>("--recording") { Description = "Compares DryadNet with and without its event log" };
var unordered = new Option<bool>("--unordered") { Description = "Compares the four large jobs with and without AsUnordered" };
var root = new RootCommand(
    "Runs each job on each engine, in fresh processes, and compares answers and times. 'kernels' runs BenchmarkDotNet instead."
)
{
    data,
    jobs,
    engines,
    threads,
    memory,
    heap,
    rows,
    python,
    repeats,
    recording,
    unordered,
};
root.SetAction(given =>
{
    IEnumerable<Job> chosen = Job.All.Where(j => given.GetRequiredValue(jobs).Intersect([j.Name, j.Suite]).Any());
    var common = new Settings(
        Path.GetFullPath(given.GetRequiredValue(data)),
        given.GetValue(threads),
        given.GetValue(memory),
        given.GetValue(heap),
        given.GetValue(rows),
        given.GetRequiredValue(python)
    );
    int runs = Math.Max(1, given.GetValue(repeats));
    return given.GetValue(recording) ? RecordingCost.Run(chosen, common, runs)
        : given.GetValue(unordered) ? OrderCost.Run(chosen, common, runs)
        : Comparison.Run(chosen, given.GetRequiredValue(engines), common, runs);
});
return root.Parse(args).Invoke();
