namespace DryadNet.Cluster.Tests;

[Collection(nameof(ExpendableCluster))]
public sealed class MissingMountTests(ExpendableCluster expendable)
{
    [Fact]
    public void FilesThatOneWorkerLacks_AreReadByAnother()
    {
        TestEnvironment.Require(ChildProcess.Run(["unshare", "--mount", "true"]).Code == 0, "Hiding a folder from a worker needs root.");
        TestCluster cluster = expendable.Cluster.With(workers: 0);
        Array.ForEach([1, 2, 3, 4], n => cluster.Folder.Write($"mounted/{n}.txt", $"{n}\n"));
        string folder = cluster.Folder["mounted"];
        cluster.StartWorker(
            "blind",
            under: ["unshare", "--mount", "sh", "-c", "mount -t tmpfs none \"$1\" && shift && exec \"$@\"", "sh", folder]
        );
        cluster.WaitForWorkers(1);
        using DryadContext context = cluster.Connect();
        IQueryable<string> lines = context.ReadLines(folder);

        Assert.Contains("1 attempt, the last on blind", Assert.Throws<DryadJobException>(() => lines.ToList()).Message);
        cluster.StartWorker("sighted");
        cluster.WaitForWorkers(2);

        Assert.Equal(["1", "2", "3", "4"], lines.ToList());
        Assert.NotEqual(0, cluster.Jobs()[^1].Status.FailedAttempts);
    }
}
