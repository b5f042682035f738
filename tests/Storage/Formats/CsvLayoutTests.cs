using System.IO.Compression;
using DryadNet.Outputs;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Json;
using DryadNet.Storage.Tests.Files;
using DryadNet.Vertex;
using ZstdSharp;
using ZstdSharp.Unsafe;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>Headers, quotes and containers of CSV as other programs write them.</summary>
public sealed class CsvLayoutTests : IDisposable
{
    private const string Plain = "item,qty,price\nbolt,3,1.5\nnut,4,2.25\n";
    private static readonly Row[] Clean = [new("bolt", 3, 1.5m), new("nut", 4, 2.25m)];
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData("item,qty,price\nbolt,3,1.5,\nnut,4,2.25,,\n")]
    [InlineData("item,qty,price,\nbolt,3,1.5\nnut,4,2.25,\n")]
    [InlineData("qty, price, item\n3, 1.5, \"bolt\"\n4, 2.25, nut\n")]
    [InlineData("\"qty\"; \"price\"; \"item\"\n3; 1.5; \"bolt\"\n4;2.25;\"nut\"\n")]
    [InlineData("item,qty,price %,price\nbolt,3,40,1.5\nnut,4,60,2.25\n")]
    [InlineData("item,qty,price,Price\nbolt,3,40,1.5\nnut,4,60,2.25\n")]
    public void Layouts_GiveTheCleanRows(string text) => Assert.Equal(Clean, Read<Row>(text));

    [Fact]
    public void SpaceAfterTheSeparator_IsTextUnlessTheHeaderHasItToo()
    {
        Assert.Equal(" bolt", Read<Row>("qty,price,item\n3,1.5, bolt\n").Single().Item);
        Assert.Equal(" a, b", Read<Row>("qty, item, price\n3, \" a, b\", 1.5\n").Single().Item);
    }

    [Fact]
    public void BackslashBeforeAQuote_IsReadAndWrittenAsAdvised()
    {
        const string Text = "item,qty,price\n\"pipe \\\"long\\\" one\",3,1.5\n\"c:\\\\\",4,2.25\n";
        var options = new CsvOptions { BackslashEscapes = true };
        Row[] rows = [new("pipe \"long\" one", 3, 1.5m), new("c:\\", 4, 2.25m)];

        Scans.Refuses(() => Read<Row>(Text), "line 2", "CsvOptions.BackslashEscapes");
        Assert.Equal(rows, Read<Row>(Text, options));

        rows = [.. rows, new("\\\",\\", 5, 1)];
        Scans.Write(new CsvTarget(_folder["b.csv"], options, new()), rows);
        Assert.Equal(rows, StorageJob.ReadAll<Row>(new CsvSource<Row>(_folder["b.csv"], options)));
    }

    [Theory]
    [InlineData("id,name\n1,\"Al\n2,b\n3,c\n4,\"Di\"\n5,e\n")]
    [InlineData("id,name\r\n1,\"Al\r\n2,b\r\n3,c\r\n4,Di\r\n5,e")]
    public void StrayQuote_CostsOnlyItsOwnLine(string text)
    {
        var source = new CsvSource<Named>(_folder.Write("a.csv", text), new() { SkipBadRows = true });
        using var job = new StorageJob();
        VertexContext attempt = job.Attempt();
        using (SplitReader reader = source.Open(job.List(source).Single(), new ScanRequest([], []), attempt))
        {
            while (reader.Read() > 0) { }
        }

        Assert.Equal([new(2, "b"), new(3, "c"), new(4, "Di"), new(5, "e")], StorageJob.ReadAll<Named>(source));
        Assert.Equal(1, attempt.RowsSkipped);
    }

    [Fact]
    public void SkippingEveryRow_IsRefused() =>
        Scans.Refuses(() => Read<Row>("item;qty;price\nbolt;3;1,5\n", new() { SkipBadRows = true }), "every row", "line 2", "Culture");

    [Fact]
    public void LinesAboveTheHeader_AreSkippedUpToTheLimit()
    {
        string titles = string.Concat(Enumerable.Repeat("title\n", 1000));

        Assert.Equal(Clean, Read<Row>(titles + Plain));
        Scans.Refuses(() => Read<Row>("title\n" + titles + Plain), "1,000 lines", "SkipLines");
        Assert.Equal(Clean, Read<Row>("title\n" + titles + Plain, new() { SkipLines = 1001 }));
    }

    [Fact]
    public void MemberThatNoFileHasYet_IsNullOrItsDefault_UnlessOneFileMisspellsIt()
    {
        _folder.Write("1.csv", "id,name\n1,a\n");
        Assert.Equal([new(1, null, 7)], StorageJob.ReadAll<Grown>(new CsvSource<Grown>(_folder.Path, new())));

        _folder.Write("2.csv", "id,discount\n2,3\n");
        _folder.Write("3.csv", "id,dicsount\n3,4\n");
        Scans.Refuses(() => Scans.Count(new CsvSource<Grown>(_folder.Path, new())), "3.csv", "'dicsount'", "Discount");
    }

    [Fact]
    public void ZstdWithALongWindow_IsRead()
    {
        using (var zstd = new CompressionStream(File.Create(_folder["a.csv.zst"]), leaveOpen: false))
        {
            zstd.SetParameter(ZSTD_cParameter.ZSTD_c_windowLog, 28);
            zstd.Write(System.Text.Encoding.UTF8.GetBytes(Plain));
            zstd.Flush();
        }

        Assert.Equal(28 - 10, File.ReadAllBytes(_folder["a.csv.zst"])[5] >> 3);
        Assert.Equal(Clean, StorageJob.ReadAll<Row>(new CsvSource<Row>(_folder["a.csv.zst"], new())));
    }

    [Fact]
    public void FilesOfOtherFormats_AreNamedByEveryTextReader()
    {
        Scans.Write(new CsvTarget(_folder["a.csv.gz"], new(), new()), Clean);
        Scans.Write(new CsvTarget(_folder["a.csv.zst"], new(), new()), Clean);
        Scans.Write(new ParquetTarget(_folder["a.parquet"], new()), Clean);

        IsNamed(File.ReadAllBytes(_folder["a.csv.gz"]), "gzip data. Add .gz");
        IsNamed(File.ReadAllBytes(_folder["a.csv.zst"]), "zstd data. Add .zst");
        IsNamed(File.ReadAllBytes(_folder["a.parquet"]), "ReadParquet");
        IsNamed(Zip("items.csv"), "zip archive");
        IsNamed(Zip("[Content_Types].xml"), "xlsx");
        IsNamed([.. "BZh91AY&SY"u8, 0xC1], "bzip2");
        IsNamed([0xFD, .. "7zXZ\0\0"u8], "xz");

        void IsNamed(byte[] content, string words)
        {
            string path = _folder["b.txt"];
            File.WriteAllBytes(path, content);
            Scans.Refuses(() => Scans.Count(new CsvSource<Row>(path, new())), "b.txt", words);
            Scans.Refuses(() => Scans.Count(new JsonLinesSource<Row>(path, null)), "b.txt", words);
            Scans.Refuses(() => StorageJob.Lines(path, 4), "b.txt", words);
        }
    }

    private static byte[] Zip(string entry)
    {
        var bytes = new MemoryStream();
        using (var archive = new ZipArchive(bytes, ZipArchiveMode.Create))
        {
            archive.CreateEntry(entry);
        }

        return bytes.ToArray();
    }

    private List<T> Read<T>(string text, CsvOptions? options = null) =>
        StorageJob.ReadAll<T>(new CsvSource<T>(_folder.Write("a.csv", text), options ?? new()), 16);

    private sealed record Row(string Item, int Qty, decimal Price);

    private sealed record Named(int Id, string Name);

    private sealed record Grown(int Id, decimal? Discount, int Level = 7);
}
