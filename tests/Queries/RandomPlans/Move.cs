using System.Linq.Expressions;
using DryadNet.Tests.RandomQueries;

namespace DryadNet.Tests.RandomPlans;

internal sealed record Table(IQueryable<Row> Rows, Order Order)
{
    /// <summary>First sorted if its order is unspecified, for operators whose result depends on order.</summary>
    public Table InOrder() =>
        Order == Order.Unspecified
            ? new(Rows.OrderBy(x => x.A).ThenBy(x => x.B).ThenBy(x => x.C).ThenBy(x => x.D, StringComparer.Ordinal), Order.Sorted)
            : this;
}

/// <summary>Makes a table from up to three earlier ones. Its choices never depend on their rows.</summary>
/// <param name="random">Makes the choices.</param>
/// <param name="key">Gives a new random key each time.</param>
/// <param name="rowOf">The members of a key as a row.</param>
/// <param name="inputs">The tables.</param>
/// <param name="sources">Where tables are stored.</param>
internal sealed partial class Move<TKey>(
    Random random,
    Func<Terms<Row>, Expression<Func<Row, TKey>>> key,
    Expression<Func<TKey, Row>> rowOf,
    Table[] inputs,
    Sources sources
)
{
    private bool _mayThrow = random.Next(3) == 0;
    private Table _first = inputs[0];
    private Table _second = inputs[1];

    private IQueryable<Row> First => _first.Rows;

    private IQueryable<Row> Second => _second.Rows;

    private IQueryable<Row> FirstInOrder => (_first = _first.InOrder()).Rows;

    private IQueryable<Row> SecondInOrder => (_second = _second.InOrder()).Rows;

    private Terms<Row> One => new(random, _mayThrow, (x => x, false));

    private Expression<Func<Row, TKey>> Key => Inlining.Inline(key(One));

    public Table Make() =>
        Pick<Func<Table>>(
            Project,
            Project,
            Sort,
            Cut,
            Sets,
            Place,
            Place,
            Store,
            Group,
            Group,
            Join,
            Join,
            JoinThree,
            JoinMany,
            GroupJoin,
            From,
            Subquery
        )();

    private Table Project() => Keep(random.Next(2) == 0 ? First.Where(One.Test()) : First.Select(One.Row()));

    private Table Sort()
    {
        IOrderedQueryable<Row> sorted = Pick(
            First.OrderBy(One.Number()),
            First.OrderBy(One.Number()),
            First.OrderByDescending(One.Number()),
            First.OrderBy(One.Maybe()),
            First.OrderBy(One.Text(), StringComparer.Ordinal)
        );
        return new(
            Pick(sorted, sorted, sorted.ThenBy(One.Number()), sorted.ThenByDescending(One.Maybe())),
            _first.Order is Order.Mixed or Order.Specified ? Order.Sorted : _first.Order
        );
    }

    private Table Cut()
    {
        (IQueryable<Row> rows, int count) = (FirstInOrder, random.Next(1, 25));
        return Keep(
            Pick(
                rows.Take(count),
                rows.Take(count),
                rows.Skip(count / 3),
                rows.TakeLast(count),
                rows.Reverse(),
                rows.Where((_, i) => i % 3 != 1),
                rows.Select((x, i) => new Row(x.A, i % 7, x.C, x.D)),
                rows.SkipWhile(One.Test())
            )
        );
    }

    private Table Sets() =>
        Pick(
            () => new(First.Concat(Second), new[] { _first.Order, _second.Order, Order.Specified }.Min()),
            () => Joined(First.Union(Second)),
            () => Hashed(First.Distinct()),
            () => Hashed(First.Except(Second.Where(One.Test()))),
            () => Hashed(FirstInOrder.DistinctBy(Key)),
            () => Hashed(FirstInOrder.IntersectBy(Second.Select(Key), Key)),
            () => Joined(FirstInOrder.UnionBy(SecondInOrder, Key)),
            () => new(Finish(FirstInOrder.Zip(SecondInOrder, (l, r) => new Pair<Row, Row>(l, r))), Order.Specified)
        );

    private Table Place()
    {
        // LINQ to Objects never computes these keys.
        _mayThrow = false;
        Expression<Func<Row, int>> by = One.Number();
        return Pick(
            () => Scattered(First.HashPartition(Key, Pick<int?>(null, 3, 3, 4))),
            () => Scattered(First.HashPartition(Key, 3)),
            () => Scattered(First.RangePartition(One.Number(), 3)),
            () => Scattered(First.RangePartitionAt(One.Number(), Pick<int[]>([2, 4], [2, 4], [1, 3]))),
            () => Keep(First.Broadcast()),
            () => Scattered(First.AsUnordered()),
            () => new(FirstInOrder.AsOrdered(), Order.Pinned),
            () => new(FirstInOrder.OrderBy(by).Map(x => x).AssumeOrderedBy(by), Order.Specified)
        );
    }

    private Table Store() =>
        random.Next(2) == 0
            ? Keep(First.Materialize())
            : new(sources.Stored(First), _first.Order <= Order.Mixed ? Order.Unspecified : Order.Specified);

    private Table Group()
    {
        // Where Any stops decides whether it meets a row that throws.
        IQueryable<IGrouping<TKey, Row>> groups = (_mayThrow || random.Next(3) == 0 ? FirstInOrder : First).GroupBy(Key);
        Expression<Func<IEnumerable<Row>, int>> one = Aggregate(_first),
            two = Aggregate(_first);
        groups = Pick(groups, groups, groups.Where(g => one.On(g) > 0), groups.Where(g => rowOf.On(g.Key).A != 0));
        return Hashed(
            Pick(
                groups.Select(g => new Row(rowOf.On(g.Key).A, rowOf.On(g.Key).B, one.On(g), rowOf.On(g.Key).D)),
                groups.Select(g => new Row(rowOf.On(g.Key).A, one.On(g), rowOf.On(g.Key).C, g.Max(x => x.D))),
                groups.Select(g => new Row(one.On(g), rowOf.On(g.Key).A, two.On(g), null)),
                groups.SelectMany(g => g, (g, x) => new Row(x.A, x.B, two.On(g), x.D))
            )
        );
    }

    private Expression<Func<IEnumerable<Row>, int>> Aggregate(Table of)
    {
        (Expression<Func<Row, int>> number, Expression<Func<Row, int?>> maybe, Expression<Func<Row, bool>> test) = (
            One.Number(),
            One.Maybe(),
            One.Test()
        );
        Expression<Func<IEnumerable<Row>, int>>[] all =
        [
            g => g.Count() % 7,
            g => g.Sum(x => number.On(x)) % 7,
            g => g.Max(x => maybe.On(x)) ?? 0,
            g => g.Count(x => test.On(x)),
            g => g.Any(x => test.On(x)) ? g.Where(x => test.On(x)).Min(x => number.On(x)) : -1,
            g => g.All(x => test.On(x)) ? 1 : 0,
            g => g.Select(x => maybe.On(x)).Distinct().Count(),
            g => g.Select(x => number.On(x)).FirstOrDefault(),
            g => g.Where(x => test.On(x)).Aggregate(1, (sum, x) => ((sum * 3) + number.On(x)) % 7),
        ];
        return Inlining.Inline(all[random.Next(all.Length - (of.Order == Order.Unspecified ? 2 : 0))]);
    }

    private TChoice Pick<TChoice>(params TChoice[] choices) => choices[random.Next(choices.Length)];

    private Table Pick(params Func<Table>[] choices) => Pick<Func<Table>>(choices)();

    private Table Keep(IQueryable<Row> rows) => new(rows.Inline(), _first.Order);

    private Table Hashed(IQueryable<Row> rows) => new(rows.Inline(), _first.Order == Order.Specified ? Order.Mixed : _first.Order);

    private Table Joined(IQueryable<Row> rows) => _second.Order == Order.Unspecified ? Scattered(rows) : Hashed(rows);

    private static Table Scattered(IQueryable<Row> rows) => new(rows.Inline(), Order.Unspecified);
}
