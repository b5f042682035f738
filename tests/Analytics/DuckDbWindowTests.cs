using System.Linq.Expressions;
using DryadNet.Tests.Windows;
using DuckDB.NET.Data;

namespace DryadNet.Analytics.Tests;

/// <summary>Windows and exact statistics of one Parquet file, on DuckDB and in a context whose memory holds a fraction of it.</summary>
public sealed class DuckDbWindowTests : IDisposable
{
    private const int Rows = 30_000;

    private static readonly string[] Functions =
    [
        "row_number() OVER w",
        "rank() OVER ties",
        "dense_rank() OVER ties",
        "lag(Bonus, 2, -1) OVER w",
        "length(lead(Page) OVER w)",
        "sum(Price) OVER (w ROWS UNBOUNDED PRECEDING)",
        "avg(Bonus) OVER (w ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING)",
        "max(Bonus) OVER (w ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING)",
        "min(Score + Id) OVER (w ROWS 400 PRECEDING)",
        "stddev_samp(Price) OVER (w ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)",
        // A RANGE frame also holds the later rows of the same time.
        "count(*) OVER (ties RANGE INTERVAL 90 MINUTES PRECEDING) - count(*) OVER (ties RANGE CURRENT ROW) + row_number() OVER w - rank() OVER ties + 1",
    ];

    private static readonly Expression<Func<WindowRow<Click>, double?[]>> Selector = w =>
        new double?[]
        {
            w.RowNumber,
            w.Rank,
            w.DenseRank,
            w.Lag(c => c.Bonus, -1, 2),
            w.Lead(c => c.Page == null ? (int?)null : c.Page.Length, null, 1),
            (double)w.Running.Sum(c => c.Price),
            w.Rows(2, 1).Average(c => c.Bonus),
            w.Rows(3, -2).Max(c => c.Bonus),
            w.Rows(400, 0).Min(c => c.Score + c.Id),
            w.All.StandardDeviation(c => c.Price),
            w.Within(c => c.Time, TimeSpan.FromMinutes(90)).Count(),
        };

    private readonly TempFolder _folder = new();
    private readonly DuckDBConnection _duck = new("DataSource=:memory:");
    private readonly DryadContext _context = DryadContext.Local(new DryadOptions { MemoryBytes = 512 << 10, PartitionBytes = 32 << 10 });
    private readonly IQueryable<Click> _clicks;

    public DuckDbWindowTests()
    {
        string file = _folder["clicks.parquet"];
        _context.From(Click.Make(Rows)).WriteParquet(file);
        _clicks = _context.ReadParquet<Click>(file);
        _duck.Open();
        Query($"SET autoinstall_known_extensions = false; CREATE TABLE clicks AS FROM read_parquet('{file.Replace("'", "''")}')");
    }

    private IQueryable<Click> ByTime => _clicks.OrderBy(c => c.Time);

    public void Dispose()
    {
        _duck.Dispose();
        _context.Dispose();
        _folder.Dispose();
    }

    [Fact]
    public void WindowsByNumber_Agree() => Compare(Windowed(Functions, "PARTITION BY \"User\""), ByTime.Window(c => c.User, Selector));

    [Fact]
    public void WindowsByTextWithNulls_Agree() => Compare(Windowed(Functions, "PARTITION BY Page"), ByTime.Window(c => c.Page, Selector));

    [Fact]
    public void OneWindow_Agrees() => Compare(Windowed(Functions, ""), ByTime.Window(Selector));

    [Fact]
    public void PercentilesOfFrames_Agree_AndSpill()
    {
        IQueryable<double?[]> ours = ByTime.Window(
            c => c.User,
            w =>
                new[]
                {
                    w.Rows(700, -1).Percentile(c => c.Bonus, 0.3),
                    w.Running.Percentile(c => c.Score, 0.5),
                    w.All.Percentile(c => c.Id, 0.9),
                }
        );
        string[] functions =
        [
            "quantile_cont(Bonus, 0.3) OVER (w ROWS BETWEEN 700 PRECEDING AND 1 PRECEDING)",
            "median(Score) OVER (w ROWS UNBOUNDED PRECEDING)",
            "quantile_cont(Id, 0.9) OVER (PARTITION BY \"User\")",
        ];
        Compare(Windowed(functions, "PARTITION BY \"User\""), ours);
        Assert.Contains(ours.WriteJsonLines(_folder["out.jsonl"]).Stages, stage => stage.Name.Contains("Window") && stage.BytesSpilled > 0);
    }

    [Fact]
    public void StatisticsOfQueriesAndGroups_Agree()
    {
        const string Statistics = "median(Bonus), quantile_cont(Price::DOUBLE, 0.99), stddev_samp(Bonus)";
        Compare(
            $"SELECT {Statistics} FROM clicks",
            [
                [
                    _clicks.Percentile(c => c.Bonus, 0.5),
                    (double)_clicks.Percentile(c => c.Price, 0.99),
                    _clicks.StandardDeviation(c => c.Bonus),
                ],
            ]
        );

        // There are so few pages that their values are collected before the shuffle, and too many scores for that.
        foreach (
            (string column, Expression<Func<Click, string?>> key) in new (string, Expression<Func<Click, string?>>)[]
            {
                ("Page", c => c.Page),
                ("Score", c => $"{c.Score}"),
            }
        )
        {
            IQueryable<double?[]> ours = _clicks
                .GroupBy(key)
                .Select(g =>
                    new[] { g.Percentile(c => c.Bonus, 0.5), (double)g.Percentile(c => c.Price, 0.99), g.StandardDeviation(c => c.Bonus) }
                );
            Compare($"SELECT {Statistics} FROM clicks GROUP BY {column} ORDER BY min(Id)", ours);
            Assert.Equal(column == "Page", ours.Explain().Contains("partial aggregate"));
        }
    }

    private static string Windowed(string[] functions, string partition) =>
        $"""
            SELECT {string.Join(", ", functions)} FROM clicks
            WINDOW w AS ({partition} ORDER BY "Time", Id), ties AS ({partition} ORDER BY "Time") ORDER BY "Time", Id
            """;

    private void Compare(string sql, IEnumerable<double?[]> ours) =>
        Assert.Equal(
            Query($"SELECT COLUMNS(*)::DOUBLE FROM ({sql})"),
            ours.ToList(),
            (expected, actual) =>
                expected.Length == actual.Length
                && expected
                    .Zip(actual)
                    .All(pair => pair.First == pair.Second || Math.Abs((pair.First - pair.Second) / pair.First ?? 1) < 1e-11)
        );

    private List<double?[]> Query(string sql)
    {
        using DuckDBCommand command = _duck.CreateCommand();
        command.CommandText = sql;
        using DuckDBDataReader reader = command.ExecuteReader();
        List<double?[]> rows = [];
        while (reader.Read())
        {
            rows.Add([.. Enumerable.Range(0, reader.FieldCount).Select(i => reader.GetValue(i) as double?)]);
        }

        return rows;
    }
}
