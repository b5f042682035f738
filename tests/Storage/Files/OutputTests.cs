using System.Text;
using DryadNet.Vertex;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

/// <summary>What outputs do on every store.</summary>
public abstract partial class OutputTests
{
    public static TheoryData<string> FileAndFolder => ["out.txt", "out/"];

    /// <summary>An empty folder.</summary>
    protected abstract string Root { get; }

    private FileSystem Store => FileSystem.For(Root);

    [Theory]
    [MemberData(nameof(FileAndFolder))]
    public void Modes_ReplaceAppendOrRefuse(string name)
    {
        WriteLines(Root + name, WriteMode.ErrorIfExists, ["a"], ["b"], ["c"]);
        Assert.Equal(["a", "b", "c"], Lines(Root + name));
        WriteLines(Root + name, WriteMode.Replace, [], ["d", null], [], ["e"]);
        WriteLines(Root + name, WriteMode.Append, ["f"], ["g"]);
        Assert.Contains(
            "already exists",
            Assert.Throws<DryadException>(() => WriteLines(Root + name, WriteMode.ErrorIfExists, ["h"])).Message
        );
        Assert.Equal(["d", "", "e", "f", "g"], Lines(Root + name));
        Assert.Equal(name.EndsWith('/') ? 8 : 1, Files().Length);
    }

    [Fact]
    public void Append_LeavesAnotherJobsOutputInASubfolderAlone()
    {
        WriteLines(Root + "out/", WriteMode.Replace, ["a"]);
        WriteLines(Root + "out/day=2/", WriteMode.Replace, ["b"]);
        WriteLines(Root + "out/", WriteMode.Append, ["c"]);
        Assert.Equal(["b"], Lines(Root + "out/day=2/"));
    }

    [Fact]
    public void Folder_HasAPartForEachPartitionInOrder_AndASuccessMark()
    {
        string[][] partitions = [.. Enumerable.Range(0, 12).Select(i => new[] { i.ToString() })];
        WriteLines(Root + "out/", WriteMode.Append, partitions);
        Assert.Equal(["out/_SUCCESS", "out/_dryad.json"], Files()[..2]);
        Assert.Equal(partitions, Files()[2..].Select(part => Lines(Root + part).ToArray()));
    }

    [Theory]
    [MemberData(nameof(FileAndFolder))]
    public void UntilTheCommit_TheOldOutputStays_AndCleanupLeavesNothing(string name)
    {
        WriteLines(Root + name, WriteMode.Replace, ["old"]);
        string[] before = Files();
        var sink = new LinesSink(Root + name, new());
        using var job = new StorageJob();
        sink.Prepare(job.Stage(sink, ["new"], ["newer"], ["newest"]), job.Attempt());
        Assert.Equal(["old"], Lines(Root));
        sink.Cleanup(job.Attempt());
        Assert.Equal(before, Files());
    }

    [Theory]
    [MemberData(nameof(FileAndFolder))]
    public void AttemptsThatLostOrBrokeOff_LeaveNoTrace(string name)
    {
        var sink = new LinesSink(Root + name, new());
        using StorageJob job = new(),
            otherWorker = new();
        List<StagedPart> first = job.Stage(sink, ["a"], ["lost"], ["c"]),
            second = otherWorker.Stage(sink, ["lost"], ["b"], ["lost"]);
        using (PartWriter<string> broken = sink.Open<string>(0, job.Attempt()))
        {
            broken.Write([new string('x', 1 << 20)]);
        }

        sink.Prepare([first[0], second[1], first[2]], job.Attempt()).Commit();
        sink.Cleanup(job.Attempt());
        Assert.Equal(["a", "b", "c"], Lines(Root));
        Assert.Equal(name.EndsWith('/') ? 5 : 1, Files().Length);
    }

    [Theory]
    [InlineData("out/", WriteMode.Replace, true)]
    [InlineData("out/", WriteMode.Replace, false)]
    [InlineData("out/", WriteMode.Append, true)]
    [InlineData("out.txt", WriteMode.Append, true)]
    [InlineData("out.txt", WriteMode.ErrorIfExists, false)]
    public void OfTwoJobsThatRace_TheLaterFails(string name, WriteMode mode, bool exists)
    {
        if (exists)
        {
            WriteLines(Root + name, WriteMode.Replace, ["old"]);
        }

        var loser = new LinesSink(Root + name, new() { Mode = mode });
        using var job = new StorageJob();
        PreparedOutput prepared = loser.Prepare(job.Stage(loser, ["loser"]), job.Attempt());
        WriteLines(Root + name, mode, ["winner"]);
        Assert.Matches("Another job wrote|already exists", Assert.Throws<DryadException>(prepared.Commit).Message);
        loser.Cleanup(job.Attempt());
        Assert.Equal(mode == WriteMode.Append ? ["old", "winner"] : ["winner"], Lines(Root));
    }

