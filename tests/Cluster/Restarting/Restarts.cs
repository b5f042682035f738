namespace DryadNet.Cluster.Tests;

/// <summary>What the tests of a restarting head share.</summary>
internal static class Restarts
{
    public const int Rows = 3000;

    public static WriteOptions Append { get; } = new() { Mode = WriteMode.Append };

    /// <summary>Three vertices that mark "produced", and then four that mark "consumed" and wait at the gate.</summary>
    public static IQueryable<long> Shuffle(this DryadContext context, Gate gate) =>
        context
            .Range(0, Rows, 3)
            .ApplyPerPartition((rows, _) => gate.Mark("produced", rows))
            .HashPartition(n => n, 4)
            .ApplyPerPartition((rows, _) => gate.Hold(gate.Mark("consumed", rows)));

    public static void StopHead(this TestCluster cluster, Signal signal = Signal.Kill)
    {
        cluster.Head.Send(signal);
        Assert.Equal(signal == Signal.Kill ? 137 : 0, cluster.Head.WaitForExit());
    }

    public static void RestartHead(this TestCluster cluster, Signal signal = Signal.Kill)
    {
        cluster.StopHead(signal);
        cluster.StartHead();
    }

    /// <summary>The files of the head's journal whose names start so.</summary>
    public static string[] Journals(this TestCluster cluster, string kind) =>
        Directory.GetFiles(cluster.Folder["head/journal"], $"{kind}*");

    public static void AssertNoJobLeft(this TestCluster cluster)
    {
        Eventually.Holds(() => cluster.Journals("job") is [] && cluster.Journals("dataset") is [], "the journals to go");
        cluster.AssertNothingLeft();
    }

    public static int[] Hosts(this TestCluster cluster) =>
        [.. cluster.Workers().SelectMany(worker => ChildProcess.ChildrenOf(worker.Pid)).Order()];

    public static void WaitUntilHeadIsMissed(this ListLogger log) =>
        Eventually.Holds(() => log.Lines.Any(line => line.Contains("is away")), "the client to miss the head");
}
