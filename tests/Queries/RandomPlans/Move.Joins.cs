using System.Linq.Expressions;
using DryadNet.Tests.RandomQueries;

namespace DryadNet.Tests.RandomPlans;

internal sealed partial class Move<TKey>
{
    private Table Join() =>
        Pick(
            () => Joined(Finish(First.Join(Second, Key, Key, (l, r) => new Pair<Row, Row>(l, r)))),
            () => Joined(Finish(First.Join(Second, Key, Key, (l, r) => new Pair<Row, Row>(l, r)))),
            () => Joined(Finish(First.LeftJoin(Second, Key, Key, (l, r) => new Pair<Row, Row>(l, r!)), rightIsOptional: true)),
            () => Joined(Finish(First.RightJoin(Second, Key, Key, (l, r) => new Pair<Row, Row>(r, l!)), rightIsOptional: true))
        );

    private Table JoinThree()
    {
        bool isOuter = random.Next(4) == 0;
        IQueryable<Pair<Row, Row>> pairs = isOuter
            ? First.LeftJoin(Second, Key, Key, (l, r) => new Pair<Row, Row>(l, r!))
            : First.Join(Second, Key, Key, (l, r) => new Pair<Row, Row>(l, r));
        Terms<Pair<Row, Row>> two = Two(isOuter);
        IQueryable<Pair<Pair<Row, Row>, Row>> triples = Pick(pairs, pairs.Where(two.Test()))
            .Join(inputs[2].Rows, two.Number(), One.Number(), (pair, third) => new Pair<Pair<Row, Row>, Row>(pair, third));
        var three = new Terms<Pair<Pair<Row, Row>, Row>>(
            random,
            _mayThrow,
            (t => t.Left.Left, false),
            (t => t.Left.Right, isOuter),
            (t => t.Right, false)
        );
        IQueryable<Row> rows = triples.Where(three.Test()).Select(three.Row());
        return inputs[2].Order == Order.Unspecified ? Scattered(rows) : Joined(rows);
    }

    /// <summary>Four tables and a subquery in one condition. One table is thinned out, so that it moves and sends its keys to the others.</summary>
    private Table JoinMany()
    {
        (int wanted, Table third) = (random.Next(6), _mayThrow ? inputs[2].InOrder() : inputs[2]);
        IQueryable<Row> second = Second,
            all = third.Rows,
            few = all.Where(x => x.A == wanted && x.B != 2);
        (Expression<Func<Row, Row, bool>> near, Expression<Func<Row, Row, bool>> far) = (Tie(), Tie());
        (Expression<Func<Row, Row, bool>> exists, bool isAnti) = (Tie(), random.Next(2) == 0);
        IQueryable<Pair<Row, Row>> pairs = Pick(
            from a in First
            from b in second
            from c in few
            from d in few
            where near.On(a, b) && c.A == b.A && far.On(c, d) && d.B == a.B
            select new Pair<Row, Row>(a, d),
            from a in First
            join b in second on a.A equals b.A
            where !all.Any(x => exists.On(b, x))
            join c in few on b.B equals c.A
            where far.On(a, c) != isAnti
            select new Pair<Row, Row>(c, b),
            from c in few
            join a in First on c.A equals a.A
            where all.Any(x => exists.On(a, x))
            join g in second.CountBy(x => x.A) on a.A equals g.Key
            select new Pair<Row, Row>(a, new Row(g.Key, g.Value % 7, c.C, c.D))
        );
        return third.Order == Order.Unspecified || _second.Order == Order.Unspecified ? Scattered(Finish(pairs)) : Joined(Finish(pairs));
    }

    private Table GroupJoin()
    {
        IQueryable<Pair<Row, IEnumerable<Row>>> groups = First.GroupJoin(
            _mayThrow ? SecondInOrder : Second,
            Key,
            Key,
            (x, g) => new Pair<Row, IEnumerable<Row>>(x, g)
        );
        (Expression<Func<IEnumerable<Row>, int>> one, Expression<Func<IEnumerable<Row>, int>> two) = (
            Aggregate(_second),
            Aggregate(_second)
        );
        Expression<Func<Row, bool>> test = One.Test();
        groups = Pick(groups, groups, groups.Where(p => one.On(p.Right) > 0), groups.Where(p => test.On(p.Left)));
        return Pick(
            () => Hashed(groups.Select(p => new Row(p.Left.A, one.On(p.Right), two.On(p.Right), p.Left.D))),
            () => Joined(Finish(groups.SelectMany(p => p.Right, (p, r) => new Pair<Row, Row>(p.Left, r)))),
            () =>
                Joined(
                    Finish(
                        groups.SelectMany(p => p.Right.Where(r => test.On(r)).DefaultIfEmpty(), (p, r) => new Pair<Row, Row>(p.Left, r!)),
                        rightIsOptional: true
                    )
                )
        );
    }

