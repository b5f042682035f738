namespace DryadNet.Tests.Storage;

/// <summary>Folders of typed rows, in the formats that have columns.</summary>
public sealed class FolderOfRecordsTests : IDisposable
{
    private static readonly WriteOptions Append = new() { Mode = WriteMode.Append };

    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = DryadContext.Debug();

    public static TheoryData<string> Formats => ["csv", "jsonl", "parquet"];

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Theory]
    [MemberData(nameof(Formats))]
    public void Append_RefusesAnUnrelatedTypeBeforeItWrites_AndTakesAddedNullableMembers(string format)
    {
        Write(format, "out/", new Sale(1, 2.5m));
        string[] before = _folder.Files();
        Refused("no column in common", new Visit("a"));
        Refused("lack 'Qty'", new Counted(2, 1m, 3));
        Refused("lack 'Price'", new Keyed(2, null));
        Refused("'Price' is number in the old rows and date in the new", new Dated(2, default));

        Write(format, "out/", new Rebated(2, 1m, 7));
        Write(format, "out/", new Sale(3, 4m));
        Assert.Equal([new(1, 2.5m, null), new(2, 1m, 7), new(3, 4m, null)], Read<Rebated>(format, "out/"));

        void Refused<T>(string cause, T row)
        {
            Assert.Contains(cause, Assert.ThrowsAny<DryadException>(() => Write(format, "out/", row)).Message);
            Assert.Equal(before, _folder.Files());
        }
    }

    [Fact]
    public void Append_RefusesBinaryRecordsOfAnotherLayout()
    {
        _context.From([1L]).WriteRecords(_folder["out/"]);
        Assert.Contains(
            "4 bytes",
            Assert.ThrowsAny<DryadException>(() => _context.From([1]).WriteRecords(_folder["out/"], Append)).Message
        );
        Assert.Contains(
            "Double",
            Assert.ThrowsAny<DryadException>(() => _context.From([1.0]).WriteRecords(_folder["out/"], Append)).Message
        );
        _context.From([2L]).WriteRecords(_folder["out/"], Append);
        Assert.Equal([1L, 2L], _context.ReadRecords<long>(_folder["out/"]));
    }

    [Theory]
    [MemberData(nameof(Formats))]
    public void ColumnInAFile_BeatsAFolderAboveTheInputOrBelowIt(string format)
    {
        Write(format, $"id=99/export/price=0/rows.{format}", new Sale(1, 2.5m));
        Assert.Equal([new Sale(1, 2.5m)], Read<Sale>(format, "id=99/export/"));
        Assert.Equal([new Sale(1, 2.5m)], Read<Sale>(format, "id=99/").Where(sale => sale.Id == 1 && sale.Price > 1));
    }

    [Theory]
    [MemberData(nameof(Formats))]
    public void FileThatAnotherToolAddsInAFolderNamedNull_IsReadWithNull(string format)
    {
        Write(format, "out/", new Rebated(1, 1m, 5), new WriteOptions { PartitionBy = ["Rebate"] });
        Write(format, $"out/Rebate=NULL/data_0.{format}", new Sale(2, 2m));
        Assert.Equal([new(1, 1m, 5), new(2, 2m, null)], Read<Rebated>(format, "out/"));
    }

    [Theory]
    [InlineData("csv")]
    [InlineData("jsonl")]
    public void FlippedDigit_IsRefusedWithThePartsName(string format)
    {
        Write(format, "out/", new Sale(1, 2.5m));
        string part = Directory.GetFiles(_folder["out"], "part-*").Single(file => File.ReadAllText(file).Contains("2.5"));
        File.WriteAllText(part, File.ReadAllText(part).Replace("2.5", "3.5"));
        Assert.Contains(
            $"{Path.GetFileName(part)}' has been damaged",
            Assert.ThrowsAny<DryadException>(() => Read<Sale>(format, "out/").First()).Message
        );
    }

    [Fact]
    public void FlippedBitInAParquetFooter_IsRefusedWithThePartsName()
    {
        Write("parquet", "out/", new Sale(1, 2.5m));
        string part = Directory.GetFiles(_folder["out"], "part-*").MaxBy(file => new FileInfo(file).Length);
        byte[] good = File.ReadAllBytes(part);
        int footerBytes = BitConverter.ToInt32(good, good.Length - 8) + 8;
        for (int at = good.Length - footerBytes; at < good.Length; at += 23)
        {
            File.WriteAllBytes(part, [.. good[..at], (byte)(good[at] ^ 4), .. good[(at + 1)..]]);
            Assert.Contains(
                $"{Path.GetFileName(part)}' has been damaged",
                Assert.ThrowsAny<DryadException>(() => Read<Sale>("parquet", "out/").Count(sale => sale.Id == 1)).Message
            );
        }

        File.WriteAllBytes(part, good);
        Assert.Equal([new(1, 2.5m)], Read<Sale>("parquet", "out/"));
    }

    [Theory]
    [MemberData(nameof(Formats))]
    public void Condition_OnAFolderAboveAnOutput_StillSeesItsColumn(string format)
    {
        Write(format, "price=9/out/", new Sale(1, 2.5m), new() { PartitionBy = ["Id"] });

        Assert.Equal([new(1, 2.5m)], Read<Sale>(format, "price=9/out/").Where(sale => sale.Price == 2.5m && sale.Id == 1));
        Assert.Empty(Read<Sale>(format, "price=9/out/").Where(sale => sale.Id == 2));
    }

    private void Write<T>(string format, string name, T row, WriteOptions write = null)
    {
        IQueryable<T> rows = _context.From([row]);
        write ??= Append;
        _ = format switch
        {
            "csv" => rows.WriteCsv(_folder[name], write: write),
            "jsonl" => rows.WriteJsonLines(_folder[name], write: write),
            _ => rows.WriteParquet(_folder[name], write),
        };
    }

    private IQueryable<T> Read<T>(string format, string name) =>
        format switch
        {
            "csv" => _context.ReadCsv<T>(_folder[name]),
            "jsonl" => _context.ReadJsonLines<T>(_folder[name]),
            _ => _context.ReadParquet<T>(_folder[name]),
        };

    public sealed record Sale(int Id, decimal Price);

    public sealed record Rebated(int Id, decimal Price, int? Rebate);

    public sealed record Counted(int Id, decimal Price, int Qty);

    public sealed record Keyed(int Id, int? Rebate);

    public sealed record Dated(int Id, DateTime Price);

    public sealed record Visit(string Page);
}
