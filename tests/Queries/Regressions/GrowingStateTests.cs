using DryadNet.Vertex;

namespace DryadNet.Tests.Regressions;

/// <summary>Memory that grows after an operator has taken a key in.</summary>
public sealed class GrowingStateTests
{
    [Fact]
    public void FoldBy_WhoseAccumulatorsOutgrowTheBudget_HandsThemOnInOrder()
    {
        var log = new JobLog();
        using DryadContext context = DryadContext.Local(
            new DryadOptions
            {
                MemoryBytes = 256 << 10,
                Parallelism = 2,
                Progress = log,
            }
        );
        KeyValuePair<long, List<long>>[] lists = [.. context.Range(0, 200_000, 2).FoldBy(x => x % 4, () => new List<long>(), Add, Merge)];
        Assert.All(lists, pair => Assert.Equal(Enumerable.Range(0, 50_000).Select(i => (4L * i) + pair.Key), pair.Value));
        Assert.True(log.Ended.Single().RecordsShuffled > 2 * lists.Length);
    }

    [Fact]
    public void Groups_ThatSpilled_KeepLittleInMemory()
    {
        using DryadContext context = DryadContext.Local(new DryadOptions { MemoryBytes = 24 << 20, Parallelism = 1 });
        IGrouping<long, long>[] groups = [.. context.Range(0, 600_000, 2).GroupBy(x => x % 2)];
        Assert.All(groups, group => Assert.InRange(ObjectSizer.HeapBytes(group), 0, 256 << 10));
        Assert.Equal(600_000L * 599_999 / 2, groups.Sum(group => group.Sum()));
    }

    private static List<long> Add(List<long> list, long value)
    {
        list.Add(value);
        return list;
    }

    private static List<long> Merge(List<long> first, List<long> second)
    {
        first.AddRange(second);
        return first;
    }
}
