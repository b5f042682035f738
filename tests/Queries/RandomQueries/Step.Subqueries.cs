using System.Linq.Expressions;

namespace DryadNet.Tests.RandomQueries;

internal sealed partial class Step<T, TKey, TOut>
{
    public Flow Subquery()
    {
        IQueryable<int?> other = Other(Kinds.NullableInt);
        IQueryable<TKey> keys = Other(_keyKind);
        IQueryable<T> self = _query;
        Kind<int?> nullable = Kinds.NullableInt;
        return Pick(
            () => Keep(_query.Where(x => other.Any(n => n == nullable.Make.On(Number.On(x))))),
            () => Keep(_query.Where(x => !other.Any(n => n == Number.On(x) % _modulus && n > 1))),
            () => Keep(_query.Where(x => other.All(n => n != Number.On(x)))),
            () => Keep(_query.Where(x => keys.Contains(_key.On(x)))),
            () => Keep(_query.Where(x => Number.On(x) >= self.Average(y => Number.On(y)))),
            () => Tagged(_query.Select(x => new Pair<T, int>(x, other.Count(n => n % 5 == Number.On(x) % 5)))),
            () => Tagged(_query.Select(x => new Pair<T, int>(x, other.Where(n => n / 2 == Number.On(x)).Max() ?? other.Count()))),
            () => Tagged(_query.Select(x => new Pair<T, int>(x, other.Count(n => n < Number.On(x))))),
            () => Tagged(from x in _query from n in other where nullable.Make.On(Number.On(x)) == n select new Pair<T, int>(x, n ?? -1))
        );
    }

    /// <summary>Subqueries that are correlated by an equality and something more.</summary>
    public Flow ResidualSubquery()
    {
        IQueryable<int> other = Other(Kinds.Int);
        IQueryable<Pair<TKey, int>> keyed = Keyed();
        IQueryable<T> self = _query;
        Expression<Func<T, bool>> exists = Inlining.Inline(
            Pick<Expression<Func<T, bool>>>(
                x => other.Any(n => n % 7 == Number.On(x) % 7 && n > Number.On(x)),
                x => other.All(n => n % 3 != Number.On(x) % 3 || n <= Number.On(x)),
                x => self.Any(y => Number.On(y) % 5 == Number.On(x) % 5 && Number.On(y) != Number.On(x)),
                x => keyed.Any(p => p.Right % 4 == Number.On(x) % 4 && p.Right < Number.On(x) && p.Right % 3 != 0),
                x => other.Where(n => n % 5 == Number.On(x) % 5).All(n => n >= Number.On(x)),
                x => other.Where(n => n > Number.On(x)).Select(n => n % 9).Contains(Number.On(x) % 9),
                x => other.Count(n => n % 11 == Number.On(x) % 11 && n != Number.On(x)) > 0,
                x => Number.On(x) % 7 != 0 && other.Any(n => n % 2 == Number.On(x) % 2 && n / (Number.On(x) % 7) > _count),
                x => other.Any(n => n % 6 == Number.On(x) % 6 && other.Any(m => m / 2 == n && m % 4 > n % 4))
            )
        );
        return Pick(
            () => Keep(_query.Where(exists)),
            () => Keep(_query.Where(x => !exists.On(x))),
            () => Tagged(_query.Select(x => new Pair<T, int>(x, exists.On(x) ? 1 : 0)))
        );
    }

    /// <summary>Joins with an inequality, or with an equality in each arm of an OR.</summary>
    public Flow ConditionalJoin()
    {
        IQueryable<int> other = Other(Kinds.Int);
        Expression<Func<int, int, bool>> meets = Pick<Expression<Func<int, int, bool>>>(
            (m, n) => m % _modulus == n % _modulus && m < n,
            (m, n) => n > m && n <= m + 2,
            (m, n) => m == n || m + 1 == n / 2,
            (m, n) => (m == n && m % 2 == 0) || (n == m && n > _count),
            (m, n) => m == n || (m % 7 != 0 && 60 / (m % 7) == n)
        );
        return Pick(
            () => Tagged(from x in _query from n in other where meets.On(Number.On(x), n) select new Pair<T, int>(x, n), AfterHashing),
            () => Keep(_query.Where(x => other.Any(n => meets.On(Number.On(x), n)))),
            () => Tagged(_query.Select(x => new Pair<T, int>(x, other.Count(n => meets.On(Number.On(x), n)))))
        );
    }

    /// <summary>Keys that throw, but only for the pairs that an earlier condition keeps LINQ from.</summary>
    public Flow GuardedSubquery()
    {
        IQueryable<int> other = Other(Kinds.Int);
        IQueryable<Pair<T, int>> numbered = _query.Select(x => new Pair<T, int>(x, Number.On(x) % 7)).Inline();
        return Tagged(
            Pick<Func<IQueryable<Pair<T, int>>>>(
                () => numbered.Where(p => other.Any(n => n * p.Right != 0 && 60 / n == 60 / p.Right)),
                () => numbered.Select(p => new Pair<T, int>(p.Left, other.LastOrDefault(n => n * p.Right != 0 && 12 / n == p.Right))),
                () => numbered.Where(p => new[] { 0, p.Right }.Sum(z => other.Count(n => z != 0 && n == 12 / z)) % 2 == 0),
                () =>
                    from p in numbered
                    from n in other
                    where n * p.Right != 0 && n % 16 == 15 / p.Right && 99 / n % 2 == p.Right % 2
                    select new Pair<T, int>(p.Left, n)
            )()
        );
    }
}
