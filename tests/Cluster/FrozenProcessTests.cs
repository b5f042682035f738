using DryadNet.Protocol;
using DryadNet.Storage;
using Grpc.Core;

namespace DryadNet.Cluster.Tests;

/// <summary>A head or a vertex host that is alive but does not run, as after SIGSTOP.</summary>
public sealed class FrozenProcessTests
{
    private static readonly WriteOptions Append = new() { Mode = WriteMode.Append };

    [Fact]
    public async Task HeadThatAnswersAPingLate_KeepsItsConnections()
    {
        using var cluster = new TestCluster(workers: 0);
        using var head = new Connection(ServerAddress.OfHead(cluster.Url, new ClusterToken(cluster.Token)), TimeSpan.FromSeconds(1));
        using AsyncClientStreamingCall<Chunk, BlobId> put = head.Write(HeadMethods.PutBlob, TestContext.Current.CancellationToken);
        await put.RequestStream.WriteAsync(new Chunk(new byte[] { 7 }), TestContext.Current.CancellationToken);
        await head.CallAsync(HeadMethods.ListWorkers, Empty.Value, TestContext.Current.CancellationToken);

        Freeze(cluster.Head, TimeSpan.FromSeconds(5));

        await put.RequestStream.CompleteAsync();
        Assert.Equal(BlobId.Of([7]), await put.ResponseAsync);
    }

    [Fact(Explicit = true)]
    [Trait("Runs", "OnRequest")]
    public void HeadFrozenFor40Seconds_UnderALeaseOfFiveMinutes_CostsNothing()
    {
        using var cluster = new TestCluster(workers: 2, lease: "5m");
        using DryadContext context = cluster.Connect();
        Gate gate = cluster.NewGate();
        using DryadTable<long> table = context.Range(0, 4, 4).Select(n => gate.Mark("made", n)).Materialize();
        Task<long> job = Eventually.Start(() => table.Select(n => gate.Hold(gate.Mark("read", n), true)).Sum());
        gate.WaitForHeld(2);

        Freeze(cluster.Head, TimeSpan.FromSeconds(40));
        gate.Open();

        Assert.Equal((6, 4, 4), (job.Outcome(), gate.Marks("made").Length, gate.Marks("read").Length));
        Assert.DoesNotContain("warn", cluster.Head.Errors + cluster["worker-1"].Errors + cluster["worker-2"].Errors);
    }

    [Fact]
    public void HostFrozenInACommit_IsKilled_AndTheJobEnds_WithItsOutputAsItWasOrComplete()
    {
        using var cluster = new TestCluster(workers: 1, lease: "5s");
        using DryadContext context = cluster.Connect();
        using var output = new TempFolder();
        (DryadJob job, int host) = FreezeInCommit(cluster, context, output);

        Exception error = Record.Exception(() => Eventually.Start(() => job.Wait()).Outcome());

        bool isCommitted = error is null || Assert.IsType<DryadJobException>(error).Outputs[1].State == CommitState.Committed;
        Assert.Equal(isCommitted ? "old\nnew\n" : "old\n", File.ReadAllText(output["rows.csv"]));
        Assert.False(ChildProcess.IsAlive(host));
        Assert.DoesNotContain(output.Files(), name => name.Contains("dryad-"));
        Eventually.Holds(() => cluster["worker-1"].Errors.Contains("was frozen for 20 s"), "the worker to say why");
    }

    [Fact]
    public void CancelOfAFrozenCommit_EndsTheJob_WithoutWaitingForTheLease()
    {
        using var cluster = new TestCluster(workers: 1, lease: "1h");
        using DryadContext context = cluster.Connect();
        using var output = new TempFolder();
        (DryadJob job, int host) = FreezeInCommit(cluster, context, output);

        ChildProcess.Succeed(ChildProcess.Dryad("cancel", job.Status.Id), cluster.Variables);

        Assert.Equal(1, cluster.Dryad("wait", job.Status.Id).Code);
        Assert.Equal("old\n", File.ReadAllText(output["rows.csv"]));
        Assert.False(ChildProcess.IsAlive(host));
        Assert.DoesNotContain(output.Files(), name => name.Contains("dryad-"));
    }

    /// <summary>Starts a job with two outputs, and stops its host between their commits.</summary>
    private static (DryadJob Job, int Host) FreezeInCommit(TestCluster cluster, DryadContext context, TempFolder output)
    {
        // The commit writes the folder, and then waits for this lock to append to the file.
        string file = output.Write("rows.csv", "old\n");
        using (FileLocks.Lock(file))
        {
            DryadJob job = context.Submit(
                DryadOutput.Lines(context.From(["row"]), output["first/"]),
                DryadOutput.Lines(context.From(["new"]), file, Append)
            );
            Eventually.Holds(() => File.Exists(output["first/_SUCCESS"]), "the commit");
            int host = Assert.Single(ChildProcess.ChildrenOf(cluster["worker-1"].Id));
            ChildProcess.Send(host, Signal.Stop);
            Eventually.Holds(() => File.ReadAllText($"/proc/{host}/stat").Contains(") T "), "the host to stop");
            return (job, host);
        }
    }

    private static void Freeze(ChildProcess process, TimeSpan time)
    {
        process.Send(Signal.Stop);
        Thread.Sleep(time);
        process.Send(Signal.Continue);
    }
}