    [Theory]
    [InlineData("claimed")]
    [InlineData("unmarked")]
    [InlineData("published")]
    public void JobThatIsOvertakenInTheMiddleOfItsCommit_FailsAndLeavesTheWinnerWhole(string step)
    {
        At(step, () => WriteLines(Root + "out/", WriteMode.Replace, ["winner"]));
        Assert.Contains(
            "Another job wrote",
            Assert.Throws<DryadException>(() => WriteLines(Root + "out/", WriteMode.Replace, ["a"], ["b"])).Message
        );
        Assert.Equal(["winner"], Lines(Root + "out/"));
        Assert.Equal(3, Files().Length);
    }

    [Theory]
    [InlineData("out.txt", WriteMode.Append)]
    [InlineData("out/", WriteMode.Append)]
    [InlineData("out/", WriteMode.Replace)]
    public void CommitThatStopsAtAnyStep_AndRunsAgainElsewhere_WritesEachRowOnce(string name, WriteMode mode)
    {
        for (int stop = 1, steps = 1; steps >= stop - 1; stop++)
        {
            WriteLines(Root + name, WriteMode.Replace, ["old"]);
            var sink = new LinesSink(Root + name, new() { Mode = mode });
            using StorageJob job = new(),
                otherWorker = new();
            List<StagedPart> parts = job.Stage(sink, ["a"], ["b"]);
            steps = 0;
            CommitSteps.Observer.Value = _ => Assert.NotEqual(stop, ++steps);
            Record.Exception(() => sink.Prepare(parts, job.Attempt()).Commit());
            CommitSteps.Observer.Value = null;
            sink.Prepare(parts, otherWorker.Attempt()).Commit();
            sink.Cleanup(otherWorker.Attempt());
            Assert.Equal(mode == WriteMode.Append ? ["old", "a", "b"] : ["a", "b"], Lines(Root));
            Assert.Equal(
                !name.EndsWith('/') ? 1
                    : mode == WriteMode.Append ? 5
                    : 4,
                Files().Length
            );
        }
    }

    [Theory]
    [InlineData(WriteMode.Append)]
    [InlineData(WriteMode.Replace)]
    public void CommitThatWakesAtAnyStep_AfterItsRepeatAndTheCleanup_LeavesTheFolderAsItIs(WriteMode mode)
    {
        for (int paused = 1, steps = 1; steps >= paused - 1; paused++)
        {
            WriteLines(Root + "out/", WriteMode.Replace, ["old"]);
            var sink = new LinesSink(Root + "out/", new() { Mode = mode });
            using StorageJob givenUp = new(),
                otherWorker = new();
            List<StagedPart> parts = givenUp.Stage(sink, ["a"], ["b"]);
            PreparedOutput first = sink.Prepare(parts, givenUp.Attempt());
            string[] finished = null;
            steps = 0;
            CommitSteps.Observer.Value = step =>
            {
                if (++steps == paused)
                {
                    CommitSteps.Observer.Value = null;
                    sink.Prepare(parts, otherWorker.Attempt()).Commit();
                    sink.Cleanup(otherWorker.Attempt());
                    finished = Files();

                    // As if it had been paused just before it removed the mark.
                    Drop(step == "unmarked" ? "out/_SUCCESS" : "nothing");
                }
            };

            // Nobody hears how the woken attempt ends.
            _ = Record.Exception(first.Commit);
            CommitSteps.Observer.Value = null;
            Assert.Equal(finished ?? Files(), Files());
            Assert.Contains("out/_SUCCESS", Files());
            Assert.Equal(mode == WriteMode.Append ? ["old", "a", "b"] : ["a", "b"], Lines(Root));
            sink.Cleanup(otherWorker.Attempt());
        }
    }

