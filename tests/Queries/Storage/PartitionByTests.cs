namespace DryadNet.Tests.Storage;

public sealed class PartitionByTests : IDisposable
{
    private static readonly WriteOptions ByKey = new() { PartitionBy = ["Key"] };

    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData(1_000, 0, 1_000, 1_020, false)]
    [InlineData(500, 9, 500, 560, true)]
    [InlineData(3, 0, 3 * 8, 3 * 8, false)]
    public void RowsOfAValue_ShareAFile_UnlessEachPartitionHasManyOfThem(int values, int skewedTenths, int least, int most, bool spills)
    {
        // Each partition of the sort may begin in the middle of a value, and so add a file.
        using DryadContext context = Contexts.Create(spills ? Contexts.Tight with { PartitionBytes = 64 << 10 } : new());
        context.Range(0, 40_000, 8).Select(n => new Row(n, KeyOf(n, values, skewedTenths))).WriteCsv(_folder["out/"], write: ByKey);

        Assert.InRange(_folder.Files().Count(file => file.EndsWith(".csv")), least, most);
        Assert.Equal(
            Enumerable
                .Range(0, 40_000)
                .Select(n => new Row(n, KeyOf(n, values, skewedTenths)))
                .OrderBy(row => $"{row.Key}/", StringComparer.Ordinal),
            context.ReadCsv<Row>(_folder["out/"])
        );
    }

    [Fact]
    public void LargeRows_NeedNoShuffle_ThoughTheyAreFew()
    {
        using DryadContext context = Contexts.Create(new());
        context.Range(0, 8, 2).Select(n => new Blob(n % 2, new byte[1 << 20])).WriteParquet(_folder["out/"], ByKey);

        Assert.Equal(4, _folder.Files().Count(file => file.EndsWith(".parquet")));
        Assert.Equal(8 << 20, context.ReadParquet<Blob>(_folder["out/"]).Sum(blob => blob.Bytes.Length));
    }

    [Fact]
    public void Groups_AreNotSortedBackIntoTheirOrder_ButSortedRowsKeepTheirs()
    {
        using DryadContext context = Contexts.Create(new());
        IQueryable<Row> groups = context.Range(0, 4_000, 8).GroupBy(n => n % 1_000).Select(g => new Row(g.Sum(), g.Key % 10));
        Assert.Equal(
            groups.AsUnordered().WriteCsv(_folder["any/"], write: ByKey).Stages.Count,
            groups.WriteCsv(_folder["groups/"], write: ByKey).Stages.Count
        );

        groups.OrderByDescending(row => row.Id).WriteCsv(_folder["sorted/"], write: ByKey);
        Assert.Equal(groups.ToList().OrderBy(row => row.Key).ThenByDescending(row => row.Id), context.ReadCsv<Row>(_folder["sorted/"]));
    }

    [Fact]
    public void Table_IsGatheredToo_AndAnEmptyQueryMakesAnEmptyOne()
    {
        using DryadContext context = Contexts.Create(new());
        foreach (int count in (int[])[0, 4_000])
        {
            IQueryable<Row> table = context.Range(0, count, 8).Select(n => new Row(n, n % 50)).ToDryadTable(_folder["t"], ByKey);
            Assert.InRange(_folder.Files().Count(file => file.Contains("part-")), count / 80, count / 70);
            Assert.Equal(Enumerable.Range(0, count).Select(n => new Row(n, n % 50)), table.ToList().OrderBy(row => row.Id));
        }
    }

    [Fact]
    public void ValueThatNoFolderCanBeNamedAfter_IsRefused()
    {
        using DryadContext context = Contexts.Create(new());
        IQueryable<Named> rows = context.From([new Named(1, "\uD800")]);
        Assert.Contains("surrogate", Assert.ThrowsAny<DryadException>(() => rows.WriteCsv(_folder["out/"], write: ByKey)).Message);
        Assert.Empty(_folder.Files());
    }

    private static long KeyOf(long n, int values, int skewedTenths) =>
        n % 10 < skewedTenths ? 0 : (skewedTenths == 0 ? n : n / 10) % values;

    public sealed record Row(long Id, long Key);

    public sealed record Blob(long Key, byte[] Bytes);

    public sealed record Named(int Id, string Key);
}
