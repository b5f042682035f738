namespace DryadNet.Tests.Operators;

public sealed class ApplyTests
{
    private static readonly int[] Numbers = [.. Enumerable.Range(0, 1000)];
    private static readonly CallCount Forked = new();

    [Fact]
    public void MapAndFlatMap_TakeWhatATreeCannotHold()
    {
        using DryadContext context = Contexts.Create();
        IQueryable<(int, string?)> query = context
            .From(["1 2", "3"], 2)
            .FlatMap(line => line.Split(' '))
            .Map(int.Parse)
            .Map(n => (n, n > 1 ? "big" : null));
        Assert.Equal([(1, null), (2, "big"), (3, "big")], query);
    }

    [Fact]
    public void Apply_Unmarked_SeesTheWholeSequenceOnce()
    {
        using DryadContext context = Contexts.Create();
        Assert.Equal([Numbers], context.From(Numbers, 4).Apply(all => new[] { all.ToArray() }));
        Assert.Equal([0], context.From(Array.Empty<int>(), 4).Apply(all => new[] { all.Count() }));
    }

    [Fact]
    public void Apply_MayStopReadingItsInput() =>
        Linq.Same(Numbers, q => q.Select(n => n * 2).Apply(all => all.Take(3)).Select(n => n + 1));

    [Fact]
    public void Apply_MayReadItsInputTwice() =>
        Linq.Same(Numbers, q => q.Where(n => n % 2 == 0).Apply(all => new[] { all.Count(), all.Sum() }));

    [Fact]
    public void Apply_Homomorphic_KeepsOrder() => Linq.Same(Numbers, q => q.Apply(Doubled));

    [Fact]
    public void Apply_WithTwoInputs_GivesEveryCallAllOfTheOther()
    {
        Linq.Same(Numbers, [5, 6, 7], (q, other) => q.Apply(other, Shifted));
        Linq.Same(Numbers, [5, 6, 7], (q, other) => q.Apply(other, (a, b) => a.Zip(b, (x, y) => x * y)));
    }

    [Fact]
    public void ApplyPerPartition_IsCalledOnceForEachPartition_AlsoForEmptyOnes()
    {
        using DryadContext context = Contexts.Create();
        IQueryable<(int, int)> sizes = context
            .From(Numbers, 4)
            .Where(n => n < 300)
            .ApplyPerPartition((part, i) => new[] { (i, part.Count()) });
        Assert.Equal([(0, 250), (1, 50), (2, 0), (3, 0)], sizes);
    }

    [Fact]
    public void ApplyPerPartition_ByKey_SeesAllOfEachKey() =>
        Linq.SameElements(
            Numbers.Select(n => (n % 2 == 0 ? "k" : "K") + (n % 37)),
            q => q.ApplyPerPartition(s => s, part => part.CountBy(s => s.ToUpperInvariant()), StringComparer.OrdinalIgnoreCase)
        );

    [Fact]
    public void Fork_SendsEachItemToItsOutput()
    {
        using DryadContext context = Contexts.Create();
        (IQueryable<int> even, IQueryable<string> odd) = context.From([1, 2, 3, 4, 5], 2).Fork<int, int, string>(Split);
        Assert.Equal([2, 4], even);
        Assert.Equal(["1", "3", "5"], odd);
    }

    [Fact]
    public void Fork_WithBothOutputsInOneJob_MakesOnePass()
    {
        using var folder = new TempFolder();
        using DryadContext context = Contexts.InProcess();
        (IQueryable<int> even, IQueryable<string> odd) = context.From(Numbers, 3).Fork<int, int, string>(Split);
        Forked.Reset();
        context.Submit(DryadOutput.Records(even, folder["even.bin"]), DryadOutput.Lines(odd, folder["odd.txt"])).Wait();
        Assert.Equal(1000, Forked.Value);
        Assert.Equal(500 * sizeof(int), new FileInfo(folder["even.bin"]).Length);
        Assert.Equal(Numbers.Where(n => n % 2 == 1).Select(n => $"{n}"), File.ReadLines(folder["odd.txt"]));
    }

    [Theory]
    [InlineData(1)]
    [InlineData(3)]
    [InlineData(10)]
    [InlineData(11)]
    public void SlidingWindow_SpansPartitions_EvenSeveralOrEmptyOnes(int size)
    {
        using DryadContext context = Contexts.Create();
        IEnumerable<int[]> expected = Enumerable.Range(0, 11 - size).Select(start => Numbers[start..(start + size)]);
        Assert.Equal(expected, context.From(Numbers[..10], 13).SlidingWindow(size, window => window.ToArray()));
    }

    [Fact]
    public void SlidingWindow_SelectorMayKeepTheWindow() => Linq.Same(Numbers[..50], q => q.SlidingWindow(3, window => window));

    [Fact]
    public void MapReduce_CountsWords()
    {
        using DryadContext context = Contexts.Create();
        IQueryable<string> counts = context
            .From(["a b A", "b a"], 2)
            .MapReduce(line => line.Split(' '), word => word, g => new[] { g.Key + g.Count() }, StringComparer.OrdinalIgnoreCase);
        Assert.Equal(["a3", "b2"], counts.AsEnumerable().Order());
    }

    [Homomorphic]
    [Resource(IsStateful = false)]
    private static IEnumerable<int> Doubled(IEnumerable<int> numbers) => numbers.SelectMany(n => new[] { n, n });

    [Homomorphic]
    private static IEnumerable<int> Shifted(IEnumerable<int> numbers, IEnumerable<int> shifts) => numbers.Select(n => n + shifts.Sum());

    private static IEnumerable<ForkItem<int, string>> Split(IEnumerable<int> numbers)
    {
        foreach (int n in numbers)
        {
            Forked.Next();
            yield return n % 2 == 0 ? ForkItem<int, string>.First(n) : ForkItem<int, string>.Second($"{n}");
        }
    }
}
