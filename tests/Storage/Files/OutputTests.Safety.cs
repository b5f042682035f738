using System.Text;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

/// <summary>What happens, on every store, when people and other tools change a folder between jobs, or a commit breaks off.</summary>
public abstract partial class OutputTests
{
    [Theory]
    [InlineData("out/")]
    [InlineData("out.gz/")]
    public void PartThatIsCutEmptiedOrFlipped_IsRefusedByName(string name)
    {
        WriteLines(Root + name, WriteMode.Replace, ["a", "b"], ["c"]);
        string part = Root + Files()[2];
        byte[] good = Store.ReadAll(part).Value.Bytes;
        foreach (byte[] bad in (byte[][])[good[..^2], [], [.. good, .. good], [(byte)(good[0] ^ 2), .. good[1..]]])
        {
            Store.WriteAll(part, bad);
            Assert.All(
                [Root + name, Root + "**/part-*", part],
                uri => Assert.StartsWith($"The part '{part}' has been damaged", Assert.Throws<DryadException>(() => Lines(uri)).Message)
            );
        }

        Store.WriteAll(part, good);
        Assert.Equal(["a", "b", "c"], Lines(Root + name));
    }

    [Fact]
    public void PartThatIsReadInSplits_IsCheckedInEveryBlock_AndReadAsItIsWithoutItsManifest()
    {
        string[] lines = [.. Enumerable.Range(0, 100_000).Select(i => $"{i:D7}")];
        WriteLines(Root + "out/", WriteMode.Replace, lines);
        Assert.All((long?[])[null, 100_001, 1 << 18], bytes => Assert.Equal(lines, Lines(Root + "out/", bytes)));
        string part = Root + Files()[2];
        foreach (int at in (int[])[0, (1 << 18) - 2, 1 << 18, 600_001, 799_998])
        {
            byte[] bytes = Encoding.UTF8.GetBytes(string.Join('\n', lines) + "\n");
            bytes[at] ^= 1;
            Store.WriteAll(part, bytes);
            Assert.Contains("delete its _dryad.json", Assert.Throws<DryadException>(() => Lines(Root + "out/", 100_001)).Message);
        }

        Store.Delete(Root, [Root + "out/_dryad.json"]);
        Assert.Equal([.. lines[..^1], "0099998"], Lines(Root + "out/"));
    }

    [Theory]
    [InlineData("length=1/data_0.txt")]
    [InlineData("length=7/000000_0")]
    [InlineData("more/EXTRA.LOG")]
    public void DataFileOfAnotherTool_IsRead_AndNotLeftBehindByReplace(string name)
    {
        Partition(null, "a", "bb");
        Put("out/" + name, "x\n");
        Put("out/README.md", "notes\n");
        Put("out/_tmp/data_1.txt", "hidden\n");
        Partition(WriteMode.Append, "c");
        Partition(WriteMode.ReplacePartitions, "dd");
        Assert.Equal(["a", "c", "dd", "x"], Lines(Root + "out/").Order());
        Assert.Equal(["notes"], Lines(Root + "out/*.md"));
        Assert.Contains($"'{name}'", Assert.Throws<DryadException>(() => Partition(WriteMode.Replace, "e")).Message);

        Store.Delete(Root, [Root + "out/" + name]);
        Partition(WriteMode.Replace, "e");
        Assert.Equal(["e"], Lines(Root + "out/"));
        Assert.Contains("out/README.md", Files());
    }

    [Fact]
    public void ReplacePartitions_DoesNotLeaveOtherFilesInAPartitionThatItReplaces()
    {
        Partition(null, "a");
        Put("out/length=1/data_0.txt", "x\n");
        WriteLines(Root + "out/length=2/", WriteMode.Replace, ["yy"]);
        Assert.Contains("'length=1/data_0.txt'", Assert.Throws<DryadException>(() => Partition(WriteMode.ReplacePartitions, "b")).Message);
        Assert.Contains("'length=2/part-", Assert.Throws<DryadException>(() => Partition(WriteMode.ReplacePartitions, "cc")).Message);
        Assert.Equal(["x", "a", "yy"], Lines(Root + "out/"));
    }