    [Theory]
    [InlineData("out.txt", WriteMode.Append)]
    [InlineData("out/", WriteMode.Append)]
    [InlineData("out/", WriteMode.Replace)]
    public void RepeatedCommit_OvertakenAtAnyStepByTheFirst_Succeeds_AndWritesEachRowOnce(string name, WriteMode mode)
    {
        for (int overtaken = 1, steps = 1; steps >= overtaken - 1; overtaken++)
        {
            WriteLines(Root + name, WriteMode.Replace, ["old"]);
            var sink = new LinesSink(Root + name, new() { Mode = mode });
            using StorageJob givenUp = new(),
                otherWorker = new();
            List<StagedPart> parts = givenUp.Stage(sink, ["a"], ["b"]);
            PreparedOutput first = sink.Prepare(parts, givenUp.Attempt());
            PreparedOutput repeat = sink.Prepare(parts, otherWorker.Attempt());
            steps = 0;
            CommitSteps.Observer.Value = _ =>
            {
                if (++steps == overtaken)
                {
                    first.Commit();
                }
            };
            repeat.Commit();
            CommitSteps.Observer.Value = null;
            sink.Cleanup(otherWorker.Attempt());
            Assert.Equal(mode == WriteMode.Append ? ["old", "a", "b"] : ["a", "b"], Lines(Root));
        }
    }

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public void CommitOfAWorkerThatWasGivenUp_CannotListPartsThatTheCleanupDeleted(bool exists)
    {
        if (exists)
        {
            WriteLines(Root + "out/", WriteMode.Replace, ["old"]);
        }

        var sink = new LinesSink(Root + "out/", new());
        using StorageJob givenUp = new(),
            otherWorker = new();
        PreparedOutput prepared = sink.Prepare(givenUp.Stage(sink, ["new"]), givenUp.Attempt());
        At("published", () => sink.Cleanup(otherWorker.Attempt()));
        Assert.Throws<DryadException>(prepared.Commit);
        WriteLines(Root + "out/", WriteMode.Append, ["next"]);
        Assert.Equal(exists ? ["old", "next"] : ["next"], Lines(Root + "out/"));
    }

    [Theory]
    [InlineData("published")]
    [InlineData("swept")]
    public void CommitThatRunsAgain_WhileOrAfterAnotherJobAppends_KeepsTheRowsOfBoth(string step)
    {
        WriteLines(Root + "out/", WriteMode.Replace, ["old"]);
        var sink = new LinesSink(Root + "out/", new());
        using StorageJob job = new(),
            otherWorker = new();
        List<StagedPart> parts = job.Stage(sink, ["a"]);
        At("committed", () => throw new OperationCanceledException());
        Assert.Throws<OperationCanceledException>(sink.Prepare(parts, job.Attempt()).Commit);

        At(step, () => sink.Prepare(parts, otherWorker.Attempt()).Commit());
        WriteLines(Root + "out/", WriteMode.Append, ["b"]);
        sink.Cleanup(otherWorker.Attempt());
        Assert.Equal(["a", "b"], Lines(Root + "out/"));
        Assert.Equal(4, Files().Length);
    }

    [Theory]
    [InlineData("out.txt", true, 2)]
    [InlineData("out/", true, 6)]
    [InlineData("out/", false, 7)]
    public void ProcessKilledAtEachStepOfACommit_LeavesTheOldOutputOrTheNew_Whole(string name, bool exists, int steps)
    {
        var seen = new List<string>();
        for (int step = 1; step <= steps + 1; step++)
        {
            string uri = $"{Root}{step}/{name}";
            if (exists)
            {
                WriteLines(uri, WriteMode.Replace, ["old"]);
            }

            Assert.Equal(step <= steps, KilledCommit.Run(uri, step));
            string content = "";
            Assert.StartsWith("No file matches", Record.Exception(() => content = string.Concat(Lines(uri)))?.Message ?? "No file matches");
            seen.Add(content);

            // Other tools read every visible file once the folder is marked.
            string[] visible = [.. Files().Where(file => file.StartsWith($"{step}/{name}part-"))];
            if (Files().Contains($"{step}/{name}_SUCCESS"))
            {
                Assert.Equal(content, string.Concat(visible.SelectMany(file => Lines(Root + file))));
            }

            WriteLines(uri, WriteMode.Replace, ["next"]);
            Assert.Equal(
                name.EndsWith('/') ? 3 : 1,
                Files().Count(file => file.StartsWith($"{step}/") && (Store is LocalFileSystem || !file.Contains("dryad-")))
            );
        }

        Assert.Equal([exists ? "old" : "", "ab"], seen.Where((content, i) => i == 0 || content != seen[i - 1]));
    }

    [Fact]
    public void Table_IsWrittenAppendedToAndVerified()
    {
        WriteAll(new TableSink<(int, string)>(Root + "t", new()), [(1, "a")], [(2, "b")]);
        WriteAll(new TableSink<(int, string)>(Root + "t", new() { Mode = WriteMode.Append }), [(3, "c")]);
        Assert.Equal([(1, "a"), (2, "b"), (3, "c")], ReadAll<(int, string)>(new TableSource<(int, string)>(Root + "t")));
        Assert.Empty(TableInspector.Verify(TableInspector.Describe(Root + "t")));
    }

    [Fact]
    public void FolderThatDryadNetDidNotWrite_IsRefused()
    {
        WriteLines(Root + "out/deep/notes.txt", WriteMode.Replace, ["mine"]);
        Assert.Contains(
            "'deep/notes.txt'",
            Assert.Throws<DryadException>(() => WriteLines(Root + "out/", WriteMode.Replace, ["a"])).Message
        );
        Assert.Equal(["out/deep/notes.txt"], Files());
    }

