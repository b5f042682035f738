using System.ComponentModel.DataAnnotations.Schema;
using System.Linq.Expressions;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Json;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>What the name=value folders on the path of a text file fill.</summary>
public sealed class FolderColumnTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData("id=99/export/rows.csv")]
    [InlineData("id=99/export/")]
    [InlineData("*/*/*.csv")]
    [InlineData("")]
    public void Column_BeatsAFolderAnywhereOnThePath(string uri)
    {
        _folder.Write("id=99/export/rows.csv", "id,name\n1,a\n2,b\n");
        var source = new CsvSource<Named>($"{_folder.Path}/{uri}", new());

        Assert.Equal([new(1, "a"), new(2, "b")], ReadAll<Named>(source));
        Assert.Contains(2, IdsThatMayBe(source, 2));
    }

    [Fact]
    public void Condition_KeepsTheOneFileOfAFolderThatHasTheColumn()
    {
        _folder.Write("id=8/a.csv", "name\nskipped\n");
        _folder.Write("id=9/a.csv", "name\na\n");
        _folder.Write("id=9/b.csv", "id,name\n1,b\n");
        _folder.Write("id=9/c.csv", "name\nc\n");

        Assert.Equal([1], IdsThatMayBe(new CsvSource<Named>(_folder.Path, new()), 1));
    }

    [Fact]
    public void Condition_FindsTheOneFileWithTheColumnAmongMany()
    {
        for (int file = 0; file < 1100; file++)
        {
            _folder.Write($"id=9/{file:D4}.csv", file == 600 ? "id,name\n1,b\n" : "name\na\n");
        }

        Assert.Equal([1], IdsThatMayBe(new CsvSource<Named>(_folder.Path, new()), 1));
    }

    [Theory]
    [InlineData("""{"name":"b","id":1}""")]
    [InlineData("""{"name":"b","I_D":1}""")]
    [InlineData("""{"name":"b","\u0069d":1}""")]
    [InlineData("\uFEFF{\"name\":\"b\",\"id\":1}")]
    [InlineData("""{"name":"b","key":1}""")]
    public void Condition_FindsAPropertyOnTheLastOfManyLines(string last)
    {
        string lines = string.Concat(Enumerable.Repeat("{\"name\":\"a\",\"inner\":{\"id\":1}}\n", 3000));
        _folder.Write("id=8/a.jsonl", lines);
        _folder.Write("id=9/a.jsonl", lines + last);

        Assert.Equal([1, 9], IdsThatMayBe(new JsonLinesSource<Aliased>(_folder.Path, null), 1).Distinct().Order());
    }

    [Fact]
    public void Condition_KeepsAFolderInWhichOnlyALaterLineHasTheProperty()
    {
        _folder.Write("id=8/a.jsonl", """{"name":"skipped"}""");
        _folder.Write("id=9/a.jsonl", "{\"name\":\"a\"}\n{\"name\":\"b\",\"id\":1}");

        Assert.Equal([9, 1], IdsThatMayBe(new JsonLinesSource<Named>(_folder.Path, null), 1));
    }

    [Theory]
    [InlineData("NULL", "NULL")]
    [InlineData("NA", "NA")]
    [InlineData("__HIVE_DEFAULT_PARTITION__", null)]
    public void WordForNull_IsNullForAMemberThatIsNotText(string word, string? text)
    {
        Assert.Equal([null, null], FromFolder<int?>(word));
        Assert.Equal([null, null], FromFolder<DateOnly?>(word));
        Assert.Equal([text, text], FromFolder<string?>(word));
        Scans.Refuses(() => FromFolder<int>(word), "k=", "nullable");
    }

    [Fact]
    public void WordForNull_GivesAMemberItsDefault() =>
        Assert.Equal([new(1, 7)], ReadAll<Defaulted>(new CsvSource<Defaulted>(_folder.Write("k=NULL/a.csv", "id\n1\n"), new())));

    [Fact]
    public void Value_IsSpelledAsACell()
    {
        Assert.Equal([true, true], FromFolder<bool>("t"));
        Assert.Equal([3, 3], FromFolder<int>("3.0"));
        Assert.Equal([new(2025, 3, 14), new(2025, 3, 14)], FromFolder<DateOnly>("20250314"));
        Scans.Refuses(() => FromFolder<decimal>("1,5"), "k=1,5", "rename the folder");
    }

    private static List<int> IdsThatMayBe(DataSource source, int id) =>
        Scans.Column<int>(source, "Id", Scans.Where(source, "Id", ExpressionType.Equal, id));

    /// <summary>What a folder gives a CSV file and a JSON Lines file.</summary>
    private T[] FromFolder<T>(string value) =>
        [
            ReadAll<Keyed<T>>(new CsvSource<Keyed<T>>(_folder.Write($"k={value}/a.csv", "id\n1\n"), new())).Single().K,
            ReadAll<Keyed<T>>(new JsonLinesSource<Keyed<T>>(_folder.Write($"k={value}/a.jsonl", """{"id":1}"""), null)).Single().K,
        ];

    private sealed record Named(int Id, string Name);

    private sealed record Aliased([property: Column("key")] int Id, string Name);

    private sealed record Defaulted(int Id, int K = 7);

    private sealed record Keyed<T>(int Id, T K);
}
