using System.Text;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Tests.Files;
using Sylvan.Data.Csv;

namespace DryadNet.Storage.Tests.Formats;

public sealed class CsvSplitTests : IDisposable
{
    private static readonly CsvOptions Plain = new() { HasHeader = false, Separator = ',' };
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData("\n", "utf-8")]
    [InlineData("\r\n", "utf-8")]
    [InlineData("\r", "utf-8")]
    [InlineData("\r\n", "latin1")]
    public void CutAtEveryOffset_GivesEachRecordOnce_WithItsLine(string end, string encodingName)
    {
        Encoding encoding = Encoding.GetEncoding(encodingName);
        string text =
            $"Títle{end}Id,Name{end}1,\"2,x{end}3,y{end}\"{end}4,5\" "
            + $"nail{end}{end}5,\"\"\"é\"\",{end}\"{end}6,\"\"{end}7,{new string('ü', 40)}{end}8,\"{end}9,\"";
        File.WriteAllBytes(_folder["a.csv"], [.. encoding.Preamble, .. encoding.GetBytes(text)]);
        (Row, long)[] expected =
        [
            (new(1, $"2,x{end}3,y{end}"), 3),
            (new(4, "5\" nail"), 6),
            (new(5, $"\"é\",{end}"), 8),
            (new(6, ""), 10),
            (new(7, new string('ü', 40)), 11),
            (new(8, $"{end}9,"), 12),
        ];
        var source = (DataSource)new CsvSource<Row>(_folder["a.csv"], new() { Encoding = encoding }).WithSource<Row>();

        foreach (int bytes in new[] { 1, 2, 3, 7, 50, 1000 })
        {
            Assert.Equal(expected, StorageJob.ReadAll<Sourced<Row>>(source, bytes).Select(row => (row.Value, row.Position)));
        }
    }

    [Fact]
    public void RandomTables_ReadAsSylvanReadsThem()
    {
        var random = new Random(1);
        string[] pieces = ["a", "é", ",", "\"", "\n", "\r\n", " ", new('x', 70)];
        for (int round = 0; round < 60; round++)
        {
            string text = string.Concat(
                Enumerable.Range(0, random.Next(1, 30)).Select(row => $"r{row},{Cell()},{Cell()}{(round % 2 == 0 ? "\n" : "\r\n")}")
            );
            var expected = new List<string[]>();
            using (var library = CsvDataReader.Create(new StringReader(text), new() { HasHeaders = false, Delimiter = ',' }))
            {
                while (library.Read())
                {
                    expected.Add([library.GetString(0), library.GetString(1), library.GetString(2)]);
                }
            }

            Assert.Equal(
                expected,
                StorageJob.ReadAll<string[]>(new CsvSource<string[]>(_folder.Write("a.csv", text), Plain), random.Next(5, 2000))
            );
        }

        string Cell()
        {
            string cell = string.Concat(random.GetItems(pieces, random.Next(5)));
            return cell.AsSpan().ContainsAny(",\n") || cell.StartsWith('"') || random.Next(3) == 0
                ? $"\"{cell.Replace("\"", "\"\"")}\""
                : cell;
        }
    }

    [Fact]
    public void Bounds_AgreeWithReadingFromTheTop_WhateverTheBytes()
    {
        var random = new Random(2);
        for (int round = 0; round < 150; round++)
        {
            string path = _folder.Write(
                "a.csv",
                "x\n" + string.Concat(random.GetItems(["\"", "\"", ",", "\n", "\r", "a", " "], 60)) + "a\"\nx\n"
            );
            var source = new CsvSource<string[]>(path, Plain with { SkipBadRows = true });
            List<string[]> whole = StorageJob.ReadAll<string[]>(source);

            // Backwards, so that no piece profits from a bound that is already known.
            using var job = new StorageJob(partitionBytes: random.Next(1, 9));
            Assert.Equal(whole, job.Read<string[]>(source, job.List(source).Reverse()).AsEnumerable().Reverse().SelectMany(rows => rows));
        }
    }

    [Fact]
    public void QuotedCellThatLooksLikeMegabytesOfRows_IsOneCell()
    {
        string inner = string.Concat(Enumerable.Repeat("7,seven\n", 200_000));
        var source = new CsvSource<Row>(_folder.Write("a.csv", $"Id,Name\n1,\"{inner}\"\n2,b\n"), new());

        Assert.Equal([new(1, inner), new(2, "b")], StorageJob.ReadAll<Row>(source, 100_000));
    }

    [Theory]
    [InlineData(null)]
    [InlineData(1L << 40)]
    public void UnclosedQuoteInAGigabyte_IsRefusedAtTheLimit(long? partitionBytes)
    {
        using (FileStream file = File.Create(_folder["a.csv"]))
        {
            file.Write("Id,Name\n1,a\n2,\"open\n3,c\n"u8);
            file.SetLength(1L << 30);
        }

        Scans.Refuses(
            () => StorageJob.ReadAll<Row>(new CsvSource<Row>(_folder["a.csv"], new() { SkipBadRows = true }), partitionBytes),
            "a.csv",
            "line 3",
            "16 MB"
        );
    }

    [Fact]
    public void BadValueInALaterPiece_NamesItsLine()
    {
        string path = _folder.Write("a.csv", "Id,Name\n" + string.Concat(Enumerable.Repeat("1,\"a\nb\"\n", 5000)) + "x,c\n");

        Scans.Refuses(() => StorageJob.ReadAll<Row>(new CsvSource<Row>(path, new()), 9000), "a.csv", "line 10002", "column 1", "'x'");
    }

    private sealed record Row(int Id, string Name);
}
