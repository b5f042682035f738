using System.Text.Json.Nodes;

namespace DryadNet.Cluster.Tests;

/// <summary>Runs the tool's commands for submitted programs against a test's cluster.</summary>
internal static class Submitter
{
    public static string Assembly => ChildProcess.Client()[1];

    public static (int Code, string Output, string Errors) Dryad(this TestCluster cluster, params string[] arguments) =>
        ChildProcess.Run(ChildProcess.Dryad(arguments), cluster.Variables);

    /// <summary>Submits the test client with a scene of SubmittedScene, and returns the id.</summary>
    public static string Submit(this TestCluster cluster, params string[] scene) =>
        ChildProcess.Succeed(ChildProcess.Dryad(["submit", Assembly, "submitted", .. scene]), cluster.Variables).TrimEnd();

    public static JsonNode Describe(this TestCluster cluster, string id) => JsonNode.Parse(cluster.Dryad("job", id, "--json").Output);

    /// <summary>The processes of a program that has reached its gate.</summary>
    public static int[] WaitForProcesses(this Gate gate)
    {
        gate.WaitForHeld(1);
        return [.. File.ReadAllText(Path.Combine(gate.Folder, "processes")).TrimEnd().Split(' ').Select(int.Parse)];
    }

    public static void WaitForDeath(this int[] processes) =>
        Eventually.Holds(() => !processes.Any(ChildProcess.IsAlive), "the program's processes to end");
}
