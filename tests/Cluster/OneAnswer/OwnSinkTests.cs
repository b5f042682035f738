namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class OwnSinkTests(Everywhere everywhere)
{
    [Fact]
    public void Commit_GetsOnePartForEachPartition_InOrder_AlsoTheEmptyOnes() =>
        everywhere.Each(context =>
        {
            var sink = new Recording(everywhere.Cluster.NewGate());
            context.Range(0, 8, 4).Where(n => n / 2 != 1).Select(n => $"{n}").WriteTo(sink);
            Assert.Equal(["0:0,1", "1:", "2:4,5", "3:6,7"], sink.Committed);
            Assert.Equal((1, 0), sink.CommitsAndAborts);
        });

    [Fact]
    public void Parts_HoldTheRowsInLinqsOrder_AfterAGrouping() =>
        everywhere.Each(context =>
        {
            var sink = new Recording(everywhere.Cluster.NewGate());
            context.Range(0, 20_000, 4).GroupBy(n => n * 7919 % 5000).Select(g => $"{g.Key}").WriteTo(sink);
            Assert.Equal(
                Gate.Numbers(5000).Select(n => $"{n * 7919 % 5000}"),
                sink.Committed.SelectMany(part => part.Split(':')[1].Split(',', StringSplitOptions.RemoveEmptyEntries))
            );
        });

    [Fact]
    public void UntypedRows_ReachTheSinkAsTheyAre() =>
        everywhere.Each(context =>
        {
            using var folder = new TempFolder();
            var sink = new Recording(everywhere.Cluster.NewGate());
            IQueryable<DryadRow> rows = context.ReadCsv<DryadRow>(folder.Write("a.csv", "id,name\n1,a\n"));
            rows.WriteTo(sink);
            Assert.Equal([$"0:{rows.Single()}"], sink.Committed);
        });

    [Fact]
    public void StageThatFailsOnce_RunsAgain_AndCountsOnce()
    {
        var sink = new Recording(everywhere.Cluster.NewGate(), FailsIn: "first stage");
        Assert.Equal(1, everywhere.OnCluster.From(["a"]).WriteTo(sink).FailedAttempts);
        Assert.Equal(["0:a"], sink.Committed);
        Assert.Equal((1, 0), sink.CommitsAndAborts);
    }

    [Theory]
    [InlineData("query", 0)]
    [InlineData("stage", 0)]
    [InlineData("commit", 1)]
    public void JobThatFails_CallsAbortOnce(string failsIn, int commits) =>
        everywhere.Each(context =>
        {
            var sink = new Recording(everywhere.Cluster.NewGate(), failsIn);
            IQueryable<string> rows = context.Range(0, 4, 2).Select(n => sink.FailIn("query"));
            Assert.Equal(failsIn, Assert.ThrowsAny<Exception>(() => rows.WriteTo(sink)).GetBaseException().Message);
            Assert.Equal((commits, 1), sink.CommitsAndAborts);
        });

    [Fact]
    public void Cancelling_FiresTheTokenOfStage_AndCallsAbort() =>
        everywhere.Each(context =>
        {
            var sink = new Recording(everywhere.Cluster.NewGate(), "waits");
            using var cancellation = new CancellationTokenSource();
            Task<JobStatus> job = Eventually.Start(() => context.From(["a"]).WriteTo(sink, cancellation.Token));
            sink.Gate.WaitForHeld(1);
            cancellation.Cancel();
            Assert.ThrowsAny<OperationCanceledException>(() => job.Outcome());
            Assert.Equal((0, 1), sink.CommitsAndAborts);
        });

    [Fact]
    public void SinkThatSharesAJob_CommitsWithTheOthers_OrNotAtAll() =>
        everywhere.Each(context =>
        {
            using var folder = new TempFolder();
            IQueryable<string> rows = context.From(["a", "b"], 1);
            var once = new WriteOptions { Mode = WriteMode.ErrorIfExists };
            JobStatus Run(Recording sink) =>
                context.Submit(DryadOutput.To(rows, sink), DryadOutput.Lines(rows, folder["out.txt"], once)).Wait();

            (Recording first, Recording second) = (new(everywhere.Cluster.NewGate()), new(everywhere.Cluster.NewGate()));
            Run(first);
            Assert.Equal(["0:a,b"], first.Committed);
            Assert.Equal(["a", "b"], File.ReadAllLines(folder["out.txt"]));
            Assert.Contains("already exists", Assert.ThrowsAny<DryadException>(() => Run(second)).Message);
            Assert.Equal((0, 1), second.CommitsAndAborts);
        });

    // It takes objects, so that it also shows a sink of a base type at work.
    private sealed record Recording(Gate Gate, string FailsIn = null) : IDryadSink<object, string>
    {
        public string[] Committed => File.ReadAllLines(Path.Combine(Gate.Folder, "parts"));

        public (int, int) CommitsAndAborts => (Gate.Marks("commit").Length, Gate.Marks("abort").Length);

        public string Stage(IEnumerable<object> partition, int index, CancellationToken cancellationToken)
        {
            if (FailsIn == "waits")
            {
                Gate.Mark(Gate.Held, cancellationToken).WaitHandle.WaitOne();
                cancellationToken.ThrowIfCancellationRequested();
            }

            FailIn(Gate.Mark("stage", Gate).Marks("stage").Length == 1 && FailsIn == "first stage" ? FailsIn : "stage");
            return $"{index}:{string.Join(',', partition)}";
        }

        public void Commit(IReadOnlyList<string> parts)
        {
            FailIn(Gate.Mark("commit", "commit"));
            File.WriteAllLines(Path.Combine(Gate.Folder, "parts"), parts);
        }

        public void Abort() => Gate.Mark("abort", 0);

        public string FailIn(string step) => step == FailsIn ? throw new IOException(step) : step;
    }
}
