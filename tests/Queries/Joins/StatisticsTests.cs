using System.Text.RegularExpressions;
using DryadNet.Engine;
using DryadNet.Execution;

namespace DryadNet.Tests.Joins;

/// <summary>What the planner learns of sources, as Explain shows it.</summary>
public sealed partial class StatisticsTests : IDisposable
{
    private static readonly Visit[] Visits =
    [
        .. Enumerable
            .Range(0, 30_000)
            .Select(i => new Visit(i / 3, $"page {Vertex.StableHash.Of((ulong)i) % 40}", i % 10 == 0 ? null : i % 7)),
    ];

    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = Contexts.Create(new DryadOptions { PartitionBytes = 64 << 10 });

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Theory]
    [InlineData("parquet")]
    [InlineData("csv")]
    [InlineData("table")]
    public void Estimates_AreNearTheRealRows(string format)
    {
        IQueryable<Visit> visits = Store(Visits, format);
        Assert.InRange(Estimated(visits, "read"), 22_000, 40_000);
        Assert.InRange(Estimated(visits.Where(v => v.Page == "page 7"), "filter:"), 500, 1000);
        Assert.InRange(Estimated(visits.Where(v => v.Rating == null), "filter:"), 2000, 4500);
        Assert.InRange(Estimated(visits.Where(v => v.Session >= 2000 && v.Session < 3000), "filter:"), 2000, 4500);
        Assert.InRange(Estimated(visits.DistinctBy(v => v.Session), "final aggregate"), 7000, 14_000);
    }

    [Fact]
    public void FileThatIsWrittenAnew_GetsNewStatistics()
    {
        Assert.Equal(30_000, Estimated(Store(Visits, "parquet"), "read"));
        File.Delete(_folder["visits.parquet"]);
        Assert.Equal(120, Estimated(Store(Visits[..120], "parquet"), "read"));
    }

    [Fact]
    public void BadRowInTheSample_IsLeftForTheJobToReport()
    {
        IQueryable<Visit> visits = _context.ReadCsv<Visit>(_folder.Write("bad.csv", "Session,Page,Rating\n1,a,2\nx,b,3\n"));
        Assert.InRange(Estimated(visits, "read"), 1, 10);
        Assert.Contains("bad.csv", Assert.Throws<DryadJobException>(() => Joined(visits).Count()).Message, StringComparison.Ordinal);
    }

    [Fact]
    public void QueryThatIsCancelledWhileItFetchesStatistics_StartsNoJobOfItsOwn()
    {
        Store(Visits[..120], "parquet");
        using var cancellation = new CancellationTokenSource();
        DryadOptions options = OptionChecks.Validate(null);
        using var local = new LocalBackend(options);
        int jobs = 0;
        void Cancel()
        {
            jobs++;
            cancellation.Cancel();
        }

        using var context = new DryadContext(new EngineProvider(options, new SharedBackend(local) { OnSubmit = Cancel }));
        IQueryable<Visit> visits = context.ReadParquet<Visit>(_folder["visits.parquet"]);
        OperationCanceledException error = Assert.ThrowsAny<OperationCanceledException>(() =>
            visits.Join(visits, a => a.Session, b => b.Session, (a, _) => a.Page).Materialize(cancellation.Token)
        );
        Assert.Equal((cancellation.Token, 1), (error.CancellationToken, jobs));
    }

    [GeneratedRegex(@"\(about ([\d,]+) rows?\)$")]
    private static partial Regex Rows();

    private IQueryable<int> Joined(IQueryable<Visit> visits) =>
        visits.Join(_context.From(Enumerable.Range(0, 100_000).ToArray()), v => v.Session, n => n, (_, n) => n);

    /// <summary>The estimate of the first such step, other than a read of the numbers or of an earlier stage.</summary>
    private int Estimated(IQueryable<Visit> visits, string step)
    {
        Contexts.RequireEngine();
        string[] lines = Joined(visits).Explain().Split('\n');
        string line = lines.First(line => Regex.IsMatch(line, $"^  (?!read a|read stage){step}"));
        return int.Parse(Rows().Match(line).Groups[1].Value.Replace(",", ""));
    }

    private IQueryable<Visit> Store(Visit[] rows, string format)
    {
        string path = _folder[$"visits.{format}"];
        IQueryable<Visit> source = _context.From(rows, 4);
        switch (format)
        {
            case "parquet":
                source.WriteParquet(path);
                return _context.ReadParquet<Visit>(path);
            case "csv":
                source.WriteCsv(path);
                return _context.ReadCsv<Visit>(path);
            default:
                source.ToDryadTable(path);
                return _context.GetTable<Visit>(path);
        }
    }

    public sealed record Visit(int Session, string Page, int? Rating);
}
