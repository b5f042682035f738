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
}
