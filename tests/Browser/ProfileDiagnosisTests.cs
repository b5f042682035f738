using DryadNet.Monitoring;

namespace DryadNet.Browser.Tests;

/// <summary>The findings that go by the rows of operators.</summary>
public sealed class ProfileDiagnosisTests : IDisposable
{
    private readonly LocalJobs _jobs = new();

    public void Dispose() => _jobs.Dispose();

    [Fact]
    public void JoinOnARepeatedKey_MultipliesItsRows_AndOneOnAUniqueKeyDoesNot()
    {
        using DryadContext context = _jobs.Open();

        Assert.Equal(400_000, context.Range(0, 2000).Join(context.Range(0, 2000), n => n % 10, m => m % 10, (n, m) => n + m).Count());
        Finding finding = Assert.Single(Found(FindingKind.MultiplyingJoin));
        Assert.StartsWith("Join(n => (n % 10)", finding.Title);
        Assert.Contains("400 k rows from 2,000 and 2,000", finding.Evidence);

        Assert.Equal(400_000, context.Range(0, 400_000).Join(context.Range(0, 10), n => n % 10, m => m, (n, m) => n + m).Count());
        Assert.Empty(Found(FindingKind.MultiplyingJoin));
    }

    [Theory]
    [InlineData(2000, 2000)]
    [InlineData(500, 8000)]
    [InlineData(8000, 500)]
    public void JoinThatAbsorbsAFilter_CountsThePairsThatItTested_AndMultipliesItsRows(int left, int right)
    {
        using DryadContext context = _jobs.Open();
        static IQueryable<long> Query(IQueryable<long> ns, IQueryable<long> ms) =>
            from n in ns
            join m in ms on n % 10 equals m % 10
            where n + m == 100
            select n;

        Assert.Equal(21, Query(context.Range(0, left, 3), context.Range(0, right, 2)).Count());

        OperatorProfile join = Assert.Single(_jobs.Operators, line => line.PairsTested is not null);
        Assert.Contains("and a condition", join.Action);
        Assert.Equal("tested 400 k pairs", join.Remark());
        Assert.Equal((400_000, 21), (join.PairsTested, join.RowsOut));
        Assert.EndsWith("After its condition, 21 were left.", Assert.Single(Found(FindingKind.MultiplyingJoin)).Evidence);
    }

    [Theory]
    [InlineData("Select", true)]
    [InlineData("Where", true)]
    [InlineData("Where with a call", true)]
    [InlineData("Select by key", false)]
    [InlineData("Select by range", false)]
    [InlineData("Select of one value", false)]
    public void SubqueryWithoutAKey_IsScannedForEachRow(string name, bool isScanned)
    {
        using DryadContext context = _jobs.Open();
        (IQueryable<long> rows, IQueryable<long> others) = (context.Range(0, 2000), context.Range(0, 1000));

        _ = name switch
        {
            "Select" => rows.Select(n => others.Count(m => (n ^ m) % 7 == 0)).Max(),
            "Where" => rows.Where(n => others.Any(m => (n ^ m) == 5000)).Count(),
            "Where with a call" => rows.Where(n => others.Select(m => Mix(n, m)).Max() > 5).Count(),
            "Select by key" => rows.Select(n => others.Count(m => m == n)).Max(),
            "Select by range" => rows.Select(n => others.Count(m => m >= n && m < n + 5)).Max(),
            _ => rows.Select(n => (int)n + others.Count()).Max(),
        };

        Assert.Equal(isScanned ? 1 : 0, Found(FindingKind.PerRowScan).Count);
        Assert.All(Found(FindingKind.PerRowScan), finding => Assert.StartsWith(name.Split(' ')[0] + "(n =>", finding.Title));
        Assert.All(Found(FindingKind.PerRowScan), finding => Assert.Contains("2,000 rows goes through up to 1,000 rows", finding.Evidence));
    }

    private static long Mix(long n, long m) => n ^ m;

    private List<Finding> Found(FindingKind kind) => Diagnosis.Of(_jobs.Last).FindAll(finding => finding.Kind == kind);
}
