using System.Text.Json;

namespace DryadNet.Tests.Formats;

public sealed class JsonArrayTests : IDisposable
{
    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = Contexts.Create(new DryadOptions { PartitionBytes = 16 << 10 });

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    private static JsonSerializerOptions Writing(bool isIndented) =>
        new() { WriteIndented = isIndented, Encoder = System.Text.Encodings.Web.JavaScriptEncoder.UnsafeRelaxedJsonEscaping };

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void Items_AreThoseOfTheSerializer_AcrossBuffers(bool isIndented)
    {
        var random = new Random(5);
        Note[] notes =
        [
            .. Enumerable
                .Range(0, 5000)
                .Select(id => new Note(id, new string(random.GetItems<char>("ab\"\\[]{},/*\né", id == 2000 ? 400_000 : random.Next(200))))),
        ];
        Assert.Equal(notes, _context.ReadJson<Note>(_folder.Write("a.json", JsonSerializer.Serialize(notes, Writing(isIndented)))));
    }

    [Fact]
    public void Items_ComeBeforeTheRestOfTheFileIsRead()
    {
        IQueryable<int> cut = _context.ReadJson<int>(_folder.Write("a.json", "[" + string.Join(',', Enumerable.Range(0, 200_000))));
        Assert.Equal([0, 1], cut.Take(2));
        Assert.Contains("ends before its array", Assert.ThrowsAny<DryadException>(() => cut.Count()).Message);
    }

    [Fact]
    public void ItemsOfAnyKind_CommentsAndEmptyFiles()
    {
        var lenient = new JsonSerializerOptions { AllowTrailingCommas = true, ReadCommentHandling = JsonCommentHandling.Skip };
        _folder.Write("in/a.json", "\uFEFF// top ]\r\n[ /* a, */ 1.5, NaN // b,\n, \"3\",\n] // end");
        _folder.Write("in/b.json", "[ ]");
        _folder.Write("in/c.json", "");
        Assert.Equal([1.5, double.NaN, 3], _context.ReadJson<double>(_folder["in"], lenient));
    }

    [Fact]
    public void ARejectHasTheLineOfItsItem_AndAllOfItsText()
    {
        string path = _folder.Write(
            "a.json",
            "[\n{\"id\":\"x\",\n \"text\":\"a\"},\n{\"id\":2,\"text\":\"b\"},{\"id\":\"y\"},{\"id\":4,\"text\":\"d\"}]"
        );
        Assert.Equal(
            ["2 {\"id\":\"x\",\n \"text\":\"a\"}", "b", "4 {\"id\":\"y\"}", "d"],
            _context.ReadJson<Note>(path).WithErrors().Select(r => r.Error == null ? r.Value!.Text : r.Error.Line + " " + r.Error.Text)
        );
    }

    [Theory]
    [InlineData("{\"id\":1}\n{\"id\":2}", "line 1: The file does not start with an array")]
    [InlineData("[1,\n2", "line 2: The file ends before its array does")]
    [InlineData("[1,2,", "ends before its array")]
    [InlineData("[1]\n[2]", "line 2: Text follows the end")]
    [InlineData("[1,,2]", "An item is missing")]
    [InlineData("[1,]", "AllowTrailingCommas")]
    [InlineData("[1}", "closes nothing")]
    [InlineData("[/* a */ 1]", "ReadCommentHandling")]
    [InlineData("[1,\n2\n3]", "line 3:")]
    [InlineData("[1,\n\"x\"]", "line 2: 'x' cannot be read into Int32")]
    public void ABadFile_IsRefusedWithItsLine(string text, string message) =>
        Assert.Contains(
            message,
            Assert.ThrowsAny<DryadException>(() => _context.ReadJson<int>(_folder.Write("a.json", text)).ToList()).Message
        );

    public sealed record Note(int Id, string Text);
}
