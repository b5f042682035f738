using DryadNet.Simulation;

namespace DryadNet.Scheduling.Tests;

/// <summary>The figures of docs/simulation.md. All times are simulated, and are means of 20 seeds.</summary>
public sealed class PaperFigureTests
{
    [Fact]
    public void NodeThreshold_SavesTheThreeNodeExample()
    {
        Func<string, SimulationResult> run = Load("three-kinds-of-node");

        Assert.Equal(5.8, run("LATE without the node threshold").Seconds / 60, 0.05);
        Assert.Equal(4, run("LATE").Seconds / 60, 0.05);
        Assert.Equal(4, run("Default").Seconds / 60, 0.05);
    }

    [Fact]
    public void SleepWorkload_MatchesThePaper()
    {
        Func<string, SimulationResult> run = Load("sleep");

        Assert.Equal(745, run("No speculation").Seconds, 74.5);
        Assert.Equal(247, run("Hadoop").Seconds, 49.4);
        AssertLateGains(run, overNone: 3.5, overHadoop: 1.2);
        Assert.All(["LATE, cap 10%", "LATE, slow task 10%"], name => Assert.True(run(name).Seconds > 1.2 * run("LATE").Seconds));
        Assert.All(
            ["LATE, cap 100%", "LATE, slow task 100%", "LATE, slow node 5%", "LATE, slow node 50%"],
            name => Assert.Equal(run("LATE").Seconds, run(name).Seconds, 5.0)
        );
    }

    [Theory]
    [InlineData("stragglers", 2.5, 1.3)]
    [InlineData("mixed-hosts", 1.1, 1)]
    public void Sort_GainsFromLate(string scenario, double overNone, double overHadoop) =>
        AssertLateGains(Load(scenario), overNone, overHadoop);

    [Fact]
    public void Skew_FoolsPublishedLate_ButNotTheDefault()
    {
        Func<string, SimulationResult> run = Load("skew");

        Assert.True(run("LATE").WastedSecondsPerMachine > 10);
        Assert.Equal(0, run("Default").Copies);
    }

    [Fact]
    public void SmallCluster_GainsFromTheDefault_WhichLeavesAHealthyOneAlone()
    {
        Func<string, SimulationResult> run = Load("small-cluster");

        Assert.True(run("No speculation").Seconds > 3 * run("Default").Seconds);
        Assert.Equal(0, run("Default, healthy, one partition 6 times as large").Copies);
    }

    [Fact]
    public void PlacementAndTrees_CutTheBytesThatCrossRacks()
    {
        Func<string, SimulationResult> run = Load("aggregation-tree");

        Assert.True(run("No placement, no tree").CrossRackGigabytes > 4 * run("Placement").CrossRackGigabytes);
        Assert.True(run("Placement").CrossRackGigabytes > 20 * run("Placement and tree").CrossRackGigabytes);
    }

    [Theory]
    [InlineData("join-choice", "Small: always partition", "Small: from sizes")]
    [InlineData("join-choice", "Large: always broadcast", "Large: from sizes")]
    [InlineData("heavy-key", "One vertex for the key", "Split")]
    public void ChoiceFromRealSizes_BeatsTheFixedOne(string scenario, string slow, string fast)
    {
        Func<string, SimulationResult> run = Load(scenario);

        Assert.True(run(slow).Seconds > 2.5 * run(fast).Seconds);
    }

    [Fact]
    public void Pipes_OverlapASequentialConsumerWithItsProducers()
    {
        Func<string, SimulationResult> run = Load("pipe");

        Assert.InRange(run("No pipes").Seconds / run("Pipes").Seconds, 1.7, 2);
    }

    private static void AssertLateGains(Func<string, SimulationResult> run, double overNone, double overHadoop)
    {
        double late = run("LATE").Seconds;
        Assert.InRange(run("No speculation").Seconds / late, overNone, 10);
        Assert.InRange(run("Hadoop").Seconds / late, overHadoop, 10);

        // One heartbeat's luck is not a difference.
        Assert.InRange(run("Default").Seconds, 0, late + 0.5);
    }

    private static Func<string, SimulationResult> Load(string file)
    {
        Dictionary<string, Lazy<SimulationResult>> runs = ScenarioFile
            .Parse(File.ReadAllText(Path.Combine(TestEnvironment.RepositoryRoot, "bench", "scenarios", $"{file}.json")))
            .ToDictionary(scenario => scenario.Name, scenario => new Lazy<SimulationResult>(() => Simulator.Simulate(scenario)));
        return name => runs[name].Value;
    }
}
