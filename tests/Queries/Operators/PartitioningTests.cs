namespace DryadNet.Tests.Operators;

public sealed class PartitioningTests : IDisposable
{
    private static readonly int[] Numbers = [.. Enumerable.Range(0, 4000).Select(n => n * 7919 % 4000)];
    private readonly DryadContext _context = Contexts.Create();

    public void Dispose() => _context.Dispose();

    [Fact]
    public void HashPartition_PutsEqualKeysTogether_InTheirOrder()
    {
        List<int[]> parts = Parts(_context.From(Numbers, 3).HashPartition(n => n % 50, 5));
        Assert.Equal(5, parts.Count);
        Assert.Equal(50, parts.Sum(part => part.DistinctBy(n => n % 50).Count()));
        Assert.Equal(Numbers.OrderBy(n => n % 50), parts.SelectMany(part => part).OrderBy(n => n % 50));
    }

    [Fact]
    public void HashPartition_OfMultiplesOf1024_SpreadsEvenly() =>
        Assert.All(Parts(_context.From(Numbers).HashPartition(n => n * 1024, 8)), part => Assert.InRange(part.Length, 400, 600));

    [Theory]
    [InlineData("random")]
    [InlineData("sorted")]
    [InlineData("reversed")]
    public void RangePartition_MakesBalancedAscendingRanges(string input)
    {
        int[] data = input switch
        {
            "sorted" => [.. Numbers.Order()],
            "reversed" => [.. Numbers.OrderDescending()],
            _ => Numbers,
        };
        List<int[]> parts = Parts(_context.From(data, 3).RangePartition(n => n, 4));
        Assert.Equal(4, parts.Count);
        Assert.All(parts, part => Assert.InRange(part.Length, 600, 1400));
        Assert.Equal(Numbers.Order(), parts.SelectMany(part => part.Order()));
    }

    [Fact]
    public void RangePartition_KeepsEqualKeysTogether() =>
        Assert.Equal(
            2,
            Parts(_context.From(Numbers, 3).RangePartition(n => n % 10 == 0, 6)).Sum(part => part.DistinctBy(n => n % 10 == 0).Count())
        );

    [Fact]
    public void OrderBy_WithAllKeysEqual_StillMakesBalancedRanges()
    {
        Contexts.RequireEngine();
        using DryadContext context = Contexts.Create(Contexts.Tight);
        List<int[]> parts = Parts(context.From(Numbers, 3).OrderBy(n => n / 1_000_000));
        Assert.Equal(Numbers, parts.SelectMany(part => part));
        Assert.All(parts, part => Assert.InRange(part.Length, 0, Numbers.Length / 2));
    }

    [Fact]
    public void RangePartitionAt_StartsARangeAtEachBoundary() =>
        Assert.Equal(
            [
                [1],
                [2, 3],
                [],
                [9],
            ],
            Parts(_context.From([9, 2, 1, 3], 2).RangePartitionAt(n => n, [2, 5, 9])).Select(part => part.Order().ToArray())
        );

    [Fact]
    public void RoundRobinPartition_EvensOutSkew()
    {
        List<int[]> parts = Parts(_context.From(Numbers.Order(), 4).Where(n => n < 1000).RoundRobinPartition(5));
        Assert.Equal(5, parts.Count);
        Assert.All(parts, part => Assert.InRange(part.Length, 195, 205));
    }

    [Fact]
    public void Join_OfSidesPartitionedOtherwise_IsNotTakenAsCoPartitioned()
    {
        Linq.SameElements(
            Numbers,
            Numbers,
            (a, b) =>
                a.HashPartition(n => n, 4)
                    .Materialize()
                    .Join(b.Select(n => (long)n).HashPartition(n => n, 4).Materialize(), x => x, y => y, (x, y) => x + y)
        );
        Linq.SameElements(
            Numbers,
            Numbers,
            (a, b) =>
                a.HashPartition(n => n, 4).Materialize().Join(b.HashPartition(n => n, 3).Materialize(), x => x, y => y, (x, y) => x + y)
        );
        Linq.SameElements(
            Numbers.Select(n => "k" + n),
            Numbers.Select(n => "K" + n),
            (a, b) =>
                a.HashPartition(s => s, 4)
                    .Materialize()
                    .Join(
                        b.HashPartition(s => s, 4, StringComparer.OrdinalIgnoreCase).Materialize(),
                        x => x,
                        y => y,
                        (x, y) => x + y,
                        StringComparer.OrdinalIgnoreCase
                    )
        );
        Linq.SameElements(
            Numbers,
            Numbers,
            (a, b) => a.RangePartition(n => n, 4).Join(b.Where(n => n > 3000).RangePartition(n => n, 4), x => x, y => y, (x, y) => x + y)
        );
    }

