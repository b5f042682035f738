using System.Globalization;
using System.Linq.Expressions;
using DryadNet.Vertex;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

public sealed class TableTests : IDisposable
{
    private static readonly TableLayout ById = new(
        2,
        [new LayoutKey("Id", "int")],
        [new LayoutKey("Id", "int"), new LayoutKey("City", "ordinal", true)]
    );
    private static readonly Sale[] Sales =
    [
        new(1, "Oslo", 1.50m, new DateOnly(2025, 1, 31), [new Tag("a", 1)]),
        new(2, "a/b", 0m, new DateOnly(2025, 2, 1), []),
        new(3, null, -7m, null, null),
        new(4, "Oslo", 2m, new DateOnly(2025, 2, 1), [null, new Tag("é", 0.5)]),
    ];

    private readonly TempFolder _folder = new();

    private TableSource<Sale> Source => new(_folder.Path);

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void TableOfFormatVersion1_StillOpens()
    {
        string fixture = Path.Combine(TestEnvironment.RepositoryRoot, "tests", "Storage", "Fixtures", "table-v1");
        Assert.Equivalent(Sales, ReadAll<Sale>(new TableSource<Sale>(fixture)), strict: true);
        TableDescription table = TableInspector.Describe(fixture);
        Assert.Equal(("Sale", 4, 2), (table.ElementType, table.Rows, table.Partitions));
        Assert.Equal(
            ["Id Int32", "City String", "Price Decimal", "Day DateOnly?", "Tags Tag[]"],
            table.Members.Select(m => $"{m.Name} {m.Type}")
        );
        Assert.Equal(ById.Order, table.Order);
        Assert.Empty(TableInspector.Verify(table));
    }

    [Fact]
    public void AnyFlippedBitOrCut_IsFoundByVerify_AndNeverMisread()
    {
        Write(new(), null, Sales);
        TableDescription table = TableInspector.Describe(_folder.Path);
        string path = _folder[table.Parts[0].Path];
        byte[] sound = File.ReadAllBytes(path);
        for (int at = 0; at < sound.Length; at += 3)
        {
            File.WriteAllBytes(path, [.. sound[..at], (byte)(sound[at] ^ (1 << (at % 8))), .. sound[(at + 1)..]]);
            Assert.Contains("is damaged", Assert.Single(TableInspector.Verify(table)));
            List<Sale> read = null;
            if (Record.Exception(() => read = ReadAll<Sale>(Source)) is not DryadException)
            {
                Assert.Equivalent(Sales, read, strict: true);
            }
        }

        File.WriteAllBytes(path, sound[..^1]);
        Assert.Contains("is damaged", Assert.Throws<DryadException>(() => ReadAll<Sale>(Source)).Message);
        File.Delete(path);
        Assert.Contains("is missing", Assert.Throws<DryadException>(() => ReadAll<Sale>(Source)).Message);
    }

    [Fact]
    public void OnlyTheMembersAskedFor_AreRead_AndALargePartIsCut()
    {
        var random = new Random(1);
        Sale[] sales = [.. Enumerable.Range(0, 30_000).Select(i => new Sale(i, random.GetHexString(300), i, null, null))];
        Write(new(), null, sales);
        using var job = new StorageJob(1);
        IReadOnlyList<Split> splits = job.List(Source);
        Assert.InRange(splits.Count, 3, 6);
        Assert.Equal(sales, ReadAll<Sale>(Source, 1));

        VertexContext attempt = job.Attempt();
        var ids = new List<int>();
        foreach (Split split in splits)
        {
            using SplitReader reader = Source.Open(split, new ScanRequest([0], []), attempt);
            while (reader.Read() > 0)
            {
                ids.AddRange(reader.Column<int>(0));
            }
        }

        Assert.Equal(Enumerable.Range(0, 30_000), ids);
        Assert.InRange(attempt.BytesRead, 1, 150_000);
    }

    [Fact]
    public void Layout_ComesBack_WithASplitForEachPartition()
    {
        Write(new(), ById, Sales, []);
        TableLayout layout = Source.Schema().Layout;
        Assert.Equal(2, layout.PartitionCount);
        Assert.Equal([.. ById.HashKeys, .. ById.Order], (LayoutKey[])[.. layout.HashKeys, .. layout.Order]);
        using var job = new StorageJob();
        Assert.Equal([4, 0], job.Read<Sale>(Source, job.List(Source)).Select(partition => partition.Count));
    }

