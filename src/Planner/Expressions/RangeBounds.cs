namespace DryadNet.Planner.Expressions;

/// <summary>
/// The inequalities of a predicate that a sorted index can answer. Each compares something from outside with a value that only rises or
/// only falls with one key of the element: <c>b.Time &lt;= t</c>, <c>(t - b.Time).TotalSeconds &lt; 5</c> or <c>Math.Abs(b.X - x) &lt; d</c>.
/// </summary>
internal sealed class RangeBounds
{
    private readonly Column _item;
    private readonly Bound[] _onKey;
    private readonly Bound[] _onEnd;

    private RangeBounds(Column item, List<Bound> bounds, int conditions)
    {
        // The key that is bounded on both sides narrows the most. Failing that, a second key with a bound may close an interval.
        Bound[][] byKey = [.. bounds.GroupBy(bound => new TreeKey(bound.Key)).Select(same => same.ToArray())];
        Bound[]? band = Array.Find(byKey, same => same.DistinctBy(bound => bound.IsLow).Count() == 2);
        (_item, _onKey) = (item, band ?? byKey[0]);
        _onEnd = band is null && byKey.Length > 1 ? byKey[1] : [];
        IsClosed = band is not null || _onEnd.Length > 0;
        IsWholePredicate = _onKey.Count(bound => bound.IsExact) == conditions;
    }

    /// <summary>What the index sorts by.</summary>
    public Expression Key => _onKey[0].Key;

    /// <summary>Whether it bounds a band or an interval, which few elements are likely to be in.</summary>
    public bool IsClosed { get; }

    public bool IsInterval => _onEnd.Length > 0;

    /// <summary>Whether just the elements whose key is in the range meet the conditions.</summary>
    public bool IsWholePredicate { get; }

    /// <summary>Null if no condition bounds the element. Those before a bound are skipped for what it rules out, so they must be pure.</summary>
    public static RangeBounds? Of(IReadOnlyList<Expression> conditions, Column item)
    {
        List<Bound> bounds = [.. conditions.TakeWhile(Effects.IsPure).SelectMany(condition => BoundsOf(condition, item))];
        return bounds.Count == 0 ? null : new RangeBounds(item, bounds, conditions.Count);
    }

    /// <summary>Calls a method of the <see cref="RangeQuery{T, TKey, TEnd}"/>. If a bound throws, the result is the fallback.</summary>
    public Expression Search(string method, Expression fallback, params Expression[] arguments)
    {
        Type end = IsInterval ? _onEnd[0].Key.Type : typeof(bool);
        System.Reflection.ConstructorInfo constructor = typeof(RangeQuery<,,>).MakeGenericType(_item.Type, Key.Type, end).GetConstructors()[
            0
        ];
        Expression?[] parts =
        [
            new CapturedValue(new bool[1], typeof(object), "site"),
            Expression.Lambda(Key, _item),
            Test([.. _onKey.Where(bound => bound.IsLow)]),
            Test([.. _onKey.Where(bound => !bound.IsLow)]),
            IsInterval ? Expression.Lambda(_onEnd[0].Key, _item) : null,
            Test(_onEnd),
            Expression.Constant(IsInterval && !_onEnd[0].IsLow ? -1 : 1),
        ];
        Expression query = Expression.New(
            constructor,
            constructor.GetParameters().Select((parameter, i) => parts[i] ?? Expression.Default(parameter.ParameterType))
        );
        Expression call = Expression.Call(query, method, null, arguments);
        return Declarations.MakeUnique(Expression.TryCatch(call, Expression.Catch(typeof(SystemException), fallback.As(call.Type))));
    }

    private static LambdaExpression? Test(Bound[] bounds)
    {
        if (bounds.Length == 0)
        {
            return null;
        }

        Column key = Expression.Parameter(bounds[0].Key.Type, "key");
        return Expression.Lambda(bounds.Select(bound => bound.Test(key)).Aggregate(Expression.And), key);
    }

    private static IEnumerable<Bound> BoundsOf(Expression condition, Column item)
    {
        if (
            condition
                is not BinaryExpression
                {
                    NodeType: ExpressionType.LessThan
                        or ExpressionType.LessThanOrEqual
                        or ExpressionType.GreaterThan
                        or ExpressionType.GreaterThanOrEqual
                } test
            || test.Type != typeof(bool)
            || !Effects.IsBuiltIn(test.Left.Type)
            || test.Left.FreeColumns().Contains(item) == test.Right.FreeColumns().Contains(item)
            || test.FreeColumns().Count == 1
            || test.Contains(node => node is GroupLeaf or QueryReference)
        )
        {
            return [];
        }

        bool isLeft = test.Left.FreeColumns().Contains(item),
            mustBeLess = isLeft == test.NodeType is ExpressionType.LessThan or ExpressionType.LessThanOrEqual;
        Expression side = isLeft ? test.Left : test.Right;
        Expression Holds(Expression value) => isLeft ? test.Update(value, null, test.Right) : test.Update(test.Left, null, value);
        if (Monotone.Of(side, item) is { } rising)
        {
            return [new Bound(rising.Key, IsLow: mustBeLess != rising.Rises, IsExact: true, key => Holds(rising.Apply(key)))];
        }

        if (!mustBeLess || Monotone.OfMagnitude(side, item) is not var (signed, magnitude))
        {
            return [];
        }

        // On the far side of zero, a key is within this bound however large the magnitude is.
        Bound Half(ExpressionType sign) =>
            new(
                signed.Key,
                IsLow: sign == ExpressionType.GreaterThan == signed.Rises,
                IsExact: false,
                key =>
                    Expression.OrElse(
                        Expression.MakeBinary(sign, signed.Apply(key), Expression.Default(signed.Apply(key).Type)),
                        Holds(magnitude(signed.Apply(key)))
                    )
            );
        return [Half(ExpressionType.GreaterThan), Half(ExpressionType.LessThan)];
    }

    /// <param name="Key">A value of the element.</param>
    /// <param name="IsLow">Whether the test fails for low keys and holds for high ones, and not the other way round.</param>
    /// <param name="IsExact">Whether it is a whole condition, and not half of one.</param>
    /// <param name="Test">The test of a given key.</param>
    private sealed record Bound(Expression Key, bool IsLow, bool IsExact, Func<Expression, Expression> Test);
}
