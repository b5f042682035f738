using System.Linq.Expressions;
using System.Runtime.InteropServices;

namespace DryadNet.Tests.Values;

/// <summary>Lambdas mean in a job what they mean in C#.</summary>
public sealed class ExpressionTests
{
    private static readonly int[] Numbers = [int.MinValue, -7, -1, 0, 1, 65, 300, int.MaxValue];

    private static int Unset => throw new InvalidOperationException();

    [Fact]
    public void Arithmetic_WrapsUnlessChecked()
    {
        Linq.Same(
            Numbers,
            q =>
                q.Select(n => new
                {
                    Sum = n + 1,
                    Product = n * n,
                    Byte = (byte)n,
                    Negated = -n,
                    Shift = n << 33,
                    Unsigned = (uint)n >> 1,
                })
        );
        Linq.BothThrow<OverflowException>(from => from(Numbers).Select(n => checked(n + 1)));
        Linq.BothThrow<OverflowException>(from => from(Numbers).Select(n => checked((byte)n)));
    }

    [Fact]
    public void LiftedOperators_FollowCSharp() =>
        Linq.Same(
            new int?[] { null, 0, 5 },
            q =>
                q.Select(n => new
                {
                    Sum = n + 1,
                    Less = n < 3,
                    NotAtLeast = !(n >= 3),
                    Same = n == null,
                    Logic = (n == 0 ? null : (bool?)(n > 1)) & false,
                    Wide = (decimal?)n ?? -1.50m,
                })
        );

    [Fact]
    public void EnumsAndChars_Convert() =>
        Linq.Same(
            Numbers,
            q =>
                q.Select(n => new
                {
                    Day = (DayOfWeek)n + 1,
                    Next = (char)((char)n + 1),
                    Code = (char)n + 'a',
                    Text = "" + (char)n + (DayOfWeek)n,
                })
        );

    [Fact]
    public void UserDefinedOperators_AreCalled() =>
        Linq.Same(
            Numbers,
            q =>
                q.Select(n => (Money)n)
                    .Where(m => m != 0)
                    .Select(m => new { Sum = (long)(m + m), Lifted = (Money?)m + ((long)m > 0 ? m : (Money?)null) })
        );

    [Fact]
    public void UserDefinedEquality_InACorrelation_IsNotTakenForEquals() =>
        Linq.Same(Numbers, Numbers, (a, b) => from x in a from y in b where (Money)x == (Money)y select x + y);

    [Fact]
    public void OddNames_AreWrittenCorrectly() =>
        Linq.Same(
            Numbers,
            q =>
                q.Select(@int => new
                {
                    @class = @int,
                    ß = @int % 2,
                    @this = "x",
                })
                    .OrderBy(@for => @for.ß)
                    .Select(x => new { x.@class, x })
        );

    [Fact]
    public void SpanOverloadsAndOptionalArguments_Work()
    {
        string[] wanted = ["a", "c"];
        Linq.Same(["a b", "c  d"], q => q.SelectMany(line => line.Split(' ')).Where(word => wanted.Contains(word)));
        Linq.Same(Numbers, q => q.Select(n => q.Take(wanted.IndexOf("c") + 2).Max() + Halve(n)));
    }

    [Fact]
    public void OverlappingFields_ShareTheirBytes() =>
        Linq.Same(Numbers, q => q.Select(n => new Overlap { Whole = n, Low = 1 }).Select(overlap => overlap.Whole));

    [Fact]
    public void StaticPropertyThatThrows_IsNotReadUnlessLinqReadsIt() =>
        Linq.Same(Numbers, q => q.GroupBy(n => n % 3).Select(g => g.Key > 5 ? g.Max(n => n + Unset) : 0));

    [Fact]
    public void InitializersTypeTestsAndNestedLambdas_Work() =>
        Linq.Same(
            Numbers,
            q =>
                q.Select(n => new
                {
                    List = new List<int> { n, 1 },
                    Map = new Dictionary<int, string> { { n, $"{n:x}" } },
                    Grid = new int[2, 1],
                    Boxed = (object)n is int && (object)n as string == null,
                    Inner = Enumerable.Range(0, 3).Select(i => Enumerable.Range(0, i).Sum(j => j + (n % 5))).ToArray(),
                    Method = new[] { "1" }.Select(int.Parse).Single(),
                })
        );

    [Fact]
    public void TenThousandSelects_Run() =>
        Deep(q => Enumerable.Range(0, 10_000).Aggregate(q, (query, _) => query.Select(n => n + 1)), [10_001, 10_002]);

    [Fact]
    public void AThousandConcats_Run() =>
        Deep(
            q => Enumerable.Range(0, 1000).Aggregate(q, (query, _) => query.Concat(q)),
            [.. Enumerable.Repeat<int[]>([1, 2], 1001).SelectMany(n => n)]
        );

    [Fact]
    public void QueryJoinedWithItselfFortyLevelsDeep_Runs() =>
        Deep(
            q =>
                Enumerable.Range(0, 40).Aggregate(q, (query, _) => query.Join(query, a => a, b => b, (a, b) => Math.Max(a, b) + 1)).Order(),
            [41, 42]
        );

    [Fact]
    public void ValueUsedTwiceAtEachOfFortyLevels_Runs() =>
        Deep(q => Enumerable.Range(0, 40).Aggregate(q, (query, _) => query.Select(n => (n + n) % 1000)), [776, 552]);

    [Fact]
    public void ConditionOfAThousandTerms_Runs()
    {
        ParameterExpression n = Expression.Parameter(typeof(int));
        Expression any = Enumerable.Range(2, 1000).Select(i => Expression.Equal(n, Expression.Constant(i))).Aggregate(Expression.OrElse);
        Deep(q => q.Where(Expression.Lambda<Func<int, bool>>(any, n)), [2]);
    }

    private static void Deep(Func<IQueryable<int>, IQueryable<int>> query, int[] expected)
    {
        using DryadContext context = Contexts.Create();
        Assert.Equal(expected, query(context.From([1, 2])).ToArray());
    }

    private static int Halve(int n, CancellationToken cancellation = default) => cancellation.IsCancellationRequested ? 0 : n / 2;

    [StructLayout(LayoutKind.Explicit)]
    private struct Overlap
    {
        [FieldOffset(0)]
        public int Whole;

        [FieldOffset(0)]
        public byte Low;
    }

    /// <summary>Its == ignores the sign, and so disagrees with Equals.</summary>
    private readonly struct Money(long cents)
    {
        private readonly long _cents = cents;

        public static implicit operator Money(int cents) => new(cents);

        public static explicit operator long(Money money) => money._cents;

        public static Money operator +(Money left, Money right) => new(left._cents + right._cents + 1);

        public static bool operator ==(Money left, Money right) => Math.Abs(left._cents) == Math.Abs(right._cents);

        public static bool operator !=(Money left, Money right) => !(left == right);

        public override bool Equals(object? obj) => obj is Money other && other._cents == _cents;

        public override int GetHashCode() => _cents.GetHashCode();
    }
}
