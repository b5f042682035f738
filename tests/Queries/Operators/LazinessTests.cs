namespace DryadNet.Tests.Operators;

/// <summary>Running ahead, in parallel or in another order must not raise an error that LINQ to Objects never meets.</summary>
public sealed class LazinessTests
{
    private static readonly int[] ZeroAtTen = [.. Enumerable.Range(-10, 60)];
    private static readonly CallCount Reads = new();

    [Fact]
    public void Take_DoesNotThrowForLaterElements()
    {
        Linq.Same(ZeroAtTen, q => q.Select(n => 100 / n).Take(10));
        Linq.Same(ZeroAtTen, q => q.Where(n => 100 / n < -15).Skip(1).Take(3));
        Linq.Same(ZeroAtTen, q => q.Select(n => 100 / n).Concat(q).Take(10));
        Linq.Same(ZeroAtTen, q => q.OrderByDescending(n => n).Select(n => 100 / n).Take(49));
    }

    [Fact]
    public void Take_DoesNotThrowForLaterElements_InTheMiddleOfAQuery() =>
        Linq.Same(ZeroAtTen, q => q.Select(n => 100 / n).Take(10).GroupBy(n => n % 2).Select(g => g.Sum()));

    [Fact]
    public void ClosingOperators_DoNotThrowForElementsAfterTheAnswer() =>
        Linq.Same(
            ZeroAtTen,
            q =>
                (
                    q.Select(n => 100 / n).First(),
                    q.First(n => 100 / n == -100),
                    q.Any(n => 100 / n == -100),
                    q.All(n => 100 / n > -100),
                    q.Select(n => 100 / n).Contains(-100),
                    q.Where(n => 100 / n < 0).ElementAt(9)
                )
        );

    [Fact]
    public void WhileOperators_DoNotTestElementsAfterTheFirstMiss()
    {
        Linq.Same(ZeroAtTen, q => q.TakeWhile(n => 100 / n > -100));
        Linq.Same(ZeroAtTen, q => q.Select(n => 100 / n).TakeWhile(n => n > -100));
        Linq.Same(ZeroAtTen, q => q.SkipWhile(n => 100 / n > -100));
    }

    [Fact]
    public void AnErrorBeforeTheAnswer_IsThrown()
    {
        Linq.BothThrow<DivideByZeroException>(from => from(ZeroAtTen).Select(n => 100 / n).Take(11));
        Linq.BothThrow<DivideByZeroException>(from => from(ZeroAtTen).First(n => 100 / n == 2));
        Linq.BothThrow<DivideByZeroException>(from => from(ZeroAtTen).TakeWhile(n => 100 / n != 2));
        Linq.BothThrow<DivideByZeroException>(from => from(ZeroAtTen).SkipWhile(n => 100 / n != 2));
    }

    [Fact]
    public void Conditions_AreNotMovedAheadOfTheirGuards()
    {
        Linq.Same(ZeroAtTen, q => q.Where(n => n != 0).Where(n => 100 / n > 1));
        Linq.Same(ZeroAtTen, [1, 2, 50], (a, b) => a.Join(b, x => x, y => y, (x, y) => new { x, y }).Where(p => 100 / p.x > 1));
        Linq.Same([1, 2, 50], ZeroAtTen, (a, b) => a.Join(b, x => x, y => y, (x, y) => new { x, y }).Where(p => 100 / p.y > 1));
        Linq.Same(ZeroAtTen, [0], (a, b) => a.Except(b).Where(n => 100 / n > 1));
        Linq.Same(ZeroAtTen, [1, 2, 50], (a, b) => from x in a from y in b where x != 0 where 100 / x == y select x);
        Linq.Same([null, "a"], ["a"], (a, b) => a.Join(b, x => x, y => y, (x, y) => x).Where(x => x.Length == 1));
    }

    [Fact]
    public void Conditions_AreNotMovedPastOperatorsThatCount()
    {
        Linq.Same(ZeroAtTen, q => q.Take(20).Where(n => n % 2 == 0));
        Linq.Same(ZeroAtTen, q => q.Index().Where(p => p.Item > 0));
        Linq.Same(ZeroAtTen, q => q.DistinctBy(n => n / 5).Where(n => n % 2 == 0));
        Linq.Same([1.0m, 1.00m], q => q.Distinct().Where(d => d.Scale == 2));
    }

    [Fact]
    public void TakeFirstAndAny_StopReadingEarly()
    {
        const long count = 2_000_000_000;
        using DryadContext context = Contexts.InProcess();
        IQueryable<long> numbers = context.Range(0, count).Where(n => Read(n));
        Reads.Reset();
        Assert.Equal([0, 1, 2], numbers.Take(3));
        Assert.Equal(1001, numbers.First(n => n > 1000));
        Assert.True(numbers.Any(n => n == 7));
        Assert.Equal(5, numbers.TakeWhile(n => n < 5).Count());
        Assert.InRange(Reads.Value, 1, count / 10);
    }

    [Fact]
    public void AnEndlessSequence_IsReadOnlyAsFarAsTheQueryNeeds()
    {
        using DryadContext context = Contexts.Create();
        IQueryable<int> naturals = context.From(Naturals());
        int least = 40;
        Assert.Equal([0, 1], naturals.Take(2));
        Assert.Equal(49, naturals.Select(n => n * n).First(n => n > least));
        Assert.Equal([7, 17], naturals.Where(n => n % 10 == 7).Take(2));
        Assert.Equal(6, naturals.TakeWhile(n => n < 4).Sum());
        Assert.Equal([-1, 0, 1], context.From([-1]).Concat(Naturals()).Take(3));
        Assert.IsType<DivideByZeroException>(Record.Exception(() => naturals.Any(n => 1 / (n - 5) > 1))?.GetBaseException());

        static IEnumerable<int> Naturals() =>
            Enumerable.InfiniteSequence(0, 1).Select(n => n < 100 ? n : throw new InvalidOperationException("It was read too far."));
    }

    private static bool Read(long n) => Reads.Next() > 0 || n > 0;
}