    [Fact]
    public void Reading_SeesNoUnlistedPart_AndMissesNone()
    {
        WriteLines(Root + "out/", WriteMode.Replace, ["a"], ["b"]);
        WriteLines(Root + "out/part-00000-000000-00000-0123456789abcdef.txt", WriteMode.Replace, ["stray"]);
        Assert.All(["", "out", "out/*.txt", "**/*.txt"], uri => Assert.Equal(["a", "b"], Lines(Root + uri)));
        Store.Delete(Root, [Root + Files().Last(file => !file.Contains("0123456789abcdef"))]);
        Assert.Contains("is missing", Assert.Throws<DryadException>(() => Lines(Root + "out/")).Message);
    }

    [Fact]
    public void ReplacePartitions_ReplacesOnlyTheFoldersWritten()
    {
        Write(WriteMode.Replace, ["a", "bb"], ["c", "ddd"]);
        Write(WriteMode.Append, ["e"]);
        Assert.Equal(["a", "c", "e"], Lines(Root + "out/length=1/"));
        Write(WriteMode.ReplacePartitions, ["f"], ["gggg"]);
        Assert.Equal(["f", "bb", "ddd", "gggg"], Lines(Root + "out/"));
        Assert.Equal(6, Files().Length);
        Assert.Contains(
            "partitioned by [length]",
            Assert.Throws<DryadException>(() => WriteLines(Root + "out/", WriteMode.Append, ["h"])).Message
        );
        Write(
            WriteMode.Replace,
            [
                [],
            ]
        );
        Assert.Empty(Lines(Root + "out/"));

        void Write(WriteMode mode, params string[][] partitions) =>
            WriteAll(new LinesSink(Root + "out/", new() { Mode = mode, PartitionBy = ["length"] }), partitions);
    }

    [Theory]
    [InlineData("out.csv", true, "header\na\nb\nc\nd\n")]
    [InlineData("out.csv.gz", true, "header\na\nb\nc\nd\n")]
    [InlineData("out/", true, "header\nheader\na\nheader\nb\nheader\nc\nheader\nd\n")]
    [InlineData("out.csv", false, "[[[header\n][a\n][b\n]][c\n][d\n]]\n")]
    public void Parts_JoinAfterOneHeader_OrByTheFormatsMerge(string name, bool concatenates, string expected)
    {
        WriteAll<string>(new HeadedSink(Root + name, WriteMode.Replace, concatenates), [], ["a"], ["b"]);
        WriteAll<string>(new HeadedSink(Root + name, WriteMode.Append, concatenates), ["c"], ["d"]);
        Assert.Equal(expected, string.Concat(Lines(Root + name).Select(line => line + "\n")));
    }

    [Fact]
    public void OneUriTwiceInAJob_IsRefused()
    {
        LinesSink one = new(Root + "out.txt", new()),
            other = new(Root + "out.txt", new());
        using var job = new StorageJob();
        one.Prepare(job.Stage(one, ["a"]), job.Attempt());
        Assert.Contains("twice", Assert.Throws<DryadException>(() => other.Prepare(job.Stage(other, ["b"]), job.Attempt())).Message);
    }

    protected string[] Files() => [.. Store.List(Root, _ => true).Select(file => file.Uri[Root.Length..]).Order(StringComparer.Ordinal)];

    /// <summary>Acts once, when a commit next reaches the step.</summary>
    private static void At(string step, Action act) =>
        CommitSteps.Observer.Value = reached =>
        {
            if (reached == step)
            {
                CommitSteps.Observer.Value = null;
                act();
            }
        };

    private sealed record HeadedSink : FileSink
    {
        public HeadedSink(string uri, WriteMode mode, bool concatenates)
            : base(uri, new WriteOptions { Mode = mode }, typeof(string)) => Concatenates = concatenates;

        public override string Extension => ".csv";

        public override bool Concatenates { get; }

        protected override string OperatorName => "WriteHeaded";

        public override byte[] Header() => Encoding.UTF8.GetBytes("header\n");

        public override FormatWriter<T> OpenFormat<T>(Stream stream, VertexContext context) =>
            new LinesSink(Uri, new()).OpenFormat<T>(stream, context);

        public override void Merge(IReadOnlyList<InputFile> parts, Stream output, VertexContext context)
        {
            output.Write("["u8);
            foreach (InputFile part in parts)
            {
                using Stream bytes = part.OpenRead();
                bool isMerged = bytes.ReadByte() == '[';
                bytes.Position = 0;
                output.Write(isMerged ? [] : "["u8);
                bytes.CopyTo(output);
                output.Write(isMerged ? [] : "]"u8);
            }

            output.Write("]"u8);
        }
    }
}