    [Fact]
    public void Partitioning_ByACapturedValueThatHasSinceChanged_IsNotReused()
    {
        int modulus = 7;
        using DryadTable<int> table = _context.From(Numbers, 2).HashPartition(n => n % modulus, 4).Materialize();
        modulus = 5;
        Assert.Equal(5, table.GroupBy(n => n % modulus).Count());
    }

    [Fact]
    public void AssumePartitionedBy_IsNotCoPartitioning() =>
        Linq.SameElements(
            Numbers.Order(),
            Numbers.OrderDescending(),
            (a, b) => a.AssumePartitionedBy(n => n).Join(b.AssumePartitionedBy(n => n), x => x, y => y, (x, y) => x + y)
        );

    [Fact]
    public void AssumePartitionedBy_StaysTrueWhenLessIsReadOrASortIsDropped()
    {
        Assert.Equal(2, _context.From([1, 1, 2, 2, 3, 3, 4, 4], 4).AssumePartitionedBy(n => n).Take(4).Distinct().Count());
        Assert.Equal(2, _context.From([1, 2, 1, 2], 2).OrderBy(n => n).AssumePartitionedBy(n => n).Distinct().Count());
    }

    [Fact]
    public void AssumePartitionedBy_OnFiles_SpeaksOfWholeFiles()
    {
        using var folder = new TempFolder();
        using DryadContext context = Contexts.Create(new() { PartitionBytes = 100 });
        folder.Write("a.txt", string.Concat(Enumerable.Repeat("a\n", 500)));
        folder.Write("b.txt", string.Concat(Enumerable.Repeat("b\n", 300)));
        IQueryable<string> counts = context
            .ReadLines(folder.Path)
            .AssumePartitionedBy(line => line)
            .GroupBy(line => line)
            .Select(g => g.Key + g.Count());
        Assert.Equal(["a500", "b300"], counts.AsEnumerable().Order());

        // The files were split to fill the table.
        using DryadTable<string> table = context.ReadLines(folder.Path).Materialize();
        Assert.Equal(2, table.AssumePartitionedBy(line => line).Distinct().Count());
    }

    [Fact]
    public void AssumeOrderedBy_WithEqualKeysAcrossPartitions_GroupsAndJoinsThem()
    {
        Linq.SameElements(
            Numbers.Order(),
            q => q.AssumeOrderedBy(n => n / 700).GroupBy(n => n / 700).Select(g => new { g.Key, Sum = g.Sum() })
        );
        Linq.SameElements(
            Numbers.Order(),
            [0, 0, 2, 5, 9],
            (a, b) => a.AssumeOrderedBy(n => n / 700).Join(b.AssumeOrderedBy(n => n), x => x / 700, y => y, (x, y) => x + y)
        );
    }

    [Theory]
    [InlineData(1)]
    [InlineData(2)]
    [InlineData(9)]
    public void AssumeOrderedBy_Broken_FailsTheJob_AlsoBetweenPartitions(int partitions)
    {
        DryadException error = Assert.ThrowsAny<DryadException>(() =>
            _context.From([3, 4, 1, 2], partitions).AssumeOrderedBy(n => n).ToList()
        );
        Assert.Contains("AssumeOrderedBy", error.Message);
    }

    [Fact]
    public void AsOrdered_HoldsThroughSeveralShuffles() =>
        Linq.Same(
            Numbers,
            Numbers[..300],
            (a, b) =>
                a.AsOrdered()
                    .Select(n => n % 900)
                    .Distinct()
                    .Join(b, x => x % 100, y => y % 100, (x, y) => x + y)
                    .GroupBy(n => n % 31)
                    .Select(g => g.Last())
        );

    [Fact]
    public void Broadcast_OnEitherSideOfAnyJoin_ChangesNoAnswer()
    {
        int[] small = [1, 1, 5, -3];
        Linq.SameElements(small, Numbers, (a, b) => a.Broadcast().Join(b, x => x, y => y % 10, (x, y) => x + y));
        Linq.SameElements(small, Numbers, (a, b) => a.Broadcast().LeftJoin(b, x => x, y => y % 10, (x, y) => x + y));
        Linq.SameElements(Numbers, small, (a, b) => a.RightJoin(b.Broadcast(), x => x % 10, y => y, (x, y) => x + y));
        Linq.SameElements(small, Numbers, (a, b) => a.Broadcast().GroupJoin(b, x => x, y => y % 10, (x, g) => g.Sum()));
    }

    private static List<int[]> Parts(IQueryable<int> query) =>
        [
            .. query
                .ApplyPerPartition((part, i) => new[] { (i, part.ToArray()) })
                .AsEnumerable()
                .OrderBy(part => part.i)
                .Select(part => part.Item2),
        ];
}
