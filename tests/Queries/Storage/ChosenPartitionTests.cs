namespace DryadNet.Tests.Storage;

/// <summary>WriteOptions.Partition on folders of files and on stored tables.</summary>
public sealed class ChosenPartitionTests : IDisposable
{
    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = Contexts.Create();

    private string Out => _folder["out/"];

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Theory]
    [InlineData("csv")]
    [InlineData("parquet")]
    [InlineData("table")]
    public void RerunOfOneMonth_ReplacesExactlyThatMonth_AlsoWithNoRows(string format)
    {
        void Write(WriteOptions options, params Sale[] rows) =>
            _context
                .Submit(
                    format == "csv" ? DryadOutput.Csv(_context.From(rows), Out, write: options)
                    : format == "parquet" ? DryadOutput.Parquet(_context.From(rows), Out, options)
                    : DryadOutput.Table(_context.From(rows), Out, options)
                )
                .Wait();
        int[] Ids() => [.. (
                    format == "csv" ? _context.ReadCsv<Sale>(Out)
                    : format == "parquet" ? _context.ReadParquet<Sale>(Out)
                    : _context.GetTable<Sale>(Out)
                ).Select(sale => sale.Id).Order()];

        Write(Month(1), new(1, 1, "Oslo"), new(2, 1, "Bern"));
        Write(Month(2), new(3, 2, "Oslo"), new(4, 2, "Bern"));
        Write(Month(2L), new Sale(5, 2, "Rome"));
        Write(Month("2") with { Mode = WriteMode.Append }, new Sale(6, 2, "Rome"));
        Fails("outside the partition Month=2", () => Write(Month(2), new(7, 2, "Rome"), new(8, 1, "Rome")));
        Fails("The partition Month=2 of", () => Write(Month(2) with { Mode = WriteMode.ErrorIfExists }));
        Assert.Equal([1, 2, 5, 6], Ids());
        Write(Month(2));
        Write(Month(2) with { Mode = WriteMode.ErrorIfExists });
        Assert.Equal([1, 2], Ids());
        Assert.False(Directory.Exists(_folder["out/Month=2"]));
    }

    [Fact]
    public void InAFolderOfAnotherTool_OnlyThatPartitionsFilesGo_AndItsSpellingIsKept()
    {
        _folder.Write("out/month=01/city=Oslo/data_0.csv", "id\n1\n");
        _folder.Write("out/month=02/city=Oslo/data_0.csv", "id\n2\n");
        _folder.Write("out/month=03/city=Oslo/data_0.csv", "id\n3\n");
        _folder.Write("out/_SUCCESS", "");
        Fails("outside the partition", () => _context.From<Sale>([new(9, 1, "Rome")]).WriteCsv(Out, write: Month(2)));
        Assert.Equal(4, _folder.Files().Length);

        _context.From<Sale>([new(4, 2, "Rome")]).WriteCsv(Out, write: Month(2));
        _context.From<Sale>([]).WriteCsv(Out, write: Month(3));
        Assert.Equal([new(1, 1, "Oslo"), new(4, 2, "Rome")], _context.ReadCsv<Sale>(Out).OrderBy(sale => sale.Id));
        Assert.Equal(["month=01", "month=2"], Directory.GetDirectories(Out).Select(Path.GetFileName).Order());

        // The other tool may use the name of a replaced file again.
        _folder.Write("out/month=03/city=Oslo/data_0.csv", "id\n30\n");
        Assert.Equal(35, _context.ReadCsv<Sale>(Out).Sum(sale => sale.Id));
    }

    [Fact]
    public void FolderThatIsNotPartitionedThatWay_IsRefused()
    {
        _folder.Write("out/city=Oslo/month=1/a.csv", "id\n1\n");
        Fails("may hold rows of that partition", () => _context.From<Sale>([]).WriteCsv(Out, write: Month(1)));
        Fails("did not write", () => _context.From<Sale>([]).WriteParquet(Out, Month(1)));
        Assert.Single(_folder.Files());
    }

    [Fact]
    public void PartitionThatFitsNoLeadingMember_IsRefusedBeforeTheJob()
    {
        void Refused(string message, WriteOptions options) =>
            Assert.Contains(
                message,
                Assert.Throws<DryadPlanException>(() => _context.From<Sale>([]).WriteCsv(Out, write: options)).Message
            );

        Refused("partitioned by [City, Month]", Month(1) with { PartitionBy = ["City", "Month"] });
        Refused("partitioned by []", Month(1) with { PartitionBy = [] });
        Refused("the value 'May'", Month("May"));
        Refused("the value 'null'", Month(null));
    }

    private static WriteOptions Month(object value) =>
        new()
        {
            PartitionBy = ["Month", "City"],
            Partition = new Dictionary<string, object> { ["Month"] = value },
        };

    private static void Fails(string message, Action action) => Assert.Contains(message, Assert.ThrowsAny<DryadException>(action).Message);

    public sealed record Sale(int Id, int Month, string City);
}
