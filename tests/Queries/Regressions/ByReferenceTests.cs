namespace DryadNet.Tests.Regressions;

/// <summary>Arguments and receivers that are passed by reference.</summary>
public sealed class ByReferenceTests : IDisposable
{
    private readonly DryadContext _context = Contexts.Create();

    private delegate bool TryParse(string text, out int value);

    public void Dispose() => _context.Dispose();

    [Fact]
    public void OutVariableOfADelegate_IsSetBeforeItIsRead()
    {
        TryParse parse = int.TryParse;
        int n = 0;
        Assert.Equal([1, 2], _context.From(["1", "2"]).Select(s => new { Ok = parse(s, out n), Value = n }).Select(r => r.Value));
    }

    // Expression.Compile calls the setter, unlike compiled C#, so the debug context is no judge of this.
    [Fact]
    public void PropertyForAnInParameter_IsNotWrittenBack()
    {
        using DryadContext local = DryadContext.Local();
        Assert.Equal([25], local.From([new Temperature { Tenths = 25 }]).Where(t => IsWarm(t.Whole)).Select(t => t.Tenths));
    }

    [Fact]
    public void StructFromAnArray_TakesAnInterfaceCall()
    {
        static IQueryable<T> Above<T>(IQueryable<T[]> arrays, T limit)
            where T : IComparable<T> => arrays.SelectMany(array => array).Where(value => value.CompareTo(limit) > 0);

        (int, int)[][] arrays =
        [
            [(1, 2), (3, 4)],
        ];
        Assert.Equal([(3, 4)], Above(_context.From(arrays), (2, 0)));
    }

    [Fact]
    public void OutVariable_StartsWithItsValue()
    {
        int n = 5;
        Assert.Equal([5, 12], _context.From(["", "12"]).Select(s => s == "" || int.TryParse(s, out n) ? n : 0));
    }

    [Fact]
    public void StructThatItsOwnMemberChanges_IsChangedOnlyWithinThatLambda()
    {
        Counter[] counters = [.. Enumerable.Range(0, 9).Select(n => new Counter { Count = n })];
        Linq.Same(counters, q => q.Where(c => c.Twice > 6).OrderBy(c => -c.Next()));
        Linq.Same(counters, q => q.Select(c => new Counter { Count = c.Count }).Select(c => c.Next() + c.Count));
        Linq.Same(counters, q => q.Select(c => new { c }).Where(x => x.c.Next() > 3));
    }

    [Fact]
    public void StructThatItsMembersOnlyRead_KeepsItsPartitioning()
    {
        using DryadContext local = DryadContext.Local();
        IQueryable<Counter> counters = local.Range(0, 9).Select(n => new Counter { Count = (int)n }).HashPartition(c => c.Count, 3);
        string plan = counters.Select(c => new { c.Count, c.Text }).GroupBy(x => x.Count).Select(g => g.Max(x => x.Text)).Explain();
        Assert.Equal(1, plan.AsSpan().Count("  shuffle "));
    }

    [Fact]
    public void ElementPassedByReference_IsChangedOnlyWithinThatLambda()
    {
        int[] numbers = [.. Enumerable.Range(0, 9)];
        Linq.Same(numbers, q => q.Where(n => new Stamp(ref n).Value > 3));
        Linq.Same(numbers, q => q.Select(n => new Counter { Count = n }).Where(c => Interlocked.Increment(ref c.Count) > 3));
        Linq.Same(numbers, q => q.Select(n => q.Where(m => Interlocked.Increment(ref m) > 3 && m == n).Sum()));
    }

    [Fact]
    public void MemberOfANewObject_IsChangedWithoutWhatItWasMadeFrom()
    {
        int[] numbers = [.. Enumerable.Range(0, 9)];
        Linq.Same(numbers, q => q.Where(n => Interlocked.Increment(ref new Box { Number = n }.Number) + n > 8));
        Linq.Same(numbers, q => q.Where(n => new Stamp(ref new Box { Number = n }.Number).Value + n > 8));
        Counter[] counters = [.. numbers.Select(n => new Counter { Count = n })];
        Linq.Same(counters, q => q.Where(c => new Box { Counter = c }.Counter.Next() + c.Count > 8));
        Linq.Same(counters, q => q.Where(c => Interlocked.Increment(ref new Box { Counter = c }.Counter.Count) + c.Count > 8));
        Linq.Same(counters, q => q.Where(c => new { c }.c.Next() + ValueTuple.Create(c, 1).Item1.Next() + c.Count > 8));
    }

    private static bool IsWarm(in int degrees) => degrees > 1;

    private struct Counter
    {
        public int Count;
        private int? _twice;

        public int Twice => _twice ??= Count * 2;

#pragma warning disable IDE0251 // Only its IL shows that it changes nothing.
        public string Text => Count.ToString();
#pragma warning restore IDE0251

        public int Next() => ++Count;
    }

    private sealed class Box
    {
        public int Number;
        public Counter Counter;
    }

    private sealed class Stamp(ref int last)
    {
        public int Value { get; } = ++last;
    }

    private sealed class Temperature
    {
        public int Tenths { get; set; }

        public int Whole
        {
            get => Tenths / 10;
            set => Tenths = value * 10;
        }
    }
}
