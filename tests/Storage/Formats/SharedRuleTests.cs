using System.Linq.Expressions;
using System.Text.Json;
using DryadNet.Outputs;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Json;
using DryadNet.Storage.Mapping;
using DryadNet.Storage.Parquet;
using DryadNet.Storage.Tests.Files;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>The formats agree about unrelated files, bytes as text, and nulls for members with a default.</summary>
public sealed class SharedRuleTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void FileThatMatchesNoMember_IsRefused()
    {
        DataSource[] sources = [Csv<Loose>("colour\nred"), Json<Loose>("{}\n{'colour':{'id':1}}"), Parquet<Loose>("SELECT 1 AS colour")];
        foreach (DataSource source in sources)
        {
            Scans.Refuses(() => StorageJob.ReadAll<Loose>(source), "'colour'", "'Id', 'Name'");
            Scans.Refuses(() => Scans.Count(source), "'colour'", "'Id', 'Name'");
        }

        Scans.Refuses(() => Scans.Count(Json<Initialized>("{'colour':1}")), "'colour'", "'Tags'");
    }

    [Fact]
    public void FileWithNoNames_OrWithAMatchOnALaterLine_IsRead()
    {
        Loose empty = new(null, null);

        Assert.Equal([empty, empty], StorageJob.ReadAll<Loose>(Json<Loose>("{}\n{ }")));
        Assert.Equal([empty, new(1, null)], StorageJob.ReadAll<Loose>(Json<Loose>("{'colour':1}\n{'id':1}")));
        Assert.Empty(StorageJob.ReadAll<Loose>(Parquet<Loose>("SELECT 1 AS colour WHERE false")));
    }

    [Fact]
    public void MembersThatFoldersFill_NeedNoMatch()
    {
        _folder.Write("id=1/name=a/a.jsonl", """{"colour":1}""");
        Scans.Duck($"COPY (SELECT 1 AS colour) TO '{_folder["id=1/name=a/a.parquet"]}'");

        Assert.Equal([new(1, "a")], StorageJob.ReadAll<Loose>(new JsonLinesSource<Loose>(_folder["id=1/name=a/a.jsonl"], null)));
        Assert.Equal([new(1, "a")], StorageJob.ReadAll<Loose>(new ParquetSource<Loose>(_folder["id=1/name=a/a.parquet"])));
    }

    [Theory]
    [InlineData(@"\x0102ff", "0102FF")]
    [InlineData(@"\x", "")]
    [InlineData("0x01FF", "01FF")]
    [InlineData("0xyz", "D31CB3")]
    [InlineData("0x 01", "D31D35")]
    public void Bytes_AreHexadecimalOrBase64(string text, string bytes) =>
        Assert.All(Blobs(text), source => Assert.Equal(bytes, Convert.ToHexString(StorageJob.ReadAll<Blob>(source).Single().Data)));

    [Theory]
    [InlineData("0x0102FF")]
    [InlineData("0x01")]
    [InlineData(@"\x010")]
    public void BytesWithTwoReadingsOrNone_AreRefused(string text) =>
        Assert.All(Blobs(text), source => Scans.Refuses(() => Scans.Count(source), text, "hexadecimal", "string"));

    [Fact]
    public void BytesWhoseBase64LooksHexadecimal_ReadBack()
    {
        byte[] bytes = Convert.FromBase64String("0x0102FF");
        Scans.Write<Blob>(new CsvTarget(_folder["b.csv"], new(), new()), [new Blob(bytes)]);
        Scans.Write<Blob>(new JsonLinesTarget(_folder["b.jsonl"], null, new()), [new Blob(bytes)]);

        Assert.Equal(bytes, StorageJob.ReadAll<Blob>(new CsvSource<Blob>(_folder["b.csv"], new())).Single().Data);
        Assert.Equal(bytes, StorageJob.ReadAll<Blob>(new JsonLinesSource<Blob>(_folder["b.jsonl"], null)).Single().Data);
        Assert.Equal(bytes, JsonSerializer.Deserialize<Blob>(File.ReadAllText(_folder["b.jsonl"]))!.Data);
    }

    [Fact]
    public void BytesInAPartOfTheFirstRelease_AreAlwaysBase64()
    {
        Assert.True(ValueParser.For<byte[]>(null, prefersBase64: true).TryParse("0x0102FF"u8, out byte[] bytes));
        Assert.Equal(Convert.FromBase64String("0x0102FF"), bytes);
    }

    [Fact]
    public void ParquetNull_GivesTheDefault_AlsoToAConditionAndInAStruct()
    {
        const string Rows = "(VALUES (1, NULL, NULL, NULL), (NULL, 2, DATE '2025-01-31', NULL)) t(level, rank, day, size)";
        ParquetSource<Defaults> source = Parquet<Defaults>($"SELECT * FROM {Rows}");
        Defaults[] expected = [new(1, null), new(7, 2, new(2025, 1, 31))];

        Assert.Equal(expected, StorageJob.ReadAll<Defaults>(source));
        Assert.Equal([1, 7], Scans.Column<int>(source, "Level", Scans.Where(source, "Level", ExpressionType.Equal, 7)));
        Assert.Equal([1, 7], Scans.Column<int>(source, "Level", Scans.Where(source, "Size", ExpressionType.GreaterThan, 8L)));
        Assert.Equal(expected, StorageJob.ReadAll<Outer>(Parquet<Outer>($"SELECT t AS item FROM {Rows}")).Select(row => row.Item));
    }

    private DataSource[] Blobs(string text) => [Csv<Blob>($"data\n{text}"), Json<Blob>($"{{'data':'{text.Replace(@"\", @"\\")}'}}")];

    private CsvSource<T> Csv<T>(string text) => new(_folder.Write("a.csv", text), new());

    private JsonLinesSource<T> Json<T>(string lines) => new(_folder.Write("a.jsonl", lines.Replace('\'', '"')), null);

    private ParquetSource<T> Parquet<T>(string query)
    {
        Scans.Duck($"COPY ({query}) TO '{_folder["a.parquet"]}'");
        return new(_folder["a.parquet"]);
    }

    private sealed record Loose(int? Id, string? Name);

    private sealed record Blob(byte[] Data);

    private sealed record Defaults(int Level = 7, int? Rank = 3, DateOnly Day = default, long Size = 9);

    private sealed record Outer(Defaults Item);

    private sealed class Initialized
    {
        public List<string> Tags { get; set; } = [];
    }
}
