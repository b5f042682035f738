using System.Linq.Expressions;

namespace DryadNet.Tests.RandomQueries;

/// <summary>A type of element or key, with the lambdas that let any operator work on it.</summary>
internal abstract class Kind
{
    public abstract Type Type { get; }

    /// <summary>Whether values that are equal by default cannot be told apart, so that it does not matter which survives.</summary>
    public bool IsExact { get; init; } = true;

    /// <summary>Lambdas that read a member, with the member's kind.</summary>
    public List<(LambdaExpression Read, Kind Kind)> Members { get; } = [];

    public abstract Flow Source(int[] numbers, Sources sources);

    public static Kind<Pair<TLeft, TRight>> PairOf<TLeft, TRight>(Kind<TLeft> left, Kind<TRight> right) =>
        new Kind<Pair<TLeft, TRight>>(
            n => new Pair<TLeft, TRight>(left.Make.On(n), right.Make.On(n / 2)),
            x => ((left.Number.On(x.Left) * 3) + right.Number.On(x.Right)) % 5003
        )
        {
            IsExact = left.IsExact && right.IsExact,
        }
            .With(x => x.Left, left)
            .With(x => x.Right, right);
}

/// <param name="make">A value for any small number, mostly another for each.</param>
/// <param name="number">A small number for any value.</param>
internal sealed class Kind<T>(Expression<Func<int, T>> make, Expression<Func<T, int>> number) : Kind
{
    private Func<int, T>? _create;

    public override Type Type => typeof(T);

    public Expression<Func<int, T>> Make { get; } = Inlining.Inline(make);

    public Expression<Func<T, int>> Number { get; } = Inlining.Inline(number);

    public IEqualityComparer<T>?[] Equalities { get; set; } = [null];

    public IComparer<T>?[] Orders { get; set; } =
        (Nullable.GetUnderlyingType(typeof(T)) ?? typeof(T)).IsAssignableTo(typeof(IComparable))
            ? [null, null, null, new Reversed<T>()]
            : [new ByText<T>()];

    public T Create(int n) => (_create ??= Make.Compile())(n);

    public override Flow Source(int[] numbers, Sources sources) =>
        Flow.Of(sources.From([.. numbers.Select(Create)]), this, Order.Specified);

    public Kind<T> With<TMember>(Expression<Func<T, TMember>> read, Kind<TMember> kind)
    {
        Members.Add((read, kind));
        return this;
    }
}

internal sealed record Pair<TLeft, TRight>(TLeft Left, TRight Right);

internal sealed class ByText<T> : IComparer<T>
{
    public int Compare(T? x, T? y) => string.CompareOrdinal(Canonical.Show(x), Canonical.Show(y));
}
