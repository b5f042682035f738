using DryadNet.Storage.Json;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

/// <summary>Parts that people move or copy by hand are neither skipped in silence nor deleted.</summary>
public abstract partial class OutputTests
{
    [Theory]
    [InlineData(true, true)]
    [InlineData(true, false)]
    [InlineData(false, true)]
    public void PartitionThatIsRenamedOrCopied_IsRefused_UntilItsPartsAreRenamedToo(bool renames, bool isMarked)
    {
        Partition(null, "a", "bb");
        CopyFiles("out/length=1/", "out/length=9/");
        Drop(renames ? "out/length=1/" : "nothing");
        Drop(isMarked ? "nothing" : "out/_SUCCESS");

        AssertStrayIsRefused("from 'length=1/part-");
        Assert.Equal(["bb"], Lines(Root + "out/length=2/"));
        CopyFiles("out/length=9/part-", "out/length=9/added-part-");
        Drop("out/length=9/part-");
        Partition(WriteMode.Append, "ccc");
        Assert.Equal(renames ? ["bb", "ccc", "a"] : ["a", "bb", "ccc", "a"], Lines(Root + "out/"));
    }

    [Fact]
    public void PartitionThatIsRestoredAfterALaterWrite_IsRefused_UntilItsPartsAreRenamed()
    {
        Partition(null, "a", "bb");
        CopyFiles("out/length=1/", "archive/");
        Drop("out/length=1/");
        Partition(WriteMode.Append, "ccc");
        CopyFiles("archive/", "out/length=1/");

        AssertStrayIsRefused("does not list it");
        CopyFiles("archive/", "out/length=1/added-");
        Drop("out/length=1/part-");
        Assert.Equal(["a", "bb", "ccc"], Lines(Root + "out/"));
    }

    [Fact]
    public void PartThatIsCopiedFromAnotherOutput_IsNotDeleted()
    {
        WriteLines(Root + "out/", WriteMode.Replace, ["a"]);
        WriteLines(Root + "other/", WriteMode.Replace, ["b"]);
        CopyFiles("other/part-", "out/part-");

        Assert.Contains("moved or copied", Assert.Throws<DryadException>(() => WriteLines(Root + "out/", WriteMode.Append, ["c"])).Message);
        Assert.Equal(2, Files().Count(file => file.StartsWith("out/part-")));
    }

    [Fact]
    public void WritingIntoAPartition_NamesTheModeThatWorks()
    {
        Partition(null, "a", "bb");

        Assert.Contains(
            "ReplacePartitions",
            Assert.Throws<DryadException>(() => WriteLines(Root + "out/length=1/", WriteMode.Replace, ["c"])).Message
        );
        Partition(WriteMode.ReplacePartitions, "c");
        Assert.Equal(["c", "bb"], Lines(Root + "out/"));
    }

    [Theory]
    [InlineData(WriteMode.Append)]
    [InlineData(WriteMode.ReplacePartitions)]
    public void AddingFoldersOfAnotherKindOfValue_IsRefused(WriteMode mode)
    {
        Add(1);
        Add<long?>(2);

        Assert.Contains("'Key' is number in the old rows and text", Assert.Throws<DryadException>(() => Add("abc")).Message);
        Assert.Equal(2, Files().Count(file => file.EndsWith(".jsonl")));

        void Add<T>(T key) =>
            WriteAll(
                new JsonLinesSink(Root + "out/", null, new() { Mode = mode, PartitionBy = ["Key"] }, typeof(Keyed<T>)),
                [new Keyed<T>(key, 0)]
            );
    }

    private void AssertStrayIsRefused(string cause)
    {
        string[] before = [.. Files()];
        Assert.Contains(cause, Assert.Throws<DryadException>(() => Lines(Root + "out/")).Message);
        Assert.All(
            [WriteMode.Append, WriteMode.ReplacePartitions, WriteMode.Replace],
            mode => Assert.Contains(cause, Assert.Throws<DryadException>(() => Partition(mode, "dddd")).Message)
        );
        Assert.Equal(before, Files());
    }

    private void CopyFiles(string fromPrefix, string toPrefix)
    {
        foreach (string file in Files().Where(file => file.StartsWith(fromPrefix)))
        {
            Put(toPrefix + file[fromPrefix.Length..], System.Text.Encoding.UTF8.GetString(Store.ReadAll(Root + file).Value.Bytes));
        }
    }

    private sealed record Keyed<T>(T Key, int Value);
}
