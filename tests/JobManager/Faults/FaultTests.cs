using DryadNet.Jobs;

namespace DryadNet.Scheduling.Tests;

public sealed class FaultTests
{
    /// <summary>DRYADNET_FAULT_SEEDS asks for a longer run.</summary>
    private static readonly int Seeds = int.Parse(Environment.GetEnvironmentVariable("DRYADNET_FAULT_SEEDS") ?? "1000");

    [Fact]
    public void RandomFaults_NeverCommitTwiceOrChangeAnAnswer_AndEveryJobEndsLeavingNothing()
    {
        var ends = new List<JobEnd>();
        var piped = new HashSet<AttemptOutcome>();
        RunSeeds(
            killsHead: false,
            simulation =>
            {
                ends.AddRange(simulation.Ends);
                piped.UnionWith(simulation.PipedOutcomes);
            }
        );
        TestContext.Current.TestOutputHelper.WriteLine(string.Join(", ", ends.CountBy(end => end.Status.State)));

        // The faults must be mild enough for recovery to be tested, and harsh enough to reach its corners.
        List<JobStatus> recovered = [.. ends.Select(end => end.Status).Where(status => status.State == JobState.Succeeded)];
        Assert.InRange(recovered.Count, 0.7 * ends.Count, 0.99 * ends.Count);
        Assert.Contains(recovered, status => status.SpeculativeAttempts > 0);
        Assert.Contains(recovered, status => status.Warnings.Any(warning => warning.Contains("other rows")));
        Assert.Contains(recovered, status => status.Warnings.Any(warning => warning.Contains("set aside")));
        Assert.Contains(recovered, status => status.Stages.Any(stage => stage.Name.Contains("by worker")));
        Assert.Superset(
            new HashSet<AttemptOutcome>
            {
                AttemptOutcome.Succeeded,
                AttemptOutcome.Failed,
                AttemptOutcome.Canceled,
                AttemptOutcome.LostInput,
            },
            piped
        );
    }

    [Fact]
    public void RandomHeadKills_NeverCommitTwiceChangeAnAnswerOrRepeatSurvivingWork_AndEveryJobEndsLeavingNothing()
    {
        var killedWhile = new HashSet<string>();
        var ends = new Dictionary<(bool WasRecovered, JobState State), int>();
        long survivors = 0;
        RunSeeds(
            killsHead: true,
            simulation =>
            {
                foreach (JobStatus status in simulation.Ends.Select(end => end.Status))
                {
                    (bool, JobState) kind = (status.Warnings.Any(warning => warning.Contains("restarted")), status.State);
                    ends[kind] = ends.GetValueOrDefault(kind) + 1;
                }

                killedWhile.UnionWith(simulation.KilledWhile);
                survivors += simulation.Survivors;
            }
        );
        TestContext.Current.TestOutputHelper.WriteLine($"{string.Join(", ", ends)}; {survivors} surviving outputs");

        Assert.InRange(ends[(true, JobState.Succeeded)], 0.4 * ends.Values.Sum(), int.MaxValue);
        Assert.InRange(survivors, 10 * Seeds, long.MaxValue);
        Assert.Superset(new HashSet<string> { "Recovering", "Commit", "Cleanup", "Materialize", "Result" }, killedWhile);
    }

    [Theory]
    [InlineData(2877, false)]
    [InlineData(153, true)]
    [InlineData(19258, true)]
    [InlineData(32059, true)]
    public void SeedThatOnceFailed_Passes(int seed, bool killsHead) => new FaultSimulation(seed, killsHead).Run();

    [Fact]
    public void TheSameSeed_GivesTheSameCommands()
    {
        static long Trace(int seed)
        {
            var simulation = new FaultSimulation(seed, killsHead: seed % 2 == 1);
            simulation.Run();
            return simulation.Trace;
        }

        Assert.All(Enumerable.Range(0, 30), seed => Assert.Equal(Trace(seed), Trace(seed)));
    }

    private static void RunSeeds(bool killsHead, Action<FaultSimulation> observe)
    {
        var failures = new List<string>();
        for (int seed = 0; seed < Seeds && failures.Count < 5; seed++)
        {
            var simulation = new FaultSimulation(seed, killsHead);
            if (Record.Exception(simulation.Run) is { } exception)
            {
                failures.Add($"Seed {seed}: {exception.Message}\n{exception.StackTrace}");
                continue;
            }

            observe(simulation);
        }

        Assert.True(failures.Count == 0, string.Join('\n', failures));
    }
}
