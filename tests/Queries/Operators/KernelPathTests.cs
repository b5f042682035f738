using System.Globalization;

namespace DryadNet.Tests.Operators;

/// <summary>Inputs that are large or regular enough for the shortcuts of groupings, shuffles and joins.</summary>
public sealed class KernelPathTests
{
    [Theory]
    [InlineData(100)]
    [InlineData(12_000)]
    public void GroupsOfOneDictionaryColumn_AreLinqs_AcrossRowGroups(int texts)
    {
        Visit[] visits =
        [
            .. Enumerable
                .Range(0, 90_000)
                .Select(i => new Visit(
                    i,
                    i % 3 == 0 ? $"{(i % 2 == 0 ? "a" : "A")} text too long to lie in its row, {i * 7919L % texts}" : ""
                )),
        ];
        using DryadContext context = Contexts.Create();
        using var folder = new TempFolder();
        string path = Path.Combine(folder.Path, "visits");
        context.From(visits, 3).WriteParquet(path);
        Func<IQueryable<Visit>, object>[] queries =
        [
            q => q.Select(v => v.Page).Distinct(),
            q => q.GroupBy(v => v.Page.ToUpperInvariant()).Select(g => new { g.Key, Sum = g.Sum(v => (long)v.Id) }),
            q => q.GroupBy(v => v.Page.Length).Select(g => new { g.Key, g.Last().Id }),
            q => q.CountBy(v => v.Page, StringComparer.OrdinalIgnoreCase),
        ];

        foreach (Func<IQueryable<Visit>, object> query in queries)
        {
            Linq.Check(Outcome.Of(() => query(context.ReadParquet<Visit>(path))).Difference(Outcome.Of(() => query(visits.AsQueryable()))));
        }
    }

    [Fact]
    public void NearlySortedKeys_ReachTheirRanges()
    {
        int[] keys = [.. Enumerable.Range(0, 4000).Select(i => i % 500 == 0 ? 4000 - i : i)];
        int[] boundaries = [500, 501, 2000, 3999];
        using DryadContext context = Contexts.Create();
        IQueryable<int> ranged = context.From(keys, 3).RangePartitionAt(key => key, boundaries);

        Assert.Equal(
            keys.Join(keys, a => a, b => b, (a, b) => a + b).Order(),
            context.From(keys, 2).OrderBy(key => key).Join(ranged, a => a, b => b, (a, b) => a + b).AsEnumerable().Order()
        );
        var finder = new Vertex.RangeFinder();
        Assert.Equal(keys.Select(key => boundaries.Count(cut => cut <= key)), keys.Select(key => finder.Find(boundaries, key)));
    }

    [Fact]
    public void ConditionOnBothSidesOfAJoin_KeepsLinqsPairs()
    {
        double[] values = [.. Enumerable.Range(0, 900).Select(i => i % 50 == 0 ? double.NaN : i * 37 % 101 / 10.0)];
        Linq.Same(
            values,
            q =>
                from a in q.Select((value, i) => new { value, Key = i % 40 })
                join b in q.Select((value, i) => new { value, Key = i % 60 }) on a.Key equals b.Key
                where Math.Abs(a.value - b.value) < 0.5
                select new { a, b }
        );
        Linq.BothThrow<OverflowException>(from =>
            from([0, 1]).Join(from([int.MinValue]), a => 0, b => 0, (a, b) => new { a, b }).Count(pair => Math.Abs(pair.a + pair.b) > 0)
        );
    }

    [Fact]
    public void RowsThatReachAJoinUnchanged_AreJoined_FromACollectionAndFromATable()
    {
        int[] keys = [.. Enumerable.Range(0, 3000).Select(i => i * 7 % 100)];
        using DryadContext context = Contexts.Create();
        using DryadTable<int> table = context.From(keys, 3).Materialize();
        foreach (int step in (int[])[1, 9])
        {
            int[] wanted = [.. Enumerable.Range(0, 10).Select(i => i * step)];
            int expected = keys.Join(wanted, a => a, b => b, (a, b) => a).Sum();
            Assert.Equal(expected, context.From(keys, 3).Join(context.From(wanted), a => a, b => b, (a, b) => a).Sum());
            Assert.Equal(expected, table.Join(context.From(wanted), a => a, b => b, (a, b) => a).Sum());
        }
    }

