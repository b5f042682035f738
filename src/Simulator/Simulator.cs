using System.Globalization;

namespace DryadNet.Simulation;

/// <summary>The means of one run of a scenario file, over its seeds.</summary>
internal sealed record SimulationResult(
    string Name, double Seconds, double StandardDeviation, double Copies, double WastedSecondsPerMachine, double CrossRackGigabytes, int Vertices, double? PaperSeconds);

/// <summary>Runs the real scheduler on scenarios.</summary>
internal static class Simulator
{
    public static SimulationResult Simulate(Scenario scenario, CancellationToken cancellationToken = default)
    {
        var runs = new List<Measurement>();
        for (int seed = 1; seed <= scenario.Seeds; seed++)
        {
            runs.Add(new TimingSimulation(scenario, seed) { Cancellation = cancellationToken }.Run());
        }

        double mean = runs.Average(run => run.Status.Elapsed.TotalSeconds);
        return new SimulationResult(
            scenario.Name,
            mean,
            Math.Sqrt(runs.Sum(run => Math.Pow(run.Status.Elapsed.TotalSeconds - mean, 2)) / Math.Max(runs.Count - 1, 1)),
            runs.Average(run => run.Status.SpeculativeAttempts),
            runs.Average(run => run.WastedSeconds) / scenario.MachineCount,
            runs.Average(run => run.CrossRackBytes) / SimulatedJob.Megabyte / 1024,
            runs.Max(run => run.Status.Stages.Sum(stage => stage.Vertices)),
            scenario.PaperSeconds);
    }

    /// <summary>The results as rows of cells, with a header. The speedup is over the first run.</summary>
    public static IEnumerable<string[]> Table(IReadOnlyList<SimulationResult> results) =>
    [
        ["RUN", "SECONDS", "DEVIATION", "SPEEDUP", "PAPER", "VERTICES", "COPIES", "WASTED S/MACHINE", "CROSS-RACK GB"],
        .. results.Select(r => (string[])
        [
            r.Name, Format(r.Seconds, 1), Format(r.StandardDeviation, 1), Format(results[0].Seconds / r.Seconds, 2), Format(r.PaperSeconds, 0),
            Format(r.Vertices, 0), Format(r.Copies, 1), Format(r.WastedSecondsPerMachine, 1), Format(r.CrossRackGigabytes, 2),
        ]),
    ];

    private static string Format(double? value, int decimals) => value?.ToString($"F{decimals}", CultureInfo.InvariantCulture) ?? "-";
}
