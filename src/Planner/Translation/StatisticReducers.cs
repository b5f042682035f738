namespace DryadNet.Planner.Translation;

/// <summary>The methods of DryadStatistics as aggregations.</summary>
/// <param name="call">The method.</param>
/// <param name="rows">The elements. Its selector is added to them.</param>
/// <param name="selected">The selector's body for a row.</param>
internal sealed class StatisticReducers(OperatorCall call, Relation rows, Expression selected)
{
    private Type Result => call.Method.ReturnType;

    private Expression Fraction => call.Values[0];

    /// <summary>What an exact percentile with this result compares.</summary>
    public static Type KeyType(Type result) => result == typeof(decimal) || result == typeof(decimal?) ? typeof(decimal) : typeof(long);

    public static Expression KeyOf(Expression value, Type keyType) =>
        keyType == typeof(decimal) ? value : Trees.Call(typeof(Percentiles), nameof(Percentiles.Key), null, value.As(typeof(double)));

    /// <summary>The percentile between some <see cref="Neighbours{TKey}"/>, which are null if there were no values.</summary>
    public static Expression Interpolated(Expression neighbours, Type result)
    {
        Column found = Expression.Parameter(neighbours.Type, "neighbours");
        Expression value = Trees.Call(typeof(Percentiles), nameof(Percentiles.Interpolate), null, found.Member(nameof(Nullable<>.Value)));
        return Expression.Invoke(Expression.Lambda(OrNone(found.IsNotNull(), value, result), found), neighbours);
    }

    public static Expression HashOf(Expression key, OperatorCall call)
    {
        if (DistinctHash.Refusal(key.Type, call.Comparer?.Value) is { } reason)
        {
            throw new DryadPlanException($"{call.Origin} cannot use its key: {reason}.");
        }

        Type comparer = typeof(IEqualityComparer<>).MakeGenericType(key.Type);
        bool isDefault = KeyTraits.IsDefault(key.Type, call.Comparer?.Value);
        return isDefault && TextIntrinsics.IsDecode(key, out Expression? text)
                ? Trees.Call(typeof(DistinctHash), nameof(DistinctHash.OfText), null, text)
            : isDefault && !key.Type.CanBeNull() && typeof(StableHash).GetMethods().FirstOrDefault(Hashes) is { } hash
                ? Trees.Call(typeof(DistinctHash), nameof(DistinctHash.OfValue), null, Expression.Call(hash, key))
            : Trees.Call(
                typeof(DistinctHash<>).MakeGenericType(key.Type),
                nameof(DistinctHash<>.Of),
                null,
                key,
                isDefault ? Expression.Constant(null, comparer) : call.Comparer!.As(comparer)
            );

        bool Hashes(System.Reflection.MethodInfo method) =>
            method.Name == nameof(StableHash.OfKey) && method.GetParameters()[0].ParameterType == key.Type;
    }

    /// <summary>For a group. The values of an approximate percentile are taken in their order, by one vertex for each group.</summary>
    public Reduction Reduce()
    {
        switch (call.Name)
        {
            case "Percentile":
                Type keyType = KeyType(Result);
                return new(
                    GroupShape.Collecting(KeyOf(Value(), keyType), "values") with
                    {
                        IsCommutative = true,
                    },
                    state =>
                        Interpolated(
                            Trees.Call(
                                typeof(ExactPercentile),
                                nameof(ExactPercentile.Of),
                                [keyType],
                                state.Member(nameof(CollectState<>.Elements)),
                                Fraction
                            ),
                            Result
                        )
                );
            case "ApproximatePercentile":
                return new(
                    Reducers.Of(typeof(QuantileState), "sketch", [KeyOf(Value(), typeof(long))], []) with
                    {
                        Merge = null,
                    },
                    FromSketch
                );
            case "StandardDeviation":
                return new(
                    Reducers.Of(typeof(DeviationState), "deviation", [Value().As(typeof(double))], []) with
                    {
                        IsCommutative = true,
                    },
                    state =>
                        OrNone(
                            Expression.GreaterThan(state.Member(nameof(DeviationState.Count)), Expression.Constant(0L)),
                            state.Member(nameof(DeviationState.Deviation)),
                            Result
                        )
                );
            default:
                Expression hash = HashOf(selected, call);
                rows.Prepare(ref hash);
                return new(
                    Reducers.Of(typeof(DistinctState), "sketch", [hash], []) with
                    {
                        IsCommutative = true,
                    },
                    state => state.Member(nameof(DistinctState.Estimate))
                );
        }
    }

