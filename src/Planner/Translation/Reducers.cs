namespace DryadNet.Planner.Translation;

/// <summary>An operator that gives one value: the state that it keeps, and how the value follows from the state.</summary>
internal sealed record Reduction(Aggregation Aggregation, Func<Expression, Expression> Finish);

/// <summary>LINQ's closing operators as aggregations, for a whole query and for a group alike.</summary>
/// <param name="call">The operator.</param>
/// <param name="rows">The elements. Predicates and selectors are added to it.</param>
/// <param name="apply">Inlines a lambda for a row.</param>
/// <param name="positions">The columns that give the order of the elements, if they do not come in it.</param>
internal sealed class Reducers(
    OperatorCall call,
    Relation rows,
    Func<LambdaExpression, Expression[], Expression> apply,
    Func<IReadOnlyList<Column>> positions
)
{
    private static readonly Expression True = Expression.Constant(true);

    private Type Result => call.Method.ReturnType;

    private Expression HasPredicate => Expression.Constant(call.Lambda is not null);

    /// <summary>A fold whose accumulator starts from a seed. With a merge it runs in parts, each of which merges a copy of the next.</summary>
    public static Aggregation Fold(
        Relation rows,
        Expression seed,
        LambdaExpression add,
        LambdaExpression? merge,
        Func<LambdaExpression, Expression[], Expression> apply
    )
    {
        Column self = Expression.Parameter(typeof(LastState<>).MakeGenericType(add.ReturnType), "accumulator");
        Expression sum = Folded(
            add,
            Expression.Condition(self.Member("Has"), self.Member("Value"), seed.As(add.ReturnType)),
            rows.Shape,
            apply
        );
        rows.Prepare(ref sum);
        return WithMerge(new Aggregation(self, new Update("Add", [sum])), merge);
    }

    public static Aggregation Count() => Of(typeof(CountState), "count", [], []) with { IsCommutative = true };

    public static Aggregation Any() => Of(typeof(FirstState<bool>), "any", [True], []) with { IsCommutative = true, DecidedAfter = 1 };

    /// <summary>A state with an Add that takes these arguments and then the settings, and a Merge that takes another state and the settings.</summary>
    public static Aggregation Of(Type state, string name, Expression[] arguments, Expression[] settings)
    {
        var aggregation = new Aggregation(Expression.Parameter(state, name), new Update("Add", [.. arguments, .. settings]));
        return aggregation with { Merge = new Update("Merge", [aggregation.Other, .. settings]) };
    }

    /// <summary>Leaves out the rows for which a nullable number is null, and gives the number of the others.</summary>
    public static Expression WithoutNulls(Relation rows, Expression value)
    {
        if (Nullable.GetUnderlyingType(value.Type) is null)
        {
            return value;
        }

        value = rows.ColumnOf(value);
        rows.Filter(value.IsNotNull());
        return Expression.Call(value, nameof(Nullable<>.GetValueOrDefault), null);
    }

    public Reduction Reduce()
    {
        switch (call.Name)
        {
            case "Count" or "LongCount":
                Restrict();
                return new(Count(), state => Expression.ConvertChecked(state.Member(nameof(CountState.Count)), Result));
            case "Any":
                Restrict();
                return new(Any(), state => state.Member("Has"));
            case "All":
                rows.Filter(Expression.Not(Selected()));
                return new(Any(), state => Expression.Not(state.Member("Has")));
            case "Contains":
                rows.Filter(AreEqual(rows.Shape, call.Values[0], call.Comparer));
                return new(Any(), state => state.Member("Has"));
            case "Sum" or "Average":
                return Arithmetic();
            case "Min" or "Max" or "MinBy" or "MaxBy":
                return Extreme();
            case "Aggregate" or "Fold":
                return Folding();
            default:
                return Element();
        }
    }

    public static Expression AreEqual(Expression left, Expression right, CapturedValue? comparer) =>
        Expression.Call(
            comparer?.As(typeof(IEqualityComparer<>).MakeGenericType(left.Type))
                ?? Expression.Property(null, typeof(EqualityComparer<>).MakeGenericType(left.Type), "Default"),
            typeof(IEqualityComparer<>).MakeGenericType(left.Type).GetMethod(nameof(Equals))!,
            left,
            right.As(left.Type)
        );

    private static Expression Folded(
        LambdaExpression function,
        Expression accumulator,
        Expression next,
        Func<LambdaExpression, Expression[], Expression> apply
    )
    {
        // The accumulator stays a lambda's parameter, so that nothing takes it for a column that could be computed beforehand.
        Expression step = Expression.Invoke(Expression.Lambda(function.Body.As(function.ReturnType), function.Parameters[0]), accumulator);
        return apply(Expression.Lambda(step, function.Parameters[1]), [next]);
    }

    private static Aggregation WithMerge(Aggregation aggregation, LambdaExpression? merge)
    {
        if (merge is null)
        {
            return aggregation;
        }

        // A merge may change its arguments, and another attempt may yet read the state that this one was given.
        (Column self, Column other) = (aggregation.Self, aggregation.Other);
        Column copy = Expression.Variable(merge.ReturnType, "copy");
        Expression clone = Expression.Assign(
            copy,
            Trees.Call(typeof(Codec<>).MakeGenericType(copy.Type), nameof(Codec<>.Clone), null, other.Member("Value"))
        );
        Expression merged = Expression.Block(
            [copy],
            clone,
            Expression.Condition(self.Member("Has"), Expression.Invoke(merge, self.Member("Value"), copy), copy)
        );
        return aggregation with { Merge = new Update("Add", [merged], other.Member("Has")) };
    }

    /// <summary>A sum starts from 0.0 and so is never -0.0, which is what makes it matter which of two equal doubles comes first.</summary>
    private static bool IsSumOfDoubles(Expression value) =>
        value is UnaryExpression { NodeType: ExpressionType.Convert or ExpressionType.ConvertChecked, Method: null } conversion
            ? (Nullable.GetUnderlyingType(value.Type) ?? value.Type) == typeof(double) && IsSumOfDoubles(conversion.Operand)
            : value is MemberExpression total && total.Member.DeclaringType == typeof(RealSumState);

    /// <summary>Whether an update's plain key may be computed twice, and its element, which is costly, not at all.</summary>
    private static bool IsMadeHarmlessly(Update update) =>
        update.Arguments is [var key, NewExpression or MemberInitExpression, ..]
        && Effects.IsBuiltIn(key.Type)
        && update.Arguments.All(argument => Effects.IsPure(argument) && !Effects.MayThrow(argument));

    private void Restrict()
    {
        if (call.Lambda is not null)
        {
            rows.Filter(Selected());
        }
    }

    private Expression Selected() => call.Lambda is null ? rows.Shape : apply(call.Lambda, [rows.Shape]);

    private Expression Whole(Expression value)
    {
        rows.Prepare(ref value);
        return value;
    }

    private Expression Throw(string error) => Trees.Call(typeof(LinqErrors), error, [Result], HasPredicate);

    private Expression NoElements() => Trees.Call(typeof(LinqErrors), nameof(LinqErrors.NoElements), [Result], Expression.Constant(false));

    private Reduction Arithmetic()
    {
        Expression value = WithoutNulls(rows, Selected());
        Type type = value.Type;
        (Type sum, Type wide) =
            type == typeof(decimal) ? (typeof(DecimalSumState), type)
            : type == typeof(int) || type == typeof(long) ? (typeof(IntegerSumState), typeof(long))
            : (typeof(RealSumState), typeof(double));
        Expression[] arguments = [Whole(value).As(wide)];
        if (call.Name == "Sum")
        {
            return new(
                Of(sum, "sum", arguments, []) with
                {
                    IsCommutative = true,
                },
                state => Expression.ConvertChecked(state.Member("Total"), type).As(Result)
            );
        }

        Type quotient = wide == typeof(decimal) ? wide : typeof(double);
        return new(
            Of(typeof(AverageState<,>).MakeGenericType(sum, wide), "average", arguments, []) with
            {
                IsCommutative = true,
            },
            state =>
                Expression.Condition(
                    Expression.Equal(state.Member("Count"), Expression.Constant(0L)),
                    Result.CanBeNull() ? Expression.Default(Result) : NoElements(),
                    Expression
                        .Divide(state.Member("Sum").Member("Total").As(quotient), state.Member("Count").As(quotient))
                        .As(Nullable.GetUnderlyingType(Result) ?? Result)
                        .As(Result)
                )
        );
    }

    private Reduction Extreme()
    {
        Expression key = Whole(Selected());
        Type comparerType = typeof(IComparer<>).MakeGenericType(key.Type);
        Expression[] settings =
        [
            call.Comparer?.As(comparerType) ?? Expression.Constant(null, comparerType),
            Expression.Constant(call.Name.StartsWith("Min", StringComparison.Ordinal) ? -1 : 1),
        ];
        Aggregation aggregation = call.Name is "Min" or "Max"
            ? Of(typeof(ExtremeState<>).MakeGenericType(key.Type), "extreme", [key], settings) with
            {
                IsCommutative =
                    call.Comparer is null
                    && key.Type.IsValueType
                    && Effects.IsBuiltIn(key.Type)
                    && (KeyTraits.EqualMeansIdentical(key.Type, null) || IsSumOfDoubles(rows.DefinitionOf(key))),
            }
            : Of(typeof(ExtremeByState<,>).MakeGenericType(key.Type, Result), "extreme", [key, Whole(rows.Shape).As(Result)], settings);
        if (!aggregation.IsCommutative && positions() is [_, ..] pending)
        {
            // With the positions at hand, ties are broken without a sort.
            Expression place = Trees.Tuple([.. pending]),
                element = call.Name is "Min" or "Max" ? Expression.Constant(false) : aggregation.Add.Arguments[1];
            Type state = typeof(PlacedExtremeState<,,>).MakeGenericType(key.Type, element.Type, place.Type);
            aggregation = Of(state, "extreme", [key, element, place], settings) with { IsCommutative = true };
        }
        else if (call.Name is "MinBy" or "MaxBy" && call.Comparer?.Value is null or StringComparer && IsMadeHarmlessly(aggregation.Add))
        {
            // The element is made only for a row that takes the lead.
            Expression accepts = Expression.Call(aggregation.Self, nameof(ExtremeByState<,>.Accepts), null, [key, .. settings]);
            aggregation = aggregation with { Add = aggregation.Add with { Condition = accepts } };
        }

        string value = call.Name is "Min" or "Max" && aggregation.Self.Type.GenericTypeArguments.Length > 1 ? "Key" : "Value";
        return new(
            aggregation,
            state =>
                Result.CanBeNull()
                    ? state.Member(value).As(Result)
                    : Expression.Condition(state.Member("Has"), state.Member(value).As(Result), NoElements())
        );
    }

    private Reduction Element()
    {
        Restrict();
        bool last = call.Name.StartsWith("Last", StringComparison.Ordinal),
            single = call.Name.StartsWith("Single", StringComparison.Ordinal);
        Aggregation aggregation = Of(
            (last ? typeof(LastState<>) : typeof(FirstState<>)).MakeGenericType(Result),
            "element",
            [Whole(rows.Shape).As(Result)],
            []
        );
        Expression missing = call.Name.EndsWith("OrDefault", StringComparison.Ordinal)
            ? call.Values.FirstOrDefault() ?? Expression.Default(Result)
            : Throw(nameof(LinqErrors.NoElements));
        return new(
            aggregation with
            {
                DecidedAfter =
                    last ? null
                    : single ? 2
                    : 1,
                KeepsLast = last && aggregation.Expressions.All(value => Effects.IsPure(value) && !Effects.MayThrow(value)),
            },
            state =>
                Expression.Condition(
                    state.Member("Has"),
                    single
                        ? Expression.Condition(state.Member("HasMore"), Throw(nameof(LinqErrors.MoreThanOne)), state.Member("Value"))
                        : state.Member("Value"),
                    missing
                )
        );
    }

    /// <summary>A result selector is left to the caller.</summary>
    private Reduction Folding()
    {
        if (call.Name == "Fold")
        {
            Expression start = apply(call.Lambdas[0], []);
            return new(
                Fold(rows, start, call.Lambdas[1], call.Lambdas[2], apply),
                state => Expression.Condition(state.Member("Has"), state.Member("Value"), start)
            );
        }

        LambdaExpression function = call.Lambdas[0];
        if (
            call.Values.Count > 0
            && (function.Parameters[0].Type != rows.Shape.Type || OperatorCall.AttributeOf<AssociativeAttribute>(function) is null)
        )
        {
            // Each attempt folds into its own copy of a captured seed.
            Expression seed = call.Values[0] is CapturedValue { Type.IsPrimitive: false } captured
                ? Trees.Call(typeof(Codec<>).MakeGenericType(captured.Type), nameof(Codec<>.Clone), null, captured)
                : call.Values[0];
            return new(
                Fold(rows, seed, function, null, apply),
                state => Expression.Condition(state.Member("Has"), state.Member("Value"), call.Values[0])
            );
        }

        Column element = rows.ColumnOf(rows.Shape.As(function.ReturnType));
        Column self = Expression.Parameter(typeof(LastState<>).MakeGenericType(element.Type), "accumulator");
        var aggregation = new Aggregation(
            self,
            new Update(
                "Add",
                [Whole(Expression.Condition(self.Member("Has"), Folded(function, self.Member("Value"), element, apply), element))]
            )
        );
        return new(
            WithMerge(aggregation, OperatorCall.AttributeOf<AssociativeAttribute>(function) is null ? null : function),
            state =>
                call.Values is [var first]
                    ? Expression.Condition(state.Member("Has"), Expression.Invoke(function, first, state.Member("Value")), first)
                    : Expression.Condition(state.Member("Has"), state.Member("Value"), NoElements())
        );
    }
}
