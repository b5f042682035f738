namespace DryadNet.Simulation;

/// <summary>The means of one run of a scenario file, over its seeds.</summary>
internal sealed record SimulationResult(
    string Name,
    double Seconds,
    double StandardDeviation,
    double Copies,
    double WastedSecondsPerMachine,
    double CrossRackGigabytes,
    int Vertices,
    double? PaperSeconds
);

/// <summary>Runs the real scheduler on scenarios.</summary>
internal static class Simulator
{
    public static SimulationResult Simulate(Scenario scenario)
    {
        var runs = new List<Measurement>();
        for (int seed = 1; seed <= scenario.Seeds; seed++)
        {
            runs.Add(new TimingSimulation(scenario, seed).Run());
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
            scenario.PaperSeconds
        );
    }
}
