using System.Text.Json.Nodes;

namespace DryadNet.Cluster.Tests;

public sealed class SimulateCommandTests
{
    [Fact]
    public void Scenario_IsPrintedAsATableOfPolicies_OrAsJson()
    {
        string scenario = Path.Combine(TestEnvironment.RepositoryRoot, "bench", "scenarios", "three-kinds-of-node.json");

        (int code, string output, string errors) = ChildProcess.Run(ChildProcess.Dryad("simulate", scenario, "--seeds", "1"));
        Assert.Equal((0, ""), (code, errors));
        Assert.Matches(@"(?s)^RUN +SECONDS.*\nNo speculation +600\.0 .*\nLATE +240\.\d +0\.0 +2\.\d\d +240 ", output);

        (_, output, _) = ChildProcess.Run(ChildProcess.Dryad("simulate", scenario, "--seeds", "1", "--json"));
        Assert.Equal(600, (double)JsonNode.Parse(output)[0]["seconds"]);
    }

    [Fact]
    public void ScenarioWithAMistake_GetsOneLineAndAnErrorCode()
    {
        using var folder = new TempFolder();

        (int code, _, string errors) = ChildProcess.Run(ChildProcess.Dryad("simulate", folder.Write("bad.json", "{}")));

        Assert.Equal((1, "dryad: The scenario is not valid: it must say \"version\": 1.\n"), (code, errors));
    }
}
