using System.Linq.Expressions;
using DryadNet.Tests.RandomQueries;
using static DryadNet.Tests.RandomQueries.Inlining;

namespace DryadNet.Tests.RandomPlans;

/// <summary>The element of every table. Its values are few, so that keys meet.</summary>
internal sealed record Row(int A, int B, int? C, string? D);

/// <summary>Random expressions over the rows in a <typeparamref name="T"/>. Most are plain columns, which the optimizer can follow.</summary>
/// <param name="random">Makes the choices.</param>
/// <param name="mayThrow">Whether some are defined only for certain rows.</param>
/// <param name="sides">The rows. An optional one is tested for null, unless terms may throw.</param>
internal sealed class Terms<T>(Random random, bool mayThrow, params (Expression<Func<T, Row>> Row, bool IsOptional)[] sides)
{
    public Expression<Func<T, int>> Number()
    {
        if (random.Next(5) > 0)
        {
            return Column<int>(x => x.A, x => x.A, x => x.B);
        }

        (Expression<Func<T, int>> one, Expression<Func<T, int>> two, Expression<Func<T, int?>> maybe) = (Number(), Number(), Maybe());
        (Expression<Func<T, string?>> text, int constant) = (Text(), random.Next(4));
        return mayThrow
            ? Pick<int>(x => 6 / one.On(x), x => maybe.On(x)!.Value, x => text.On(x)!.Length)
            : Pick<int>(
                x => (one.On(x) + two.On(x)) % 7,
                x => one.On(x) / 2,
                x => -one.On(x),
                x => maybe.On(x) ?? one.On(x),
                x => one.On(x) > 2 ? two.On(x) : 1,
                _ => constant
            );
    }

    public Expression<Func<T, int?>> Maybe()
    {
        if (random.Next(4) > 0)
        {
            return Column<int?>(x => x.C);
        }

        (Expression<Func<T, int>> number, Expression<Func<T, int?>> maybe) = (Number(), Maybe());
        return Pick<int?>(x => number.On(x), x => maybe.On(x) - number.On(x));
    }

    public Expression<Func<T, string?>> Text() => Column<string?>(x => x.D);

    public Expression<Func<T, bool>> Test()
    {
        if (random.Next(3) == 0)
        {
            (Expression<Func<T, bool>> first, Expression<Func<T, bool>> second) = (Test(), Test());
            return Pick<bool>(
                x => first.On(x) && second.On(x),
                x => first.On(x) && second.On(x),
                x => first.On(x) || second.On(x),
                x => !first.On(x)
            );
        }

        (Expression<Func<T, int>> one, Expression<Func<T, int>> two, Expression<Func<T, int?>> maybe) = (Number(), Number(), Maybe());
        (Expression<Func<T, string?>> text, Expression<Func<T, Row>> row, int constant) = (Text(), Side().Row, random.Next(5));
        return Pick<bool>(
            x => one.On(x) != 0,
            x => one.On(x) > constant,
            x => one.On(x) <= constant,
            x => one.On(x) == two.On(x),
            x => one.On(x) < two.On(x),
            x => maybe.On(x) != null,
            x => maybe.On(x) != one.On(x),
            x => maybe.On(x) >= 2,
            x => text.On(x) != null,
            x => text.On(x) != "ab",
            x => row.On(x) != null,
            x => row.On(x) == null || one.On(x) == constant
        );
    }

    public Expression<Func<T, Row>> Row()
    {
        if (random.Next(4) == 0 && Side() is (var whole, false))
        {
            return whole;
        }

        (Expression<Func<T, int>> a, Expression<Func<T, int>> b, Expression<Func<T, int?>> c) = (Number(), Number(), Maybe());
        Expression<Func<T, string?>> d = Text();
        return Inline((T x) => new Row(a.On(x), b.On(x), c.On(x), d.On(x)));
    }

    private (Expression<Func<T, Row>> Row, bool IsOptional) Side() => sides[random.Next(sides.Length)];

    private Expression<Func<T, TValue>> Pick<TValue>(params Expression<Func<T, TValue>>[] choices) =>
        Inline(choices[random.Next(choices.Length)]);

    private Expression<Func<T, TValue>> Column<TValue>(params Expression<Func<Row, TValue>>[] choices)
    {
        (Expression<Func<T, Row>> row, bool isOptional) = Side();
        Expression<Func<Row, TValue>> column = choices[random.Next(choices.Length)];
        return isOptional && !mayThrow
            ? Inline((T x) => row.On(x) == null ? default! : column.On(row.On(x)))
            : Inline((T x) => column.On(row.On(x)));
    }
}
