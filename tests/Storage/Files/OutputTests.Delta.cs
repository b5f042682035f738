using DryadNet.Storage.Delta;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

// Commits to Delta tables, on every store.
public abstract partial class OutputTests
{
    private string DeltaUri => Root + "table.delta/";

    /// <summary>Version 10 also gets a checkpoint, which is one more step.</summary>
    [Theory]
    [InlineData(0, 5)]
    [InlineData(10, 6)]
    public void Delta_ProcessKilledAtEachStepOfACommit_LeavesTheOldVersionOrTheNew(int versions, int steps)
    {
        var seen = new List<string>();
        for (int step = 1; step <= steps; step++)
        {
            string uri = $"{Root}{step}.delta";
            for (int version = 0; version < versions; version++)
            {
                if (version == 0)
                {
                    WriteAll<string>(DeltaSinkOf<string>(WriteMode.Append, uri), ["old"]);
                }
                else
                {
                    Store.PutIfAbsent(DeltaLog.PathOf(uri + "/", version), """{"commitInfo":{}}"""u8.ToArray());
                }
            }

            Assert.True(KilledCommit.Run(uri, step));
            seen.Add(DeltaTable.TryOpen(uri + "/") is null ? "" : string.Concat(DeltaRows<string>(uri + "/")));
            WriteAll<string>(DeltaSinkOf<string>(WriteMode.Append, uri), ["next"]);
            Assert.Equal(seen[^1] + "next", string.Concat(DeltaRows<string>(uri + "/")));
        }

        Assert.Equal([.. Enumerable.Repeat(versions > 0 ? "old" : "", 4), .. Enumerable.Repeat("ab", steps - 4)], seen);
    }

    [Fact]
    public async Task Delta_EightRacingAppends_AllLand()
    {
        DataSink[] sinks = [.. Enumerable.Range(0, 8).Select(_ => DeltaSinkOf<int>(WriteMode.Append))];
        await Task.WhenAll(
            sinks.Select((sink, i) => Task.Factory.StartNew(() => WriteAll<int>(sink, [i]), TaskCreationOptions.LongRunning))
        );
        Assert.Equal(Enumerable.Range(0, 8), DeltaRows<int>().Order());
        Assert.Equal(7, DeltaTable.Open(DeltaUri).Version);
        Assert.Equal(8 + 8, Files().Length);
    }

    [Fact]
    public void Delta_CommitThatIsOvertaken_IsRetriedUnlessTheOtherTouchedItsRows()
    {
        DataSink Day(int day) =>
            DeltaWrite
                .Open(
                    DeltaUri,
                    new()
                    {
                        PartitionBy = ["Day"],
                        Partition = new Dictionary<string, object> { ["Day"] = day },
                    }
                )
                .Sink(typeof(Daily));
        WriteAll<Daily>(Day(1), [new Daily(1, "old")]);
        (DataSink first, DataSink other, DataSink second, DataSink all) = (Day(1), Day(2), Day(1), DeltaSinkOf<Daily>(WriteMode.Replace));
        WriteAll<Daily>(first, [new Daily(1, "first")]);
        WriteAll<Daily>(other, [new Daily(2, "other")]);
        Assert.All(
            [second, all],
            late => Assert.Contains("conflict", Assert.Throws<DryadException>(() => WriteAll<Daily>(late, [new Daily(1, "late")])).Message)
        );
        Assert.Equal([new(1, "first"), new(2, "other")], DeltaRows<Daily>());
        Assert.Equal(3 + 3, Files().Length);
    }

    [Fact]
    public void Delta_OfTwoUpserts_TheSecondIsRetriedIfTheirKeysAreApart_AndOtherwiseFailsCleanly()
    {
        WriteAll<Daily>(DeltaSinkOf<Daily>(WriteMode.Append), [new(1, "old"), new(2, "old")], [new(11, "old")]);
        DeltaTable table = DeltaTable.Open(DeltaUri);
        string[] files = [.. LogReplay.Files(table).Select(file => table.PathOf(file.Path)).Order()];
        void Upsert(int key, string file, long row) =>
            WriteAll<UpsertStep<Daily>>(
                (new DeltaWrite(DeltaUri, table, new() { Mode = WriteMode.Append }) { Keys = ["Day"] }).Sink(typeof(UpsertStep<Daily>)),
                file is null ? [] : [new(file, row, null, false)],
                [new(null, 0, new(key, "new"), true)]
            );

        Upsert(1, files[0], 0);
        Upsert(11, files[1], 0);
        Upsert(20, null, 0);
        Assert.Contains("changed rows that this job replaces", Assert.Throws<DryadException>(() => Upsert(2, files[0], 1)).Message);
        Assert.Contains("may have the keys", Assert.Throws<DryadException>(() => Upsert(20, null, 0)).Message);
        Assert.Equal([new(1, "new"), new(2, "old"), new(11, "new"), new(20, "new")], DeltaRows<Daily>().OrderBy(row => row.Day));
    }

    [Fact]
    public void Delta_CommitThatRunsAgain_AddsItsRowsOnce_AndIsSettledAsCommitted()
    {
        DataSink sink = DeltaSinkOf<int>(WriteMode.Append);
        using StorageJob job = new(),
            again = new();
        List<StagedPart> parts = job.Stage<int>(sink, [1]);
        sink.Prepare(parts, job.Attempt()).Commit();
        WriteAll<int>(DeltaSinkOf<int>(WriteMode.Append), [2]);
        sink.Prepare(parts, again.Attempt()).Commit();
        Assert.Equal(CommitState.Committed, OutputCommit.Conclude([sink], again.Attempt()).Commits[0]);
        Assert.Equal([1, 2], DeltaRows<int>());
    }

    [Fact]
    public void Delta_CommitOfAWorkerThatWasGivenUp_CannotLandLater()
    {
        WriteAll<int>(DeltaSinkOf<int>(WriteMode.Append), [1]);
        DataSink sink = DeltaSinkOf<int>(WriteMode.Append);
        using StorageJob job = new(),
            settler = new();
        PreparedOutput prepared = sink.Prepare(job.Stage<int>(sink, [2]), job.Attempt());
        CommitState? settled = null;
        CommitSteps.Observer.Value = step =>
            settled ??= step == "staged" ? OutputCommit.Conclude([sink], settler.Attempt()).Commits[0] : null;
        Assert.ThrowsAny<DryadException>(prepared.Commit);
        Assert.Equal(CommitState.NotCommitted, settled);
        Assert.Equal([1], DeltaRows<int>());
        Assert.Single(Files(), file => file.EndsWith(".parquet"));
    }

    private DataSink DeltaSinkOf<T>(WriteMode mode, string uri = null) =>
        DeltaWrite.Open(uri ?? DeltaUri, new() { Mode = mode }).Sink(typeof(T));

    private List<T> DeltaRows<T>(string uri = null) => ReadAll<T>(new DeltaSource<T>(DeltaTable.Open(uri ?? DeltaUri)));

    public sealed record Daily(int Day, string Text);
}
