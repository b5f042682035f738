using System.Diagnostics;
using System.Text.Json.Nodes;
using DryadNet.Monitoring;

namespace DryadNet.Browser.Tests;

/// <summary>
/// A query with one slow lambda. On a busy machine the rest of it can take any time, so the lambda is made slower until it has its share.
/// A profile that charges the wrong operator never gets there.
/// </summary>
[Collection(nameof(Monitored))]
public sealed class ProfileTimeTests(Monitored shared) : IDisposable
{
    private const int Rows = 4000;
    private const int SlowRows = 4;
    private static readonly int[] Milliseconds = [0, 30, 120, 500, 2000, 8000];

    /// <summary>Each query calls Slow in the operator that its name starts with, and is quick elsewhere.</summary>
    private static readonly Dictionary<string, Func<IQueryable<long>, Delay, object>> Queries = new()
    {
        ["Where"] = (rows, d) => rows.Select(n => Quick(n)).Where(n => Slow(n, d) % 2 == 0).Sum(n => Quick(n)),
        ["Select whose value is used after a shuffle"] = (rows, d) =>
            rows.Select(n => new { n, Late = Slow(n, d) })
                .Where(x => Quick(x.n) >= 0)
                .GroupBy(x => x.n % 9)
                .Select(g => g.Max(x => x.Late))
                .ToArray(),
        ["GroupBy with a slow key"] = (rows, d) => rows.GroupBy(n => Slow(n, d) % 9).Select(g => g.Sum(n => Quick(n))).ToArray(),
        ["OrderBy with a slow key"] = (rows, d) => rows.OrderBy(n => Slow(n, d)).Select(n => Quick(n)).ToArray(),
        ["Select with a slow aggregate"] = (rows, d) => rows.GroupBy(n => Quick(n) % 9).Select(g => g.Sum(n => Slow(n, d))).ToArray(),
        ["Select with a slow condition in an aggregate"] = (rows, d) =>
            rows.GroupBy(n => Quick(n) % 9).Select(g => g.Key > 0 ? g.Where(n => Slow(n, d) > 5).Sum() : 0).ToArray(),
        ["Sum"] = (rows, d) => rows.Where(n => Quick(n) >= 0).Sum(n => Slow(n, d)),
        ["Join with a slow result"] = (rows, d) =>
            rows.Join(rows, n => Quick(n), m => m, (n, m) => Slow(m, d)).Where(n => Quick(n) > 0).Count(),
        ["Join with a slow key"] = (rows, d) => rows.Join(rows, n => n, m => Slow(m, d), (n, m) => Quick(m)).ToArray(),
        ["Map"] = (rows, d) => rows.Map(d.Pass).Where(n => Quick(n) > 0).ToArray(),
        ["MapAsync"] = (rows, d) => rows.MapAsync((n, _) => new ValueTask<long>(Task.Run(() => d.Pass(n)))).Count(n => Quick(n) > 0),
        ["SelectMany"] = (rows, d) => rows.SelectMany(n => SlowItems(n, d)).Select(n => Quick(n)).Count(),
        ["Apply"] = (rows, d) => rows.Where(n => Quick(n) >= 0).Apply(all => all.Select(n => Slow(n, d))).Select(n => Quick(n)).Count(),
        ["Where before a sequential consumer"] = (rows, d) => rows.Where(n => Slow(n, d) >= 0).Aggregate((a, b) => Quick(a) ^ b),
    };

    private readonly LocalJobs _jobs = new();

    public static TheoryData<string, bool> Cases =>
        [.. Queries.Keys.Select(name => (name, false)), ("Where", true), ("Join with a slow result", true)];

    public void Dispose() => _jobs.Dispose();

    [Theory]
    [MemberData(nameof(Cases))]
    public void SlowLambda_GetsMostOfTheTime(string name, bool spins)
    {
        using DryadContext context = _jobs.Open(new() { Parallelism = 2 });

        AssertReachesItsShare(milliseconds =>
        {
            Queries[name](context.Range(0, Rows, 4), new Delay(milliseconds, spins));
            return _jobs.Operators.Where(line => IsSlow(line.Operator, name.Split(' ')[0])).Sum(line => line.TimeShare ?? 0);
        });
        Assert.InRange(_jobs.Operators.Sum(line => line.TimeShare ?? 0), 0.8, 1.000001);
    }

    [Theory]
    [InlineData("Where")]
    [InlineData("Where before a sequential consumer")]
    public void OnACluster_SlowLambda_GetsMostOfTheTime_AndIsNamedInTheDiagnosis(string name)
    {
        using DryadContext context = shared.Cluster.Connect();

        AssertReachesItsShare(milliseconds =>
        {
            Queries[name](context.Range(0, Rows, 4), new Delay(4 * milliseconds, Spins: false));
            JsonNode job = JsonNode.Parse(ChildProcess.Succeed(ChildProcess.Dryad("job", "last", "--json"), shared.Cluster.Variables));
            bool isNamed = job["diagnosis"]
                .AsArray()
                .Any(found => (string)found["kind"] == "dominant-operator" && IsSlow((string)found["title"], "Where"));
            return job["operators"]
                .AsArray()
                .Where(line => isNamed && IsSlow((string)line["operator"], "Where"))
                .Sum(line => (double?)line["timeShare"] ?? 0);
        });
    }

    private static void AssertReachesItsShare(Func<int, double> shareWith)
    {
        List<double> shares = [];
        foreach (int milliseconds in Milliseconds)
        {
            shares.Add(shareWith(milliseconds));
            if (milliseconds > 0 && shares[^1] >= 0.8)
            {
                return;
            }
        }

        Assert.Fail($"The slow operator's shares were only {string.Join(", ", shares)}.");
    }

    private static bool IsSlow(string code, string name) =>
        code?.StartsWith(name + "(") == true && (code.Contains("Slow") || name is "Map" or "MapAsync" or "Apply");

    private static long Quick(long n) => n;

    private static long Slow(long n, Delay delay) => delay.Pass(n);

    private static IEnumerable<long> SlowItems(long n, Delay delay)
    {
        yield return n;
        yield return delay.Pass(n);
    }

    private sealed record Delay(int Milliseconds, bool Spins)
    {
        public long Pass(long n)
        {
            long started = Stopwatch.GetTimestamp();
            while (n % (Rows / SlowRows) == 500 && Stopwatch.GetElapsedTime(started).TotalMilliseconds < Milliseconds)
            {
                if (!Spins)
                {
                    Thread.Sleep(Milliseconds);
                }
            }

            return n;
        }
    }
}
