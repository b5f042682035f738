namespace DryadNet.Cluster.Tests;

/// <summary>Which errors are tried again, and offered for replay.</summary>
[Collection(nameof(Everywhere))]
public sealed class RetryTests(Everywhere everywhere) : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void ErrorThatCannotGoAway_TakesOneAttempt_AndIsNotOfferedForReplay(bool onCluster)
    {
        using DryadContext local = DryadContext.Local();
        DryadContext context = onCluster ? everywhere.OnCluster : local;
        string badCell = _folder.Write("cell.csv", "Id,Name\n1,a\nx,b\n");
        Func<object>[] jobs =
        [
            () => _ = context.ReadCsv<Row>(badCell).Sum(row => row.Id),
            () => _ = context.ReadCsv<Row>(badCell).Take(5).ToList(),
            () => _ = context.ReadCsv<Row>(_folder.Write("header.csv", "Number,Name\n1,a\n")).Sum(row => row.Id),
            () => _ = context.ReadJsonLines<Row>(_folder.Write("cut.jsonl", "{\"Id\":")).Sum(row => row.Id),
            () => _ = context.ReadParquet<Row>(_folder.Write("text.parquet", "This is not a Parquet file.")).Sum(row => row.Id),
            () => context.From(["a"]).WriteLines(badCell, new() { Mode = WriteMode.ErrorIfExists }),
            () => _ = context.From([2, 1], 1).AssumeOrderedBy(n => n).ToList(),
        ];

        Assert.All(jobs, job => AssertFails(job, "1 attempt", isOffered: false));
    }

    [Fact]
    public void MissingFile_TakesOneAttempt_AndOnAClusterASecondWorkersLook()
    {
        using DryadContext local = DryadContext.Local();

        AssertFails(() => _ = local.ReadLines(_folder["absent.txt"]).Count(), "1 attempt", isOffered: false);
        AssertFails(() => _ = everywhere.OnCluster.ReadLines(_folder["absent.txt"]).Count(), "2 attempts", isOffered: false);
    }

    [Fact]
    public void UsersOwnException_IsRetriedAndOffered_EvenIfItIsAMissingFile()
    {
        using DryadContext local = DryadContext.Local();
        string absent = _folder["absent.txt"];

        AssertFails(() => _ = local.From([absent]).Select(path => File.ReadAllText(path)).ToList(), "4 attempts", isOffered: true);
        AssertFails(() => _ = local.From(["x"]).Sum(text => int.Parse(text)), "4 attempts", isOffered: true);
        AssertFails(() => _ = everywhere.OnCluster.From(["x"]).Sum(text => int.Parse(text)), "2 attempts", isOffered: true);
    }

    [Fact]
    public void ErrorOfTheDisk_IsRetried()
    {
        string scratch = _folder.Write("a-file", "");
        using DryadContext local = DryadContext.Local(new() { MemoryBytes = 256 << 10, ScratchDirectory = scratch });

        var error = Assert.Throws<DryadJobException>(() => local.Range(0, 200_000).Materialize());

        Assert.Contains("4 attempts", error.Message);
    }

    private static void AssertFails(Func<object> job, string attempts, bool isOffered)
    {
        string message = Assert.Throws<DryadJobException>(job).Message;
        Assert.True(message.Contains($", {attempts}") && message.Contains("replay") == isOffered, message);
    }

    private sealed record Row(int Id, string Name);
}
