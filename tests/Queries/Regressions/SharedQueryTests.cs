namespace DryadNet.Tests.Regressions;

/// <summary>One query with several users, each of which would like to rewrite it for itself.</summary>
public sealed class SharedQueryTests
{
    private static readonly int[] Numbers = [.. Enumerable.Range(0, 200).Select(i => i * 37 % 101)];

    [Fact]
    public void Sort_ThatOneUserCutsShort_IsWholeForTheOthers() =>
        Linq.Same(
            Numbers,
            q =>
            {
                IQueryable<int> sorted = q.OrderByDescending(x => x % 50);
                return sorted
                    .Take(3)
                    .Concat(sorted.Where(x => x % 2 == 0).Skip(4))
                    .Concat(sorted.CountBy(x => x % 50).Select(pair => pair.Value));
            }
        );

    [Fact]
    public void Groups_ThatOneUserAggregatesAndAnotherStreams() =>
        Linq.Same(
            Numbers,
            q =>
            {
                IQueryable<IGrouping<int, int>> groups = q.GroupBy(x => x % 7);
                return groups
                    .Where(g => g.Key != 0)
                    .Select(g => g.Sum(x => 1000 / (x % 7)))
                    .Concat(groups.SelectMany(g => g.Skip(1).Take(2)))
                    .Concat(groups.Join(groups, g => g.Key, g => g.Key + 1, (a, b) => a.Last() - b.First()));
            }
        );

    [Fact]
    public void Join_WhosePartitioningOnlyOneUserReliesOn() =>
        Linq.Same(
            Numbers,
            q =>
            {
                var pairs = q.Join(q.Distinct(), x => x % 30, y => y, (x, y) => new { x, y });
                return pairs.Select(p => p.x).Concat(pairs.CountBy(p => p.y).Select(pair => (1000 * pair.Key) + pair.Value));
            }
        );

    [Fact]
    public void RandomValues_AreTheSameForEveryUser()
    {
        using DryadContext context = Contexts.Create(Contexts.Tight);
        var tagged = context.Range(0, 500, 3).Select(x => new { x, Tag = Guid.NewGuid() }).OrderBy(row => row.Tag);
        Assert.Equal(500, tagged.Join(tagged, a => a.Tag, b => b.Tag, (a, b) => a.x - b.x).Count(difference => difference == 0));
        Assert.Equal(500, tagged.Count(a => tagged.Any(b => b.Tag == a.Tag)));
    }

    [Fact]
    public void Tables_MadeFromEachOther_KeepTheirOwnValues()
    {
        static IQueryable<KeyValuePair<int, int>> Next(IQueryable<KeyValuePair<int, int>> pairs) =>
            pairs.Join(pairs, a => a.Key, b => b.Value % 13, (a, b) => KeyValuePair.Create(b.Key, a.Value + a.Key));

        static IQueryable<int> Compare(IQueryable<KeyValuePair<int, int>> before, IQueryable<KeyValuePair<int, int>> after) =>
            after
                .Join(before, a => a.Key, b => b.Key, (a, b) => (1000 * a.Value) + b.Value + before.Count(c => c.Value == a.Value))
                .Order();

        using DryadContext context = Contexts.Create(Contexts.Tight);
        using DryadTable<KeyValuePair<int, int>> first = context.From(Numbers, 3).CountBy(x => x % 13).Materialize();
        using DryadTable<KeyValuePair<int, int>> second = Next(first).Materialize();
        IQueryable<KeyValuePair<int, int>> expected = Numbers.AsQueryable().CountBy(x => x % 13);
        Assert.Equal(Compare(expected, Next(expected)), Compare(first, second));
    }
}
