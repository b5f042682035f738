using System.Globalization;
using System.Numerics;
using System.Text.Json;
using System.Text.Json.Serialization;
using DryadNet.Outputs;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Json;
using DryadNet.Storage.Parquet;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>Values reach the right member, however its type declares it.</summary>
public sealed class MemberMappingTests : IDisposable
{
    private static readonly CsvOptions NoHeader = new() { HasHeader = false };
    private readonly TempFolder _folder = new();

    [JsonConverter(typeof(SnakeCase))]
    private enum State
    {
        NotStarted,
        InProgress,
    }

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void ColumnsWithoutNames_FollowTheSourceCode()
    {
        Assert.Equal(new Trimmed("a", "b"), ReadCsv<Trimmed>("a ,b"));
        Assert.Equal(new Dog(Legs: 4, Age: 9), ReadCsv<Dog>("4,9"));
        Mixed mixed = ReadCsv<Mixed>("1,2,3");
        Assert.Equal((1, 2, 3), (mixed.First, mixed.Second, mixed.Third));
    }

    [Fact]
    public void ColumnsWithoutNames_MayIncludeComputedOnes()
    {
        var row = new Computed { Low = 1, High = 7 };
        Scans.Write(new CsvTarget(_folder["own.csv"], NoHeader, new()), [row]);
        Assert.Equal("1,2,7\n", File.ReadAllText(_folder["own.csv"]));
        Assert.Equal([row, row], new[] { ReadCsv<Computed>("1,2,7"), ReadCsv<Computed>("1,7") });
    }

    [Fact]
    public void OneColumnOfTextWithOtherSeparators_ComesBack()
    {
        string[] texts = ["a;b", "c,d", "e|f"];
        var german = new CsvOptions { Culture = new CultureInfo("de-DE") };
        Scans.Write(new CsvTarget(_folder["a.csv"], german, new()), texts);
        Assert.Equal(texts, ReadAll<string>(new CsvSource<string>(_folder["a.csv"], german)));
    }

    [Fact]
    public void DateWithTheYearLast_UnderACultureThatPutsItFirst_IsRefused()
    {
        CsvOptions swedish = NoHeader with { Culture = new CultureInfo("sv-SE") };
        Scans.Refuses(
            () => ReadAll<DateOnly>(new CsvSource<DateOnly>(_folder.Write("a.csv", "03/04/2025"), swedish)),
            "03/04/2025",
            "sv-SE"
        );
    }

    [Fact]
    public void JsonSetter_RunsOnlyForAPropertyThatTheLineHas() =>
        Assert.Equal([5, 27], ReadJson<Temperature>("{\"Celsius\":5}\n{\"Kelvin\":300}").Select(each => each.Celsius));

    [Fact]
    public void JsonConverterOnAnEnum_IsUsed() => Assert.Equal([new(State.InProgress)], ReadJson<Box<State>>("""{"Item":"in_progress"}"""));

    [Fact]
    public void Folder_FillsTheMemberWithThatJsonName()
    {
        _folder.Write("dt=x/a.jsonl", """{"Id":1}""");
        Assert.Equal([new(1, "x")], ReadAll<Dated>(new JsonLinesSource<Dated>(_folder.Path, null)));
    }

    [Fact]
    public void BigInteger_IsAJsonNumber()
    {
        Box<BigInteger>[] rows = [new(-BigInteger.Pow(10, 40))];
        Scans.Write(new JsonLinesTarget(_folder["a.jsonl"], null, new()), rows);
        Assert.Equal($"{{\"Item\":-1{new string('0', 40)}}}\n", File.ReadAllText(_folder["a.jsonl"]));
        Assert.Equal(rows, ReadAll<Box<BigInteger>>(new JsonLinesSource<Box<BigInteger>>(_folder["a.jsonl"], null)));
    }

    [Fact]
    public void StackInParquet_KeepsItsTop()
    {
        Scans.Write(new ParquetTarget(_folder["a.parquet"], new()), [new Box<Stack<int>>(new([1, 2]))]);
        Assert.Equal([2, 1], ReadAll<Box<Stack<int>>>(new ParquetSource<Box<Stack<int>>>(_folder["a.parquet"])).Single().Item);
    }

    [Fact]
    public void FolderThatReadersWouldSkip_IsRefused()
    {
        var target = new CsvTarget(_folder["a/"], new(), new() { PartitionBy = ["_day"] });
        Assert.Contains("'_day=", Assert.Throws<DryadPlanException>(() => Scans.Write(target, [new { _day = 1, Id = 2 }])).Message);
    }

    private T ReadCsv<T>(string line) => ReadAll<T>(new CsvSource<T>(_folder.Write("a.csv", line), NoHeader)).Single();

    private List<T> ReadJson<T>(string lines) => ReadAll<T>(new JsonLinesSource<T>(_folder.Write("a.jsonl", lines), null));

    private sealed class SnakeCase() : JsonStringEnumConverter<State>(JsonNamingPolicy.SnakeCaseLower);

    private sealed record Box<T>(T Item);

    private sealed record Dated(int Id, [property: JsonPropertyName("dt")] string? Day);

    private sealed record Trimmed(string First, string Second)
    {
        public string First { get; } = First.Trim();
    }

    private record Animal(int Age);

    private sealed record Dog(int Legs, int Age) : Animal(Age);

    private sealed record Mixed
    {
        public int First = -1;

        public int Second { get; set; }

        public int Third = -1;
    }

    private sealed record Computed
    {
        public int Low { get; set; }

        public int Twice => 2 * Low;

        public int High { get; set; }
    }

    private sealed class Temperature
    {
        public int? Celsius { get; set; }

        public int? Kelvin
        {
            get => Celsius + 273;
            set => Celsius = value - 273;
        }
    }
}
