using System.Globalization;
using DryadNet.Storage.Json;
using DryadNet.Storage.Tests.Files;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>Lines with the same property names are read a column at a time. A space after a line makes the reader take it by itself.</summary>
public sealed class JsonRunTests : IDisposable
{
    private static readonly string[] OddValues =
    [
        .. "null true 0 -7 1.5 3.0 1e3 01 1. 99999999999 NaN -Infinity tru [] [1,null] [NaN] [1, {} {\"a\":\"\\\\\"}".Split(' '),
        .. "|7|NA|x|é\\n|\\ud800|\\q|2025-02-30|2025-01-31T09:30:00Z|more than fifteen bytes".Split('|').Select(text => $"\"{text}\""),
    ];

    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData(1, 5)]
    [InlineData(2, 60)]
    [InlineData(3, 1000)]
    public void Runs_GiveTheRowsAndRejectsOfSingleLines(int seed, int oddEvery)
    {
        var random = new Random(seed);
        string[] lines = [.. Enumerable.Range(0, 1500).Select(i => Line(i, () => random.Next(oddEvery) == 0, random))];

        string[] alone = Results(lines.Select(line => line + " "));

        Assert.Equal(alone, Results(lines));
        Assert.InRange(alone.Count(result => result.StartsWith("line", StringComparison.Ordinal)), 1, lines.Length - 100);
    }

    [Fact]
    public void Runs_GiveTheValues_AndDefaultsForAbsentProperties()
    {
        string path = _folder.Write(
            "a.jsonl",
            string.Join('\n', Enumerable.Range(0, 1500).Select(i => Line(i, () => false, Random.Shared)))
        );

        Assert.Equivalent(
            Enumerable
                .Range(0, 1500)
                .Select(i => new Row(i, i % 3 == 0 ? null : i + 0.5, $"a name that is long {i}", null, Day(i), i % 2 == 0, [i]))
                .ToArray()[1400..],
            StorageJob.ReadAll<Row>(new JsonLinesSource<Row>(path, null))[1400..],
            strict: true
        );
    }

    [Theory]
    [InlineData("\"id\":70,", "\"id\":7000000000,", "'Id'")]
    [InlineData("\"id\":70,", "\"id\":70.5,", "'Id'")]
    [InlineData("\"id\":70,", "\"id\":null,", "'Id'")]
    [InlineData("\"a name that is long 70\"", "null", "'Name'")]
    [InlineData("\"a name that is long 70\"", "[]", "'Name'")]
    [InlineData("2025-03-12", "2025-13-12", "'Day'")]
    [InlineData(":70.5", ":\"x\"", "'Size'")]
    public void BadValueInARun_FailsAlsoAQueryThatDoesNotUseIt(string good, string bad, string member)
    {
        string text = string.Join('\n', Enumerable.Range(0, 100).Select(i => Line(i, () => false, Random.Shared)));
        var source = new JsonLinesSource<Row>(_folder.Write("a.jsonl", text.Replace(good, bad, StringComparison.Ordinal)), null);

        Scans.Refuses(() => Scans.Count(source), "line 71", member);
        Scans.Refuses(() => StorageJob.ReadAll<Row>(source), "line 71", member);
    }

    private static DateOnly Day(int i) => new DateOnly(2025, 1, 1).AddDays(i);

    private static string Line(int i, Func<bool> isOdd, Random random)
    {
        (string Name, string Value)[] properties =
        [
            ("id", $"{i}"),
            ("size", i % 3 == 0 ? "null" : $"{i}.5"),
            ("a property that fills no member", "1"),
            ("name", $"\"a name that is long {i}\""),
            ("note", "null"),
            ("day", Day(i).ToString("\\\"yyyy-MM-dd\\\"", CultureInfo.InvariantCulture)),
            ("parts", $"[{i}]"),
            ("flag", i % 2 == 0 ? "true" : "false"),
            .. isOdd() ? [("level", "2")] : Array.Empty<(string, string)>(),
        ];
        IEnumerable<string> written = properties
            .Where(_ => !isOdd() || random.Next(4) > 0)
            .Select(each => $"\"{each.Name}\":{(isOdd() ? random.GetItems(OddValues, 1)[0] : each.Value)}");
        return $"{{{string.Join(',', written)}}}";
    }

    private string[] Results(IEnumerable<string> lines)
    {
        var source = (DataSource)new JsonLinesSource<Row>(_folder.Write("a.jsonl", string.Join('\n', lines)), null).WithErrors<Row>()!;
        return
        [
            .. StorageJob
                .ReadAll<ReadResult<Row>>(source)
                .Select(result =>
                    result.Error is { } error
                        ? $"line {error.Line} {error.Column} {error.Message}"
                        : $"{result.Value} {string.Join(',', result.Value!.Parts ?? [])}"
                ),
        ];
    }

    private sealed record Row(int Id, double? Size, string Name, string? Note, DateOnly Day, bool Flag, int[]? Parts, long Level = 5);
}
