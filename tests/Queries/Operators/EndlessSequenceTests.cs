namespace DryadNet.Tests.Operators;

/// <summary>A sequence on the client is uploaded before its job runs, although LINQ may read only its start.</summary>
public sealed class EndlessSequenceTests
{
    private static readonly string Page = new('x', 1 << 20);

    [Fact]
    public void Zip_WithAnInputOfKnownLength_ReadsNoFurther()
    {
        int[] numbers = [5, 3, 8, 1];
        Linq.Same(numbers, q => q.Where(n => n > 1).Order().Zip(Enumerable.InfiniteSequence(0, 2)));
        Linq.Same(numbers, q => q.Zip(Enumerable.Range(1, int.MaxValue), (n, i) => n * i));
        Linq.Same(Enumerable.InfiniteSequence(0, 1), numbers, (a, b) => a.Where(n => n % 3 == 0).Zip(b));
    }

    [Fact]
    public void ExceptionOfTheSequence_IsThrownOnlyIfTheQueryComesToIt()
    {
        Linq.Same(Fibonacci(), q => q.Where(n => IsEven(n)).Skip(1).Take(5));
        Linq.Same(Fibonacci(), ["a b", "c"], (a, b) => b.SelectMany(line => line.Split(' ')).Zip(a));
        using DryadContext context = Contexts.Create();
        Assert.IsType<OverflowException>(
            Record.Exception(() => context.From(Fibonacci(), 2).Where(n => IsEven(n)).Take(50).ToList())?.GetBaseException()
        );
    }

    [Fact]
    public void SequenceThatCannotBeOpened_FailsOnlyAQueryThatComesToIt()
    {
        Linq.Same([1, 2, 3, 4], q => q.Concat(new Closed()).Where(n => IsEven(n)).Take(2));
        Linq.BothThrow<IOException>(from => from([1, 2]).Concat(new Closed()).Where(n => IsEven(n)).Take(2));
    }

    [Fact]
    public void WhereTheClientCannotTellTheEnd_ItStopsAtALimit()
    {
        Contexts.RequireEngine();
        using DryadContext context = Contexts.InProcess(new() { MemoryBytes = 16L << 30 });
        IQueryable<int> endless = context.From(Pages(int.MaxValue)).Select(page => page.Number);
        Assert.Equal([0, 2, 4], endless.Where(n => IsEven(n)).Take(3));
        Assert.Contains("Materialize", Assert.Throws<DryadJobException>(() => endless.Any(n => IsEven(n) && n > 999)).Message);

        // The limit holds only where the query may stop early.
        Assert.Equal(500, context.From(Pages(1000)).Count(page => IsEven(page.Number)));
        Assert.True(context.From(Pages(1000)).Any(page => page.Number == 999));
    }

    private static bool IsEven(int n) => n % 2 == 0;

    private static IEnumerable<int> Fibonacci()
    {
        for (int a = 0, b = 1; ; (a, b) = (b, checked(a + b)))
        {
            yield return a;
        }
    }

    /// <summary>Each counts as 2 MB, although they share their text.</summary>
    private static IEnumerable<(int Number, string Text)> Pages(int count)
    {
        for (int i = 0; i < count; i++)
        {
            yield return (i, Page);
        }
    }

    private sealed class Closed : IEnumerable<int>
    {
        public IEnumerator<int> GetEnumerator() => throw new IOException("closed");

        System.Collections.IEnumerator System.Collections.IEnumerable.GetEnumerator() => GetEnumerator();
    }
}