    [Fact]
    public void UnsetMode_DeletesNoPartitionThatTheJobDoesNotWrite()
    {
        Partition(null, "a", "bb");
        Partition(null, "c", "dd", "eee");
        Assert.All(
            (Action[])[() => Partition(null, "f"), () => Partition(null), () => WriteAll(new LinesSink(Root + "out/", new()), ["g"])],
            write => Assert.Matches("'length=./'.*ReplacePartitions.*Append.*Replace ", Assert.Throws<DryadException>(write).Message)
        );
        Assert.Equal(["c", "dd", "eee"], Lines(Root + "out/"));
        Partition(WriteMode.Replace, "f");
        Assert.Equal(["f"], Lines(Root + "out/"));
    }

    [Fact]
    public void PartitionFolderThatIsGoneWhole_IsDropped_AndMayBeWrittenAgain()
    {
        Partition(null, "a", "bb", "ccc");
        Partition(WriteMode.Append, "dd");
        Drop("out/length=1/");
        Assert.Equal(["bb", "dd", "ccc"], Lines(Root + "out/"));
        Assert.StartsWith("No file matches", Assert.Throws<DryadException>(() => Lines(Root + "out/length=1/")).Message);

        At("published", () => Assert.Equal(["bb", "dd", "ccc"], Lines(Root + "out/")));
        Partition(WriteMode.Append, "e");
        Assert.Equal(["e", "bb", "dd", "ccc"], Lines(Root + "out/"));

        Drop("out/length=2/part-00000");
        Assert.Matches("is missing.*deleting that folder whole", Assert.Throws<DryadException>(() => Lines(Root + "out/")).Message);
        Drop("out/length=2/");
        Assert.Equal(["e", "ccc"], Lines(Root + "out/"));
        Drop("out/length=");
        Assert.Empty(Lines(Root + "out/"));
        Partition(null, "ffff");
        Assert.Equal(["ffff"], Lines(Root + "out/"));
    }

    [Theory]
    [InlineData("Delta Lake", "_delta_log/00000000000000000000.json")]
    [InlineData("Hudi", ".hoodie/hoodie.properties")]
    [InlineData("Iceberg", "metadata/00001-ab.metadata.json")]
    public void TableOfAnotherFormat_AndGlobsIntoIt_AreRefusedByName(string format, string log)
    {
        Put("lake/t/" + log, "log\n");
        Put("lake/t/data/day=1/a.txt", "deleted\n");
        Put("lake/plain/metadata/b.txt", "b\n");
        Assert.All(
            ["lake", "lake/t", "lake/t/data/", "lake/t/data/day=1", "lake/t/data/*/*.txt", "lake/*/data/**/*.txt", "**/a.txt"],
            uri =>
                Assert.Contains($"'{Root}lake/t/' is a table of {format}", Assert.Throws<DryadException>(() => Lines(Root + uri)).Message)
        );
        Assert.Equal(["deleted"], Lines(Root + "lake/t/data/day=1/a.txt"));
        Assert.Equal(["log"], Lines(Root + "lake/t/" + Uris.Parent(log) + "*"));
        Assert.Equal(["b"], Lines(Root + "lake/**/b.txt"));
        Assert.Single(ReadAll<DryadFile>(new FilesSource(Root + "lake/t/data/")));

        Partition(null, "a");
        Put("out/" + log, "log\n");
        Assert.Contains(format, Assert.Throws<DryadException>(() => Partition(WriteMode.Append, "b")).Message);
    }

