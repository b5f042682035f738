using System.Text;

namespace DryadNet.Tests.Formats;

public sealed class RejectTests : IDisposable
{
    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = Contexts.Create(new DryadOptions { PartitionBytes = 16 << 10 });

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Fact]
    public void Csv_GivesEveryRecordInItsPlace_WithItsLineColumnAndText()
    {
        string path = _folder.Write(
            "a.csv",
            "id,name,price\r\n1,bolt,2.5\r\nx,nut,y\r\n\r\n3,\"two\r\nlines\",oops\r\n4,\"also\ntwo\"\n5,\"stray,1\n6,cog,\n7,\"a\"b,1\n8,pin,1\n9,\"open"
        );
        ReadResult<Item>[] results = [.. _context.ReadCsv<Item>(path).WithErrors()];

        Assert.Equal([1, null, null, null, null, 6, null, 8, null], results.Select(result => result.Value?.Id));
        Assert.Equal(
            [
                (3, "id", "x,nut,y"),
                (5, "price", "3,\"two\r\nlines\",oops"),
                (7, null, "4,\"also\ntwo\""),
                (9, null, "5,\"stray,1"),
                (11, null, "7,\"a\"b,1"),
                (13, null, "9,\"open"),
            ],
            results.Select(result => result.Error).OfType<ReadError>().Select(error => ((int)error.Line, error.Column, error.Text))
        );
        Assert.Equal(path, results[1].Error!.Uri);
        Assert.Contains("'x' cannot be read into Id", results[1].Error!.Message);
        Assert.DoesNotContain("SkipBadRows", results[1].Error!.Message);
    }

    [Fact]
    public void Json_RejectsMalformedLinesAndMisfits()
    {
        string[] lines = ["""{"id":1,"name":"a"}""", """ {"id":"x","name":"b"} """, "", """{"id":3,""", """{"name":"d"}""", "[1]"];
        ReadResult<Item>[] results = [.. _context.ReadJsonLines<Item>(_folder.Write("a.jsonl", string.Join('\n', lines))).WithErrors()];

        Assert.Equal(new ReadResult<Item>(new Item(1, "a", null), null), results[0]);
        Assert.Equal(
            [(2, "Id", lines[1]), (4, null, lines[3]), (5, null, lines[4]), (6, null, lines[5])],
            results[1..].Select(result => ((int)result.Error!.Line, result.Error.Column, result.Error.Text))
        );
    }

    [Theory]
    [InlineData("csv")]
    [InlineData("jsonl")]
    public void OneJobWritesGoodRowsAndRejects_AndReadsTheInputOnce(string format)
    {
        // A run of rejects is longer than a batch.
        static bool IsBad(int id) => id % 7 == 0 || id is > 3000 and < 6000;
        var text = new StringBuilder(format == "csv" ? "id,name,price\n" : "\n");
        int[] ids = [.. Enumerable.Range(0, 9000)];
        Array.ForEach(ids, id => text.Append(Line(id)).Append('\n'));
        string path = _folder.Write("in." + format, text.ToString());
        IQueryable<ReadResult<Item>> results = (
            format == "csv" ? _context.ReadCsv<Item>(path) : _context.ReadJsonLines<Item>(path)
        ).WithErrors();

        JobStatus status = _context
            .Submit(
                DryadOutput.Parquet(results.Where(r => r.Error == null).Select(r => r.Value!), _folder["good.parquet"]),
                DryadOutput.Csv(results.Where(r => r.Error != null).Select(r => r.Error!), _folder["bad.csv"])
            )
            .Wait();

        Assert.Equal(
            ids.Where(id => !IsBad(id)).Select(id => new Item(id, $"item {id}", 1)),
            _context.ReadParquet<Item>(_folder["good.parquet"])
        );
        Assert.Equal(
            ids.Where(IsBad).Select(id => (id + 2L, Line(id))),
            _context.ReadCsv<ReadError>(_folder["bad.csv"]).AsEnumerable().Select(error => (error.Line, error.Text))
        );
        Assert.Equal(0, status.RowsSkipped);
        Assert.Equal(ids.Count(IsBad), results.Count(r => r.Error != null));
        Contexts.RequireEngine();
        Assert.Equal(text.Length, status.BytesRead, tolerance: 100);

        string Line(int id) =>
            (format, IsBad(id) ? "?" : "1") is ("csv", var price)
                ? $"{id},item {id},{price}"
                : $$"""{"id":{{id}},"name":"item {{id}}","price":"{{(IsBad(id) ? "?" : "1")}}"}""";
    }

    [Fact]
    public void ARejectsValue_IsTheDefault_AlsoToAConditionOnAFolder()
    {
        _folder.Write("lake/part=1/a.csv", "id\n1\nx\n");
        _folder.Write("lake/part=2/a.csv", "id\ny\n");
        IQueryable<ReadResult<Point>> results = _context.ReadCsv<Point>(_folder["lake"]).WithErrors();

        Assert.Equal([new Point(1, 1), default, default], results.Select(r => r.Value));
        Assert.Equal(["x", "y"], results.Where(r => r.Value.Part == 0).Select(r => r.Error!.Text));
    }

    [Fact]
    public void AFaultOfTheWholeFile_StillFailsTheJob()
    {
        IQueryable<ReadResult<Item>> results = _context.ReadCsv<Item>(_folder.Write("a.csv", "a,b\n1,2\n")).WithErrors();
        Assert.Contains("No header that fits", Assert.ThrowsAny<DryadException>(() => results.Count()).Message);
    }

    [Fact]
    public void ElsewhereThanAfterItsSources_ItIsRefused()
    {
        Assert.Throws<DryadPlanException>(() => _context.ReadLines("a.txt").WithErrors());
        Assert.Throws<DryadPlanException>(() => _context.ReadCsv<Item>("a.csv").Take(1).WithErrors());
    }

    public sealed record Item(int Id, string Name, decimal? Price);

    public readonly record struct Point(int Id, int Part);
}