    /// <summary>For a whole query, which becomes one row. Every statistic is computed in parallel.</summary>
    public Relation ReduceAll()
    {
        if (call.Name == "Percentile")
        {
            return SelectExactly();
        }

        Reduction reduction = call.Name == "ApproximatePercentile" ? SketchInParts() : Reduce();
        Combine.Reduce(rows, reduction.Aggregation).Shape = reduction.Finish(reduction.Aggregation.State);
        return rows;
    }

    private static ConditionalExpression OrNone(Expression hasValues, Expression value, Type result) =>
        Expression.Condition(
            hasValues,
            value.As(Nullable.GetUnderlyingType(result) ?? result).As(result),
            result.CanBeNull()
                ? Expression.Default(result)
                : Trees.Call(typeof(LinqErrors), nameof(LinqErrors.NoElements), [result], Expression.Constant(false))
        );

    /// <summary>The selected value of the rows that have one.</summary>
    private Expression Value()
    {
        Expression value = Reducers.WithoutNulls(rows, selected);
        rows.Prepare(ref value);
        return value;
    }

    private Expression FromSketch(Expression state) =>
        Interpolated(Expression.Call(state, nameof(QuantileState.At), null, Fraction), Result);

    private Reduction SketchInParts()
    {
        Column key = rows.ColumnOf(KeyOf(Value(), typeof(long)));
        return new(Reducers.Of(typeof(QuantileState), "sketch", [key, rows.Number().Index], []), FromSketch);
    }

    /// <summary>
    /// Three passes over the values, and no sort. A sample gives two bounds around the percentile, counts tell exactly where it lies
    /// among them, and only the values there go to one vertex.
    /// </summary>
    private Relation SelectExactly()
    {
        Type keyType = KeyType(Result);
        rows.Order = new RowOrder(OrderPromise.None);
        Column key = rows.ColumnOf(KeyOf(Value(), keyType));
        Relation sample = rows.Fork(call.Origin),
            counts = rows.Fork(call.Origin);
        Column Reduced(Relation values, Type state, string name, Expression[] arguments, string method)
        {
            Aggregation aggregation = Reducers.Of(state.MakeGenericType(keyType), name, arguments, []) with { IsCommutative = true };
            return Combine
                .Reduce(values, aggregation)
                .ColumnOf(Expression.Call(aggregation.State, method, null, Fraction), name: "bracket");
        }

        Column bounds = Reduced(sample, typeof(SpacedSample<>), "sample", [key], nameof(SpacedSample<>.Around));
        bounds = Combine.Attach(counts, sample).Of(bounds);
        Column bracket = Reduced(
            counts,
            typeof(Bracket<>),
            "counts",
            [key, bounds.Member(nameof(Bracket<>.Low)), bounds.Member(nameof(Bracket<>.High))],
            nameof(Bracket<>.SeekingFraction)
        );
        rows.Filter(Expression.Call(Combine.Attach(rows, counts).Of(bracket), nameof(Bracket<>.Wants), null, key));
        Aggregation wanted = GroupShape.Collecting(key, "values") with { IsCommutative = true };
        Combine.Reduce(rows, wanted);
        Expression found = Expression.Call(
            Combine.Attach(rows, counts).Of(bracket),
            nameof(Bracket<>.Among),
            null,
            wanted.State.Member(nameof(CollectState<>.Elements))
        );
        rows.Shape = Interpolated(rows.ColumnOf(found), Result);
        return rows;
    }
}