    [Theory]
    [InlineData("a?.txt")]
    [InlineData("a[12].txt")]
    [InlineData("{a1,a2}*.txt")]
    public void GlobWithAWildcardOfOtherTools_SaysWhichThereAre(string glob)
    {
        Put("a1.txt", "a\n");
        Assert.Contains("The only wildcards are * ", Assert.Throws<DryadException>(() => Lines(Root + glob)).Message);
    }

    [Theory]
    [InlineData("out.txt", true)]
    [InlineData("out/", true)]
    [InlineData("out/", false)]
    public void Settling_AtAnyStepOfACommitThatGoesOn_SaysWhatTheOutputWillHold(string name, bool exists)
    {
        var states = new HashSet<CommitState>();
        for (int stop = 0, reached = 0; reached >= stop - 1; stop++)
        {
            string uri = $"{Root}{stop}/{name}";
            if (exists)
            {
                WriteLines(uri, WriteMode.Replace, ["old"]);
            }

            var sink = new LinesSink(uri, new() { Mode = WriteMode.Append });
            using StorageJob givenUp = new(),
                otherWorker = new();
            List<StagedPart> parts = givenUp.Stage(sink, ["a"], ["b"]);
            CommitState? state = stop == 0 ? sink.Settle(otherWorker.Attempt()) : null;
            reached = 0;
            CommitSteps.Observer.Value = _ => state = ++reached == stop ? sink.Settle(otherWorker.Attempt()) : state;
            _ = Record.Exception(() => sink.Prepare(parts, givenUp.Attempt()).Commit());
            CommitSteps.Observer.Value = null;
            Assert.Equal(state ??= CommitState.Committed, sink.Settle(otherWorker.Attempt()));
            states.Add(state.Value);
            sink.Cleanup(otherWorker.Attempt());
            WriteLines(uri, WriteMode.Append, ["next"]);
            Assert.Equal((exists ? "old" : "") + (state == CommitState.Committed ? "ab" : "") + "next", string.Concat(Lines(uri)));
        }

        Assert.Equal([CommitState.NotCommitted, CommitState.Committed], states.Order());
    }

    [Fact]
    public void FailureToRemoveOldParts_LeavesNoSuccessMark_AndSaysThatItCommitted()
    {
        WriteLines(Root + "out/", WriteMode.Replace, ["old"]);
        var sink = new LinesSink(Root + "out/", new());
        using var job = new StorageJob();
        PreparedOutput prepared = sink.Prepare(job.Stage(sink, ["new"]), job.Attempt());
        CommitSteps.Observer.Value = step => _ = step is "committed" or "sweeping" ? throw new IOException("Busy") : 0;
        prepared.Commit();
        Assert.Equal(CommitState.Committed, sink.Settle(job.Attempt()));
        Assert.Contains("was committed, but", Assert.Throws<DryadException>(() => sink.Cleanup(job.Attempt())).Message);
        CommitSteps.Observer.Value = null;
        Assert.DoesNotContain("out/_SUCCESS", Files());
        Assert.Equal(["new"], Lines(Root + "out/"));

        // A later job that breaks off does not mark the folder either, and one that commits does.
        At("published", () => throw new IOException("Full"));
        Assert.Throws<DryadException>(() => WriteLines(Root + "out/", WriteMode.Append, ["lost"]));
        Assert.DoesNotContain("out/_SUCCESS", Files());
        WriteLines(Root + "out/", WriteMode.Append, ["more"]);
        Assert.Equal(["out/_SUCCESS", "out/_dryad.json"], Files()[..^2]);
    }

    private void Partition(WriteMode? mode, params string[] lines)
    {
        var write = new WriteOptions { PartitionBy = ["length"] };
        WriteAll(new LinesSink(Root + "out/", mode is { } set ? write with { Mode = set } : write), lines);
    }

    private void Put(string name, string text) => WriteLines(Root + name, WriteMode.Replace, [text.TrimEnd('\n')]);

    private void Drop(string prefix) => Store.Delete(Root, [.. Files().Where(file => file.StartsWith(prefix)).Select(file => Root + file)]);
}
