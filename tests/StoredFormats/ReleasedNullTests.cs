using System.Text.Json;
using System.Text.Json.Serialization;

namespace DryadNet.StoredFormats.Tests;

/// <summary>
/// Release 0.1.0 wrote <see cref="Rows"/> to the folders of the fixture nulls-v1, and read them back equal: to plain/ with no options, to
/// keyed.gz/ partitioned by Id, and to omitted/ with <see cref="OmitNulls"/>.
/// </summary>
public sealed class ReleasedNullTests : IDisposable
{
    private static readonly JsonSerializerOptions OmitNulls = new() { DefaultIgnoreCondition = JsonIgnoreCondition.WhenWritingNull };

    private static readonly Row[] Rows =
    [
        new(1, null!, null!, null!, null!),
        new(2, "a", new(null!), ["x", null!], new("urn:a")),
        new(3, "NA", new(null!), [], null!),
    ];

    private readonly DryadContext _context = DryadContext.Local();
    private readonly TempFolder _copy = Fixture.Copy("nulls-v1");

    public void Dispose()
    {
        _context.Dispose();
        _copy.Dispose();
    }

    [Theory]
    [InlineData("plain/")]
    [InlineData("keyed.gz/")]
    [InlineData("omitted/")]
    public void NullInAMemberDeclaredNonNullable_ReadsBack_AlsoAfterAnAppend(string name)
    {
        (string uri, JsonSerializerOptions? options) = ($"{_copy["nulls-v1"]}/{name}", name == "omitted/" ? OmitNulls : null);
        IQueryable<Row> read = _context.ReadJsonLines<Row>(uri, options);
        Assert.Equal(Show(Rows), Show(read));
        Assert.Equal([1], read.Where(row => row.Text == null).Select(row => row.Id));
        Assert.Equal(6, read.Sum(row => row.Id));

        Row[] added = [new(4, "b", new("c"), [], new("urn:b"))];
        var append = new WriteOptions { Mode = WriteMode.Append, PartitionBy = name == "keyed.gz/" ? ["Id"] : [] };
        _context.From(added).WriteJsonLines(uri, options, append);
        Assert.Equal(Show([.. Rows, .. added]), Show(read));
    }

    [Fact]
    public void Null_BeatsADefault() =>
        Assert.Equal([null, "a", "NA"], _context.ReadJsonLines<Defaulted>(_copy["nulls-v1/plain"]).Select(row => (string?)row.Text));

    [Fact]
    public void NullInAFileOfAnotherTool_IsStillRefused()
    {
        _copy.Write("nulls-v1/plain/other.jsonl", """{"Text":null}""");

        Assert.Contains("other.jsonl", Refusal<Texted>());
    }

    [Fact]
    public void MemberThatNoLineHas_IsStillRefused() => Assert.Contains("no property 'Missing'", Refusal<Unrelated>());

    private static string Show(IEnumerable<Row> rows) => JsonSerializer.Serialize(rows.ToArray());

    private string Refusal<T>() =>
        Assert.ThrowsAny<DryadException>(() => _context.ReadJsonLines<T>(_copy["nulls-v1/plain"]).Count()).Message;

    private sealed record Inner(string Name);

    private sealed record Row(int Id, string Text, Inner Inner, string[] Tags, Uri Link);

    private sealed record Defaulted(string Text = "unknown");

    private sealed record Texted(string Text);

    private sealed record Unrelated(int Id, string Missing);
}
