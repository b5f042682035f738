using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

/// <summary>What every file system promises to the formats and commits that are built on it.</summary>
public abstract partial class OutputTests
{
    private const string Token = "0123456789abcdef";

    [Fact]
    public async Task PutIfAbsent_LetsOneOfEightRacersWin()
    {
        string path = Root + "log/0.json";
        bool[] won = await Task.WhenAll(
            Enumerable
                .Range(0, 8)
                .Select(i => Task.Factory.StartNew(() => Store.PutIfAbsent(path, [(byte)i]), TaskCreationOptions.LongRunning))
        );
        Assert.Single(won, one => one);
        Assert.Equal([(byte)Array.IndexOf(won, true)], Store.ReadAll(path).Value.Bytes);
        Assert.Equal(["log/0.json"], Files());
    }

    [Fact]
    public void ConditionalWrite_GoesAheadOnlyOverTheVersionThatWasRead()
    {
        string path = Root + "a";
        Assert.Null(Store.ReadAll(path));
        Store.PutIfAbsent(path, [1]);
        var first = new Precondition(Store.ReadAll(path).Value.Version);
        Assert.True(Store.WriteAll(path, [2], first));
        Assert.False(Store.WriteAll(path, [3], first));
        Assert.Equal([2], Store.ReadAll(path).Value.Bytes);

        Store.Delete(Root, [path, Root + "never"]);
        Assert.Null(Store.Find(path));
    }

    [Fact]
    public void ListingAndFinding_AgreeOnEveryFile_AndAFolderIsNoFile()
    {
        Array.ForEach(["d/empty", "d/e/f", "dd"], name => Store.PutIfAbsent(Root + name, name.EndsWith('y') ? [] : [1, 2]));
        InputFile[] listed = [.. Store.List(Root + "d/", _ => true).OrderBy(file => file.Length)];
        Assert.Equal([Store.Find(Root + "d/empty"), Store.Find(Root + "d/e/f")], listed);
        Assert.Null(Store.Find(Root + "d"));
        Assert.Equal((true, false), (Store.HasFolder(Root + "d/e/"), Store.HasFolder(Root + "e/")));
    }

    [Theory]
    [InlineData(0)]
    [InlineData(3)]
    public void StagedFile_ShowsOnlyOncePublished_AndNeverOnceSettled(int bytes)
    {
        using StagingArea staging = Store.OpenStaging(Root + "_staging-", Token);
        StagedFile Stage(string name)
        {
            using StagedStream stream = staging.CreateFile(Root + name);
            stream.Write(new byte[bytes]);
            return stream.Finish();
        }

        (StagedFile kept, StagedFile late) = (Stage("kept"), Stage("late"));
        Assert.Null(Store.Find(Root + "kept"));
        Assert.True(staging.Publish(kept, Root + "kept", new Precondition(null)));
        Assert.True(staging.Publish(kept, Root + "kept", new Precondition(null)));
        Assert.Equal(CommitState.Committed, Store.Settle(kept, Root + "kept"));
        Assert.Equal(CommitState.NotCommitted, Store.Settle(late, Root + "late"));
        Assert.NotNull(Record.Exception(() => staging.Publish(late, Root + "late")));

        staging.Dispose();
        Store.RemoveStaging(Root + "_staging-", Token);
        Assert.Equal(["kept"], Files());
        Assert.Equal(bytes, Store.Find(Root + "kept").Length);
    }

    [Fact]
    public void CsvAndParquet_AreJoinedIntoOneFile_AndReadByRanges()
    {
        Formats.Wide[] rows = Formats.Wide.Samples(100);
        WriteAll(new Csv.CsvSink(Root + "a.csv", new(), new(), typeof(Formats.Wide)), rows[..40], rows[40..]);
        WriteAll(new Parquet.ParquetSink(Root + "a.parquet", new(), typeof(Formats.Wide)), rows[..40], rows[40..]);
        Assert.Equal(rows, ReadAll<Formats.Wide>(new Csv.CsvSource<Formats.Wide>(Root + "a.csv", new()), 8000));
        Assert.Equal(rows, ReadAll<Formats.Wide>(new Parquet.ParquetSource<Formats.Wide>(Root + "a.parquet"), 8000));
    }

    [Fact]
    public void LinesInOddlyNamedFiles_AreCutAnywhere()
    {
        string[] lines = [.. Enumerable.Range(0, 200).Select(i => $"line {i} é")];
        WriteLines(Root + "k=a%2Fb +&é/x y.txt", WriteMode.Replace, lines);
        Assert.Equal(lines, Lines(Root + "*/*.txt", 333));
        Assert.Equal([new FolderValue("k", "a/b +&é")], FileListing.List(Root)[0].Folders());
    }

    [Fact]
    public void FileReplacedBetweenTwoRangedReads_IsAnError()
    {
        Put("a.txt", "one\ntwo\n");
        var source = new LinesSource(Root + "a.txt", null);
        using var job = new StorageJob(4);
        IReadOnlyList<Split> splits = job.List(source);
        Assert.Equal(["one"], job.Read<string>(source, [splits[0]])[0]);
        Put("a.txt", "ONE\nTWO\nTHREE\n");
        Assert.Contains("changed while", Assert.Throws<DryadException>(() => job.Read<string>(source, [splits[1]])).Message);
    }
}
