using DryadNet.Simulation;

namespace DryadNet.Scheduling.Tests;

public sealed class ScenarioFileTests
{
    private static readonly string Fixture = File.ReadAllText(
        Path.Combine(TestEnvironment.RepositoryRoot, "tests", "JobManager", "Simulation", "Fixtures", "scenario-v1.json")
    );

    [Fact]
    public void FileWithoutRuns_ComparesFourPolicies_OnMachinesThatShareADisk()
    {
        SimulationResult[] results = [.. ScenarioFile.Parse(Fixture).Select(scenario => Simulator.Simulate(scenario))];

        Assert.Equal(["No speculation", "Hadoop", "LATE", "Default"], results.Select(result => result.Name));
        Assert.All(results, result => Assert.Equal((2 * 500 / 100) + 5, result.Seconds, 0.001));
    }

    [Fact]
    public void EveryShippedScenario_IsValid() =>
        Assert.All(
            Directory.GetFiles(Path.Combine(TestEnvironment.RepositoryRoot, "bench", "scenarios")),
            file => Assert.NotEmpty(ScenarioFile.Parse(File.ReadAllText(file)))
        );

    [Theory]
    [InlineData("\"version\": 1", "\"version\": 2", "has version 2, and this tool reads version 1")]
    [InlineData("\"version\": 1", "\"version\": \"1\"", "must say \"version\": 1")]
    [InlineData("\"seeds\": 1", "\"seedz\": 1", "seedz")]
    [InlineData("\"seeds\": 1", "\"seeds\": 1, \"seeds\": 2", "seeds")]
    [InlineData("\"seeds\": 1", "\"seeds\" 1", "LineNumber")]
    [InlineData("\"seeds\": 1", "\"runs\": [{ \"name\": \"x\", \"policy\": \"fast\" }]", "$.policy")]
    [InlineData("\"count\": 2", "\"count\": 0", "positive count")]
    [InlineData("\"count\": 2", "\"count\": 2000000000", "at most 100000 machines")]
    [InlineData("{ \"count\": 2, \"perHost\": 2 }", "null", "positive count")]
    [InlineData("\"partitions\": 2,", "", "partitionsPerMachine")]
    [InlineData("\"name\": \"read\"", "\"name\": \"read\", \"reads\": [\"nothing\"]", "'nothing'")]
    [InlineData("\"name\": \"read\"", "\"name\": \"read\", \"reads\": [\"rows\", \"rows\"]", "join two stages")]
    [InlineData("\"name\": \"read\"", "\"name\": \"rows\"", "two things are named")]
    [InlineData("\"cpuSeconds\": 5", "\"cpuSeconds\": -5", "negative")]
    public void Mistake_IsNamed(string good, string bad, string expected) =>
        Assert.Contains(expected, Assert.Throws<DryadException>(() => ScenarioFile.Parse(Fixture.Replace(good, bad))).Message);
}
