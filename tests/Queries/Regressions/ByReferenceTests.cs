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

    private static bool IsWarm(in int degrees) => degrees > 1;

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
