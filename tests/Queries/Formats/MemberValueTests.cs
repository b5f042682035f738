using System.ComponentModel.DataAnnotations.Schema;
using System.Text.Json.Serialization;

namespace DryadNet.Tests.Formats;

/// <summary>An output takes the members of a plain record without the record. It must write what it writes for the whole object.</summary>
public sealed class MemberValueTests : IDisposable
{
    private static readonly string?[] Texts =
    [
        null,
        "",
        "NA",
        " padded ",
        "a,b \"c\"\nd",
        "more than fifteen bytes, with é and 😀",
        new string('x', 5000),
        .. Enumerable.Range(0, 128).Select(code => $"more than fifteen bytes{(char)code}"),
        .. Enumerable.Range(0, 128).Select(code => $"{(char)code}."),
    ];

    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = Contexts.Create(new DryadOptions { PartitionBytes = 16 << 10 });

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Theory]
    [InlineData("csv")]
    [InlineData("jsonl")]
    [InlineData("parquet")]
    public void Members_GiveTheSameFileAsObjects(string format)
    {
        Mixed[] rows = [.. Enumerable.Range(0, 700).Select(MixedAt)];
        _context.From(rows, 1).WriteParquet(_folder["in.parquet"]);
        IQueryable<Mixed> read = _context.ReadParquet<Mixed>(_folder["in.parquet"]);

        Write(read, $"members.{format}");
        Write(read.Map(row => row), $"objects.{format}");

        Assert.Equal(File.ReadAllBytes(_folder[$"objects.{format}"]), File.ReadAllBytes(_folder[$"members.{format}"]));
    }

    [Theory]
    [InlineData("a.csv")]
    [InlineData("a.jsonl")]
    public void NullInAMemberThatIsNotNullable_IsRefused(string name)
    {
        _context.From([MixedAt(0)]).WriteParquet(_folder["in.parquet"]);
        IQueryable<Named> rows = _context.ReadParquet<Mixed>(_folder["in.parquet"]).Select(row => new Named(row.Text!));

        Assert.Contains("the null in Name", Assert.ThrowsAny<DryadException>(() => Write(rows, name)).Message);
    }

    [Fact]
    public void AttributesOfJson_StillApply()
    {
        _context.Range(1, 1).Select(i => new Spelled(i, DayOfWeek.Monday, 0)).WriteJsonLines(_folder["a.jsonl"]);

        Assert.Equal(["""{"Id":"1","Day":"Monday"}"""], File.ReadAllLines(_folder["a.jsonl"]));
    }

    private static Mixed MixedAt(int i) =>
        new(
            i - 300,
            Texts[i % Texts.Length],
            i % 9 == 0 ? double.NaN : (i - 300) / (i % 2 == 0 ? 8.0 : 7.0),
            i % 4 == 0 ? null : i * 1.5,
            (i - 300) * 0.25m,
            new DateTime(2025, 1, 1, 0, 0, 0, (DateTimeKind)(i % 3)).AddMilliseconds(i * 250),
            i % 5 == 0 ? null : new DateOnly(2025, 1, 1).AddDays(i),
            i % 3 == 0,
            (DayOfWeek)(i % 7),
            new Guid(i, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10),
            i % 6 == 0 ? null : [(byte)i, 1],
            DateTimeOffset.UnixEpoch.AddSeconds(i * 0.5),
            (short)i,
            $"last {i}"
        );

    private void Write<T>(IQueryable<T> rows, string name) =>
        _ = Path.GetExtension(name) switch
        {
            ".csv" => rows.WriteCsv(_folder[name]),
            ".jsonl" => rows.WriteJsonLines(_folder[name]),
            _ => rows.WriteParquet(_folder[name]),
        };

    private sealed record Mixed(
        long Id,
        string? Text,
        double Real,
        double? Optional,
        [property: Column("cost", TypeName = "decimal(9,2)")] decimal Price,
        [property: JsonPropertyName("é<"), JsonPropertyOrder(-1)] DateTime Time,
        DateOnly? Day,
        bool Flag,
        DayOfWeek Weekday,
        Guid Key,
        byte[]? Bytes,
        DateTimeOffset Instant,
        short Small,
        string Last
    );

    private sealed record Named(string Name);

    private sealed record Spelled(
        [property: JsonNumberHandling(JsonNumberHandling.WriteAsString)] long Id,
        [property: JsonConverter(typeof(JsonStringEnumConverter))] DayOfWeek Day,
        [property: JsonIgnore] int Hidden
    );
}
