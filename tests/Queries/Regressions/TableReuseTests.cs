using System.Globalization;

namespace DryadNet.Tests.Regressions;

/// <summary>What a later job takes for granted about a table.</summary>
public sealed class TableReuseTests
{
    [Fact]
    public void SortedUnderAnotherCulture_IsSortedAgain()
    {
        string[] words = ["zon", "ära", "apa", "öl", "orm"];
        CultureInfo before = CultureInfo.CurrentCulture;
        using DryadContext context = Contexts.Create();
        try
        {
            CultureInfo.CurrentCulture = new CultureInfo("sv-SE");
            using DryadTable<string> table = context.From(words, 2).Order().Materialize();
            CultureInfo.CurrentCulture = new CultureInfo("de-DE");
            Assert.Equal(words.Order(), table.Order());
        }
        finally
        {
            CultureInfo.CurrentCulture = before;
        }
    }

    [Fact]
    public void SortedByAComparerThatHasChanged_IsSortedAgain()
    {
        using DryadContext context = Contexts.Create();
        var direction = new Direction { Sign = 1 };
        using DryadTable<int> table = context.From([2, 3, 1]).Order(direction).Materialize();
        direction.Sign = -1;
        Assert.Equal([3, 2, 1], table.Order(direction));
    }

    [Fact]
    public void SortedByARandomKey_IsSortedAgain()
    {
        using DryadContext context = Contexts.Create();
        static IQueryable<int> Mixed(IQueryable<int> numbers) => numbers.OrderBy(n => n * Random.Shared.NextDouble());
        using DryadTable<int> table = Mixed(context.From(Enumerable.Range(1, 500), 2)).Materialize();
        Assert.NotEqual([.. table], Mixed(table).ToList());
    }

    [Fact]
    public void PartitionedByStrings_JoinsWithTextFromAFile()
    {
        string[] keys = [.. Enumerable.Range(0, 500).Select(i => new string('é', i % 12) + i)];
        using var folder = new TempFolder();
        using DryadContext context = Contexts.Create(Contexts.Tight);
        DryadTable<Entry> table = context
            .From(keys, 3)
            .Select(key => new Entry(key, key.Length))
            .HashPartition(entry => entry.Key, 5)
            .ToDryadTable(folder.Write("keys.txt", string.Join('\n', keys)) + ".table/");
        IQueryable<string> lines = context.ReadLines(folder.Write("lines.txt", string.Join('\n', keys)));
        Assert.Equal(keys.Sum(key => key.Length), lines.Join(table, line => line, entry => entry.Key, (_, entry) => entry.Length).Sum());
    }

    [Fact]
    public void OfGroupsThatSpilled_IsReadByLaterJobs()
    {
        int[] numbers = [.. Enumerable.Range(0, 60_000)];
        using DryadContext context = Contexts.Create(Contexts.Tight with { PartitionBytes = 64 << 10 });
        using DryadTable<IGrouping<int, int>> table = context.From(numbers, 3).GroupBy(x => x < 50_000 ? 0 : x % 9).Materialize();
        Assert.Equal(numbers.Sum(x => (long)x), table.Sum(g => g.Sum(x => (long)x)));
        Assert.Equal(numbers.Where(x => x < 50_000 || x % 9 == 0), table.Where(g => g.Key == 0).SelectMany(g => g));
    }

    private sealed record Entry(string Key, int Length);

    private sealed class Direction : IComparer<int>
    {
        public int Sign { get; set; }

        public int Compare(int x, int y) => Sign * x.CompareTo(y);
    }
}