    private Table From()
    {
        IQueryable<Row> other = Second;
        IQueryable<Pair<Row, Row>> pairs = First.SelectMany(_ => other, (l, r) => new Pair<Row, Row>(l, r));
        Expression<Func<Row, Row, bool>> tie = Tie();
        IQueryable<Row> rows = Pick<Func<IQueryable<Row>>>(
            () => Finish(pairs.Where(p => tie.On(p.Left, p.Right))),
            () => Finish(First.SelectMany(l => other.Where(r => tie.On(l, r)), (l, r) => new Pair<Row, Row>(l, r))),
            () =>
                Finish(
                    First.SelectMany(l => other.Where(r => tie.On(l, r)).DefaultIfEmpty(), (l, r) => new Pair<Row, Row>(l, r!)),
                    rightIsOptional: true
                )
        )();
        return _second.Order == Order.Unspecified ? Scattered(rows) : Keep(rows);
    }

    private Table Subquery()
    {
        IQueryable<Row> other = _mayThrow ? SecondInOrder : Second;
        (Expression<Func<Row, Row, bool>> tie, Expression<Func<Row, Row, bool>> second) = (Tie(), Tie());
        (Expression<Func<Row, int>> number, Expression<Func<Row, bool>> test) = (One.Number(), One.Test());
        (Expression<Func<Row, TKey>> own, IQueryable<TKey> keys) = (Key, other.Select(Key));
        return Keep(
            Pick(
                First.Where(x => other.Any(o => tie.On(x, o))),
                First.Where(x => test.On(x) || !other.Any(o => tie.On(x, o))),
                First.Where(x => other.All(o => !tie.On(x, o)) == test.On(x)),
                First.Where(x => test.On(x) && keys.Contains(own.On(x))),
                First.Where(x => x.B >= other.Average(o => number.On(o))),
                First.Select(x => new Row(x.A, other.Count(o => tie.On(x, o)) % 7, other.Where(o => second.On(x, o)).Max(o => o.C), x.D)),
                First.Select(x => new Row(x.A, test.On(x) ? other.Where(o => tie.On(x, o)).Sum(o => number.On(o)) % 7 : x.B, x.C, x.D))
            )
        );
    }

    /// <summary>A condition on two rows, with an equality in it.</summary>
    private Expression<Func<Row, Row, bool>> Tie()
    {
        (Expression<Func<Row, int>> a, Expression<Func<Row, int>> b) = (One.Number(), One.Number());
        (Expression<Func<Row, int?>> c, Expression<Func<Row, int?>> d) = (One.Maybe(), One.Maybe());
        Expression<Func<Row, bool>> test = One.Test();
        return Pick<Expression<Func<Row, Row, bool>>>(
            (l, r) => a.On(l) == b.On(r),
            (l, r) => c.On(r) == d.On(l),
            (l, r) => l.D == r.D && a.On(r) == b.On(l),
            (l, r) => test.On(r) && a.On(l) == b.On(r),
            (l, r) => test.On(l) && c.On(l) == b.On(r),
            (l, r) => a.On(l) == b.On(r) && c.On(l) == d.On(r),
            (l, r) => c.On(l) == d.On(r) && a.On(l) < b.On(r) && test.On(r),
            (l, r) => l.A == r.A && (test.On(l) || test.On(r)),
            (l, r) => l.A == r.A && l.A == r.B,
            (l, r) => a.On(l) < b.On(r) && c.On(l) >= d.On(r),
            (l, r) => l.A == r.B && a.On(l) != b.On(r),
            (l, r) => a.On(l) == b.On(r) || c.On(r) == d.On(l),
            (l, r) => (test.On(l) && a.On(l) == b.On(r)) || (l.D == r.D && test.On(r)),
            (l, r) => (a.On(l) == b.On(r) && test.On(r)) || (test.On(l) && b.On(r) == a.On(l) && r.B > 1)
        );
    }

    private Terms<Pair<Row, Row>> Two(bool rightIsOptional) =>
        new(random, _mayThrow, (p => p.Left, false), (p => p.Right, rightIsOptional));

    private IQueryable<Row> Finish(IQueryable<Pair<Row, Row>> pairs, bool rightIsOptional = false)
    {
        Terms<Pair<Row, Row>> two = Two(rightIsOptional);
        return Pick(pairs, pairs.Where(two.Test()), pairs.Where(two.Test()).Where(two.Test())).Select(two.Row());
    }
}
