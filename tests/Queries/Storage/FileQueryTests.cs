using System.Text;

namespace DryadNet.Tests.Storage;

public sealed class FileQueryTests : IDisposable
{
    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = Contexts.Create(new() { PartitionBytes = 64 << 10 });

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Fact]
    public void AccessLog_GivesThePublishedAnswers()
    {
        string path = TestEnvironment.Data("logs/apache-access.log");
        IQueryable<string> lines = _context.ReadLines(path);
        Assert.Equal(
            [("200", 9126), ("206", 45), ("301", 164), ("304", 445), ("403", 2), ("404", 213), ("416", 2), ("500", 3)],
            lines.CountBy(line => Word(line, 8)).AsEnumerable().Select(count => (count.Key, count.Value)).Order()
        );
        Assert.Equal(1753, lines.Select(line => Word(line, 0)).Distinct().Count());
        Assert.Equal(2_747_282_740, lines.Select(line => Word(line, 9)).Where(size => size != "-").Sum(size => long.Parse(size)));
        Assert.Equal([8899L], lines.WithSource().Where(line => !line.Value.EndsWith('"')).Select(line => line.Position));
    }

    [Theory]
    [InlineData("out.txt")]
    [InlineData("out.txt.gz")]
    [InlineData("out.zst/")]
    public void Job_MayReplaceItsInput_AndKeepsTheOrder(string name)
    {
        _context.Range(0, 50_000, 7).Select(n => "n" + n).WriteLines(_folder[name]);
        _context.ReadLines(_folder[name]).Where(line => !line.EndsWith('7')).WriteLines(_folder[name]);
        Assert.Equal(Enumerable.Range(0, 50_000).Where(n => n % 10 != 7).Select(n => "n" + n), _context.ReadLines(_folder[name]));
    }

    [Fact]
    public void SortedRecords_AreWrittenToOneFile()
    {
        _context.Range(0, 200_000).Select(n => new Pair(n * 7919 % 100_003, n)).WriteRecords(_folder["in/"]);
        JobStatus status = _context.ReadRecords<Pair>(_folder["in"]).OrderBy(pair => pair.Key).WriteRecords(_folder["out.bin"]);
        Assert.Equal(
            Enumerable.Range(0, 200_000).Select(n => new Pair(n * 7919L % 100_003, n)).OrderBy(pair => pair.Key),
            System.Runtime.InteropServices.MemoryMarshal.Cast<byte, Pair>(File.ReadAllBytes(_folder["out.bin"])).ToArray()
        );
        Assert.True(status.BytesRead >= 200_000 * 16);
    }

    [Fact]
    public void WithSource_NamesFileAndLine_AndMustFollowASource()
    {
        File.WriteAllText(_folder["a.txt"], "café\nb", Encoding.Latin1);
        File.WriteAllText(_folder["b.txt"], "c\r\n", Encoding.Unicode);
        IQueryable<string> lines = _context.ReadLines(_folder.Path, Encoding.Latin1);
        Assert.Equal(
            [new("café", _folder["a.txt"], 1), new("b", _folder["a.txt"], 2), new Sourced<string>("c", _folder["b.txt"], 1)],
            lines.WithSource()
        );
        Assert.Equal(["c"], lines.WithSource().Where(line => line.Uri != _folder["a.txt"]).Select(line => line.Value));
        Assert.Contains("directly after", Assert.Throws<DryadPlanException>(() => lines.Take(1).WithSource()).Message);
        Assert.Equal([new Sourced<int>(7, "", 1)], new[] { 7 }.AsQueryable().WithSource());
    }

    [Fact]
    public void Files_CanBeShuffled_AndOpenedAnywhere()
    {
        _folder.Write("a", "three");
        _folder.Write("b", "one");
        Assert.Equal(["one", "three"], _context.ReadFiles(_folder.Path).RoundRobinPartition(2).OrderBy(file => file.Length).Map(Text));
    }

    [Fact]
    public void Table_IsWrittenQueriedAndReadAsAnotherType()
    {
        Visit[] visits = [.. Enumerable.Range(0, 20_000).Select(i => new Visit(i % 100, i % 3 == 0 ? null : $"page/{i % 5}", [i]))];
        using DryadTable<Visit> table = _context.From(visits).HashPartition(visit => visit.User, 4).ToDryadTable(_folder["t"]);
        Assert.Equal((4, 20_000), (table.PartitionCount, table.RecordCount));
        Assert.Equal(visits.Sum(visit => visit.Times[0]), table.Sum(visit => visit.Times[0]));
        Assert.Equal(
            visits.Select(visit => new Slim(visit.Page, visit.User, 0)).OrderBy(slim => slim.User),
            _context.GetTable<Slim>(_folder["t"]).OrderBy(slim => slim.User)
        );

        table.ToDryadTable(_folder["by-page"], new() { PartitionBy = ["Page"] });
        Assert.Equal(
            visits.Count(visit => visit.Page == "page/2"),
            _context.GetTable<Slim>(_folder["by-page"]).Count(slim => slim.Page == "page/2")
        );
    }

    [Fact]
    public void Table_RemembersItsPartitioningAndOrder_SoThatLaterJobsShuffleNothing()
    {
        Assert.SkipWhen(Environment.GetEnvironmentVariable("DRYADNET_TARGET") == "debug", "The debug context shuffles nothing.");
        IQueryable<Pair> pairs = _context.Range(0, 50_000, 3).Select(n => new Pair(n * 7919 % 10_007, n));
        DryadTable<Pair> hashed = pairs.HashPartition(pair => pair.Key, 4).ToDryadTable(_folder["hashed"]);
        Assert.NotEqual(0, Shuffled(pairs));
        Assert.Equal(0, Shuffled(hashed));
        Assert.Equal(
            pairs.ToList().GroupBy(p => p.Key, (_, all) => all.Sum(p => p.Value)).Order(),
            _context.ReadRecords<long>(_folder["sums"]).Order()
        );

        DryadTable<Pair> sorted = pairs.OrderBy(pair => pair.Key).ToDryadTable(_folder["sorted"]);
        Assert.Equal(0, sorted.OrderBy(pair => pair.Key).WriteRecords(_folder["pairs"]).RecordsShuffled);
        Assert.Equal(pairs.ToList().OrderBy(pair => pair.Key), _context.ReadRecords<Pair>(_folder["pairs"]));

        long Shuffled(IQueryable<Pair> source) =>
            source.GroupBy(pair => pair.Key).Select(group => group.Sum(pair => pair.Value)).WriteRecords(_folder["sums"]).RecordsShuffled;
    }

    [Fact]
    public void TableOfAnAnonymousType_IsReadBack()
    {
        var squares = _context.Range(0, 1000, 3).Select(n => new { N = n, Text = "x" + n }).ToDryadTable(_folder["t"]);
        Assert.Equal(Enumerable.Range(0, 1000).Select(n => new { N = (long)n, Text = "x" + n }), squares);
    }

    [Fact]
    public void BadArguments_AreRefusedAtTheCall()
    {
        Assert.Throws<ArgumentOutOfRangeException>(() => _context.Range(0, -1));
        Assert.Throws<ArgumentOutOfRangeException>(() => _context.Range(long.MaxValue, 2));
        Assert.Throws<ArgumentOutOfRangeException>(() => _context.Range(0, 1, 0));
        Assert.Throws<ArgumentNullException>(() => _context.ReadLines(null));
        Assert.Throws<DryadPlanException>(() => _context.ReadRecords<(byte, long)>(_folder.Path).Count());
        Assert.Throws<DryadPlanException>(() => new[] { "a" }.AsQueryable().WriteLines(_folder["a"]));
    }

    private static string Word(string line, int index) => line.Split(' ')[index];

    private static string Text(DryadFile file)
    {
        using var reader = new StreamReader(file.OpenRead());
        return reader.ReadToEnd();
    }

    private record struct Pair(long Key, long Value);

    private sealed record Visit(int User, string Page, int[] Times);

    private record struct Slim(string Page, long User, int Gained);
}