    [Fact]
    public void Layout_IsDropped_UnderAnotherCollationHashOrKeyType()
    {
        Write(new(), ById, Sales, []);
        Assert.Null(new TableSource<WideSale>(_folder.Path).Schema().Layout);
        Assert.Equal([ById.Order[0]], new TableSource<BareSale>(_folder.Path).Schema().Layout.Order);
        TableInfo info = TableInfo.Read(Source.Uri).Info;
        Assert.Empty((info with { HashVersion = StableHash.Version + 1 }).For(info.Schema, info.Collation).HashKeys);
        CultureInfo.CurrentCulture = CultureInfo.GetCultureInfo(CultureInfo.CurrentCulture.Name == "sv-SE" ? "de-DE" : "sv-SE");
        Assert.Null(Source.Schema().Layout);
    }

    [Fact]
    public void Append_KeepsOnlyAHashLayoutThatItShares()
    {
        using var job = new StorageJob();
        var append = new WriteOptions { Mode = WriteMode.Append };
        Write(append, ById, Sales[..1], Sales[1..2]);
        Write(append, ById, Sales[2..3], Sales[3..]);
        Assert.Equal((1, 0), (Source.Schema().Layout.HashKeys.Length, Source.Schema().Layout.Order.Length));
        Assert.Equal(
            [
                [1, 3],
                [2, 4],
            ],
            job.Read<Sale>(Source, job.List(Source)).Select(partition => partition.Select(sale => sale.Id).ToArray())
        );

        WriteAll(new TableSink<BareSale>(_folder.Path, append), [new BareSale(5)]);
        Assert.Null(Source.Schema().Layout);
        Assert.Equal((5, 5), (Source.PartitionCount, Source.RecordCount));
        Assert.Equal([(1, 1.5m), (2, 0), (3, -7), (4, 2), (5, 0)], ReadAll<Sale>(Source).Select(sale => (sale.Id, sale.Price)));
        Assert.Contains(
            "Cannot add",
            Assert.Throws<DryadException>(() => WriteAll(new TableSink<string>(_folder.Path, append), ["a"])).Message
        );
    }

    [Theory]
    [InlineData(1, ExpressionType.Equal, "a/b", new[] { 2 })]
    [InlineData(1, ExpressionType.Equal, null, new[] { 3 })]
    [InlineData(1, ExpressionType.NotEqual, "Oslo", new[] { 2, 3 })]
    [InlineData(0, ExpressionType.GreaterThan, 2, new[] { 3, 4 })]
    [InlineData(2, ExpressionType.Equal, null, new[] { 1, 2, 3, 4 })]
    public void Conditions_SkipFolders(int field, ExpressionType comparison, object? value, int[] ids)
    {
        Write(new() { PartitionBy = ["city", "Id"] }, null, Sales);
        Assert.Contains(_folder.Files(), file => file.StartsWith("city=a%2Fb/Id=2/"));
        using var job = new StorageJob();
        ScanRequest request = Everything(Source) with { Conditions = [new FieldComparison(field, comparison, value)] };
        Assert.Equal(
            ids,
            job.Read<Sale>(Source, Source.List(request, job.Attempt())).SelectMany(sales => sales).Select(sale => sale.Id).Order()
        );
    }

    [Fact]
    public void OpenedTable_IsASnapshot_ThatTravelsAsData()
    {
        Write(new(), null, Sales);
        var opened = (TableSource<Sale>)Codec.Deserialize<DataSource>(Codec.Serialize<DataSource>(Source));
        Assert.Equal(Source, opened);
        WriteAll(
            Codec.Deserialize<DataSink>(Codec.Serialize<DataSink>(new TableSink<Sale>(_folder.Path, new() { Mode = WriteMode.Append }))),
            Sales
        );
        Assert.Equal((4, 8), (ReadAll<Sale>(opened).Count, ReadAll<Sale>(Source).Count));
        Write(new(), null, Sales);
        Assert.Contains("has been replaced since it was opened", Assert.Throws<DryadException>(() => ReadAll<Sale>(opened)).Message);
    }

    [Fact]
    public void FolderThatIsNoTable_IsNamed()
    {
        Assert.Contains($"There is no table at '{_folder.Path}/'", Assert.Throws<DryadException>(() => Source).Message);
        WriteLines(_folder.Path + "/", WriteMode.Replace, ["a"]);
        Assert.Contains("holds .txt files, not a table", Assert.Throws<DryadException>(() => Source).Message);
    }

    private void Write(WriteOptions write, TableLayout layout, params Sale[][] partitions) =>
        WriteAll(new TableSink<Sale>(_folder.Path, write) { Layout = layout }, partitions);

    private sealed record Sale(int Id, string City, decimal Price, DateOnly? Day, Tag[] Tags);

    private sealed record Tag(string Name, double Weight);

    private sealed record WideSale(long Id, string City);

    private sealed record BareSale(int Id);
}
