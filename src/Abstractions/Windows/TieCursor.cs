using System.Linq.Expressions;
using System.Reflection;
using System.Runtime.CompilerServices;
using DryadNet.Operators;

namespace DryadNet.Windows;

/// <summary>
/// Tells in LINQ to Objects which elements a sort left tied. It stands between the sort and the operators after it. Those take one element
/// at a time, so whatever they yield comes from the element that passed last.
/// </summary>
internal sealed class TieCursor
{
    private static readonly ConditionalWeakTable<Expression, TieCursor> Watching = [];

    /// <summary>A number that tied elements share.</summary>
    public long Tie { get; set; }

    /// <summary>The cursor that a later window has put under a query, if one has.</summary>
    public static TieCursor? Under(SortTies ties) => Watching.TryGetValue(ties.Start, out TieCursor? cursor) ? cursor : null;

    /// <summary>The same query, with this cursor after its sort.</summary>
    public IEnumerable<T> Follow<T>(IQueryable<T> query, SortTies ties)
    {
        IQueryProvider provider = InMemoryCall.ProviderOf(query, ties.Start);
        MethodInfo watch = typeof(TieCursor).GetMethod(nameof(Watch), BindingFlags.Instance | BindingFlags.NonPublic)!;
        Expression watched = Expression.Call(
            Expression.Constant(this),
            watch.MakeGenericMethod(ties.Start.Type.GenericTypeArguments),
            Expression.Constant(provider.CreateQuery(ties.Start)),
            AreTied((MethodCallExpression)ties.Start)
        );
        Expression rest = ties.After.Aggregate(watched, (source, call) => call.Update(null, [source, .. call.Arguments.Skip(1)]));
        return Expression.Lambda<Func<IEnumerable<T>>>(rest).Compile()();
    }

    private static LambdaExpression AreTied(MethodCallExpression sort)
    {
        Type element = sort.Type.GenericTypeArguments[0];
        (ParameterExpression left, ParameterExpression right) = (Expression.Parameter(element), Expression.Parameter(element));
        Expression tied = Expression.Constant(true);
        for (; ; sort = (MethodCallExpression)sort.Arguments[0])
        {
            Expression? key = (sort.Arguments.ElementAtOrDefault(1) as UnaryExpression)?.Operand as LambdaExpression;
            Expression KeyOf(Expression value) => key is null ? value : Expression.Invoke(key, value);
            Type type = KeyOf(left).Type,
                comparerType = typeof(IComparer<>).MakeGenericType(type);
            Expression comparer = Expression.Coalesce(
                sort.Arguments.Count > (key is null ? 1 : 2)
                    ? Expression.Convert(sort.Arguments[^1], comparerType)
                    : Expression.Default(comparerType),
                Expression.Property(null, typeof(Comparer<>).MakeGenericType(type), nameof(Comparer<>.Default))
            );
            Expression order = Expression.Call(comparer, nameof(IComparer<>.Compare), null, KeyOf(left), KeyOf(right));
            tied = Expression.AndAlso(Expression.Equal(order, Expression.Constant(0)), tied);
            if (sort.Method.Name.StartsWith("Order", StringComparison.Ordinal))
            {
                return Expression.Lambda(tied, left, right);
            }
        }
    }

    private IQueryable<T> Watch<T>(IEnumerable<T> sorted, Func<T, T, bool> areTied)
    {
        IEnumerable<T> Passing()
        {
            (long tie, T previous) = (0, default!);
            foreach (T element in sorted)
            {
                Tie = tie > 0 && areTied(previous, element) ? tie : ++tie;
                yield return previous = element;
            }
        }

        IQueryable<T> watched = Passing().AsQueryable();
        Watching.Add(watched.Expression, this);
        return watched;
    }
}