    [Fact]
    public void SortsByStringsWithFewValues_AreLinqs()
    {
        string?[] names = [null, "", "Standard tin", "Standard Tin", "Standard brass", "standard", "\u00e5", "a\u030a", "z"];
        var rows = Enumerable.Range(0, 2000).Select(i => (Id: i, First: names[i * 7 % 9], Second: names[i / 5 % 9]));
        var swedish = StringComparer.Create(new CultureInfo("sv-SE"), ignoreCase: false);
        Linq.Same(rows, q => q.OrderBy(r => r.First).ThenByDescending(r => r.Second).ThenBy(r => r.Id % 3));
        Linq.Same(rows, q => q.OrderBy(r => r.First, swedish).ThenBy(r => r.Second));
        Linq.Same(rows, q => q.OrderByDescending(r => r.First, StringComparer.Ordinal).ThenBy(r => r.Second, StringComparer.Ordinal));
    }

    [Fact]
    public void FieldsOfShortLines_AreParsedAsLinqParsesThem()
    {
        var random = new Random(5);
        string Digits() => new([.. Enumerable.Range(0, random.Next(1, 10)).Select(_ => (char)('0' + random.Next(10)))]);
        string[] lines = [.. Enumerable.Range(0, 2000).Select(_ => $"{Digits()},{(random.Next(9) == 0 ? "-" : "")}{Digits()},")];
        using DryadContext context = Contexts.Create();
        using var folder = new TempFolder();
        static IQueryable<string> Query(IQueryable<string> lines) =>
            lines
                .Select(line => line.Split(',', StringSplitOptions.None))
                .Select(f => f[2] + (long.Parse(f[0], CultureInfo.InvariantCulture) + int.Parse(f[1], CultureInfo.InvariantCulture)));

        Assert.Equal(Query(lines.AsQueryable()), Query(context.ReadLines(folder.Write("good.txt", string.Join('\n', lines)))));
        foreach (string bad in (string[])["1:,2,", "/1,2,", ",2,", "1\u00ba,2,", "1,2"])
        {
            Outcome actual = Outcome.Of(() => Query(context.ReadLines(folder.Write("bad.txt", bad))));
            Linq.Check(actual.Unwrapped().Difference(Outcome.Of(() => Query(new[] { bad }.AsQueryable()))));
        }
    }

    [Theory]
    [InlineData(1)]
    [InlineData(9)]
    [InlineData(70)]
    public void SlidingWindows_AreNewArrays_AcrossBlocks(int size) =>
        Linq.Same(Enumerable.Range(0, 1500), q => q.SlidingWindow(size, window => SumAndSpoil(window)));

    [Fact]
    public void Last_IsLinqs_WhereverItLiesInItsBatch()
    {
        IEnumerable<int> numbers = Enumerable.Range(0, 3000);
        Linq.Same(numbers, q => q.Select(i => new Visit(i, "a text that is too long for its row " + i)).Last(v => v.Id % 256 == 0));
        Linq.Same(numbers, q => q.Select(i => new Visit(i, "page")).LastOrDefault(v => v.Id < 0));
        Linq.Same(numbers, q => q.Select(i => new Visit(i, "page")).OrderBy(v => v.Id % 7).Last());
        Linq.BothThrow<DivideByZeroException>(from => from([1, 0, 2]).Where(i => i < 3).Last(i => 6 / i > 9));
    }

    private static int SumAndSpoil(IReadOnlyList<int> window)
    {
        int sum = window.Sum();
        (window as int[])?.AsSpan().Clear();
        return sum;
    }

    private sealed record Visit(int Id, string Page);
}
