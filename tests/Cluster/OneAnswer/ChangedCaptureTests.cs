using System.Collections.Concurrent;
using System.Text;
using System.Text.Json.Nodes;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class ChangedCaptureTests(Everywhere everywhere)
{
    private static readonly int[] Numbers = [1, 2, 2, 3];
    private static readonly List<int> Rejects = [];
    private static readonly Dictionary<int, int> Memo = [];
    private static readonly Random Dice = new(1);

    private int _calls;

    private interface ISink
    {
        int Take(int value);
    }

    [Fact]
    public void Mutator_InAnExpression_IsRefused()
    {
        (HashSet<int> seen, StringBuilder text, ConcurrentDictionary<int, int> counts, int bad) = ([], new(), [], 0);
        everywhere.Refused(Numbers, q => q.Where(x => seen.Add(x)), "'seen'", "HashSet<Int32>.Add", "Distinct");
        everywhere.Refused(Numbers, q => q.Select(x => text.Append(x).Length), "'text'", "StringBuilder.Append");
        everywhere.Refused(Numbers, q => q.Select(x => Interlocked.Increment(ref bad)), "'bad'", "Interlocked.Increment", "DryadCounter");
        everywhere.Refused(Numbers, q => q.Select(x => counts.AddOrUpdate(x, 1, (_, n) => n + 1)), "'counts'");
        everywhere.Refused(Numbers, q => q.Where(x => counts.TryAdd(x, 0)), "'counts'");
        everywhere.Refused(Numbers, q => q.Select(x => Keep(seen, x)), "'seen'", "ChangedCaptureTests.Keep");
    }

    [Fact]
    public void Change_InADelegate_IsRefused()
    {
        (int bad, int[] slots, bool first, int? previous, List<int> rejects) = (0, new int[4], true, null, []);
        Dictionary<int, List<int>> lists = new() { [1] = [] };
        Action<int> report = rejects.Add;
        Refused(x => Interlocked.Increment(ref bad), "'bad'");
        Refused(x => bad += x, "'bad'");
        Refused(x => slots[x]++, "'slots'");
        Refused(x => first ? Convert.ToInt32(first = false) : x, "'first'");
        Refused(x => (previous ??= x), "'previous'");
        Refused(x => ++_calls, "_calls'");
        Refused(x => Do(() => rejects.Add(x)), "'rejects'");
        Refused(x => Do(() => lists[1].Add(x)), "'lists[]'");
        Refused(x => Do(() => report(x)), "'report'");
        Refused(x => Enumerable.Range(0, x).Count(n => bad++ > n), "'bad'");
        Refused(x => Later(rejects, x).Result, "'rejects'");
        everywhere.Refused(Numbers, q => q.FlatMap(Counted), "_calls'");
    }

    [Fact]
    public void Change_ThroughAViewOrAnItem_IsRefused()
    {
        (byte[] bytes, int[,] grid, JsonArray json, List<Tally> tallies, List<string> errors) = (
            new byte[4],
            new int[4, 1],
            [],
            [new()],
            []
        );
        using IEnumerator<int> next = Numbers.AsEnumerable().GetEnumerator();
        Refused(x => Do(() => bytes.AsSpan().Fill((byte)x)), "'bytes'");
        Refused(x => Do(() => BitConverter.TryWriteBytes(bytes, x)), "'bytes'");
        Refused(x => grid[x, 0]++, "'grid'");
        Refused(x => Do(() => json.Add(x)), "'json'");
        Refused(x => next.MoveNext() ? next.Current : x, "'next'");
        Refused(x => tallies.Where(tally => tally != null).ToList()[0].Total++, "'tallies[].Total'");
        Refused(x => Do(() => tallies.ForEach(tally => tally.Total++)), "'tallies[].Total'");
        Refused(x => errors.Count < 2 ? Do(() => errors.Add("bad")) : x, "'errors'");
    }

    [Fact]
    public void Change_OfAnElement_IsRefused_IfTheProgramHoldsIt()
    {
        everywhere.Refused([new Tally()], q => q.Map(tally => ++tally.Total), "'Tally.Total'", "From", "new object");
        everywhere.Same(Numbers, q => q.Select(x => new Tally { Total = x }).Map(tally => ++tally.Total));
    }

    [Fact]
    public void Change_OfAStatic_IsRefused()
    {
        Refused(x => Do(() => Rejects.Add(x)), "static 'ChangedCaptureTests.Rejects'");
        Refused(x => Memo.TryGetValue(x, out int known) ? known : Memo[x] = -x, "ConcurrentDictionary");
        Refused(x => Dice.Next(x), "Random.Shared");
    }

    [Fact]
    public void Service_IsJudgedByItsOwnClass()
    {
        (ISink keeping, ISink doubling) = (new Keeping(), new Doubling());
        everywhere.Refused(Numbers, q => q.Select(x => keeping.Take(x)), "'keeping._all'");
        everywhere.Same(Numbers, q => q.Select(x => doubling.Take(x)));
    }

    [Fact]
    public void HarmlessChanges_StayAllowed()
    {
        (ConcurrentDictionary<int, string> cache, List<int> given, (int A, int B) pair) = ([], [5], (1, 2));
        ILogger logger = LoggerFactory.Create(_ => { }).CreateLogger("test");
        everywhere.Same(
            Numbers,
            q =>
                q.Map(x =>
                {
                    logger.LogInformation("Saw {Number}", x);
                    (List<int> own, var copy, int total) = (given, pair, 0);
                    own = [.. own];
                    own.Add(x);
                    own.ForEach(n => total += n);
                    copy.A += total;
                    return $"{cache.GetOrAdd(x, key => $"#{key}")} {copy} {Keep([], x)} {new Keeping().Take(x)} {Random.Shared.Next(1)}";
                })
        );
    }

    [Fact]
    public void LoopThatChangesWhatTheQueryReads_IsRefused_AndTheRemedyWorks() =>
        everywhere.Each(context =>
        {
            IQueryable<int> digits = context.Range(0, 150_000).Select(n => (int)n % 4);
            (HashSet<int> seen, int best) = ([], -1);
            Assert.Contains(
                "'seen'",
                Assert.Throws<DryadPlanException>(() => Loop(digits.Where(x => !seen.Contains(x)), x => seen.Add(x))).Message
            );
            Assert.Contains("'best'", Assert.Throws<DryadPlanException>(() => Loop(digits.Where(x => x > best), x => best = x)).Message);

            seen.Clear();
            Assert.Equal(4, Loop(digits.AsEnumerable().Where(x => !seen.Contains(x)), x => seen.Add(x)));

            // LINQ too has filtered all before a sort gives its first element.
            seen.Clear();
            Assert.Equal(9, Loop(digits.Take(9).Where(x => !seen.Contains(x)).OrderBy(x => x), x => seen.Add(x)));
        });

    private static int Loop(IEnumerable<int> query, Action<int> body)
    {
        int turns = 0;
        foreach (int element in query)
        {
            body(element);
            turns++;
        }

        return turns;
    }

    private static bool Keep(HashSet<int> set, int value) => set.Add(value);

    private static int Do(Action action)
    {
        action();
        return 0;
    }

    private static async Task<int> Later(List<int> list, int value)
    {
        await Task.Yield();
        list.Add(value);
        return value;
    }

    private IEnumerable<int> Counted(int value)
    {
        _calls++;
        yield return value;
    }

    private void Refused(Func<int, int> selector, string name) => everywhere.Refused(Numbers, q => q.Map(selector), "changes", name);

    private sealed class Tally
    {
        public int Total { get; set; }
    }

    private sealed class Keeping : ISink
    {
        private readonly List<int> _all = [];

        public int Take(int value)
        {
            _all.Add(value);
            return _all.Count;
        }
    }

    private sealed class Doubling : ISink
    {
        public int Take(int value) => 2 * value;
    }
}
