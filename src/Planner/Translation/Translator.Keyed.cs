namespace DryadNet.Planner.Translation;

internal sealed partial class Translator
{
    private static void Distinct(Relation rows, IReadOnlyList<KeyColumn> keys)
    {
        keys = AtLeastOne(rows, keys);
        rows.Add(new AggregateNode(rows.Node, keys, []));
    }

    /// <summary>A key of no columns must still give no group for no rows.</summary>
    private static IReadOnlyList<KeyColumn> AtLeastOne(Relation rows, IReadOnlyList<KeyColumn> keys) =>
        keys.Count > 0 ? keys : [new KeyColumn(rows.ColumnOf(Expression.Constant(0)))];

    private Relation Keyed(OperatorCall call, Relation rows)
    {
        switch (call.Name)
        {
            case "GroupBy" or "CountBy" or "AggregateBy" or "FoldBy":
                Group(call, rows);
                return rows;
            case "Distinct" or "DistinctBy" or "Union" or "UnionBy":
                rows = call.Sources.Count > 1 ? Combine.Concat(rows, Input(call, 1)) : rows;
                KeyColumn[] keys = KeyBinder.Equality(rows, ElementKey(call, rows), call.Comparer).Columns;
                PlanNode? caught = rows.Mix();
                Distinct(rows, keys);
                rows.Rethrow(caught);
                return rows;
            case "Window":
                return Window(call, rows);
            case "Except" or "ExceptBy" or "Intersect" or "IntersectBy":
                Subtract(call, rows);
                return rows;
            case "Join" or "LeftJoin" or "RightJoin" or "GroupJoin":
                return Join(call, rows);
            case "FullOuterJoin":
                return FullJoin(call, rows);
            default:
                throw Unknown(call);
        }
    }

    /// <summary>The key of a set operator.</summary>
    private Expression ElementKey(OperatorCall call, Relation rows) =>
        call.Lambda is null ? rows.Shape : Apply(rows, call.Lambda, rows.Shape);

    private void Group(OperatorCall call, Relation rows)
    {
        (KeyColumn[] keys, Expression key) = KeyBinder.Equality(rows, Apply(rows, call.Lambda!, rows.Shape), call.Comparer);
        Expression Inline(LambdaExpression lambda, Expression[] arguments) => Apply(rows, lambda, arguments);
        if (call is { Name: "GroupBy", Lambdas: [_, { Parameters.Count: 1 } element, ..] })
        {
            rows.Project(element, Apply(rows, element, rows.Shape));
        }

        Aggregation? aggregation = call switch
        {
            { Name: "GroupBy" } => null,
            { Name: "CountBy" } => Reducers.Count(),
            { Name: "FoldBy" } => Reducers.Fold(rows, Inline(call.Lambdas[1], []), call.Lambdas[2], call.Lambdas[3], Inline),
            { Values: [var seed] } => Reducers.Fold(rows, SharedSeed(call, seed), call.Lambdas[1], null, Inline),
            _ => Reducers.Fold(rows, Inline(call.Lambdas[1], [key]), call.Lambdas[2], null, Inline),
        };
        rows.Mix();

        var group = new GroupShape(rows, AtLeastOne(rows, keys), key);
        if (aggregation is not null)
        {
            Expression state = group.StateOf(aggregation with { Origin = call.Origin });
            Expression value =
                call.Name == "CountBy" ? Expression.ConvertChecked(state.Member("Count"), typeof(int)) : state.Member("Value");
            if (call.Name != "FoldBy" && Shapes.MayBeNull(key))
            {
                // LINQ keeps these results in a dictionary, which takes no null key.
                Expression refusal = Trees.Call(typeof(LinqErrors), nameof(LinqErrors.NullKey), [value.Type], Expression.Constant("key"));
                value = Expression.Condition(keys[0].Column.IsNotNull(), value, refusal);
            }

            rows.Shape = rows.Bind(Tuple(call.Method.ReturnType.ElementType()!, key, value));
        }

        rows.MayStop = call.IsStopped;
        if (aggregation is null && call.Lambdas[^1] is { Parameters.Count: 2 } result)
        {
            rows.Project(result, Apply(rows, result, key, group));
        }
    }

    private static Expression SharedSeed(OperatorCall call, Expression seed) =>
        CapturedValue.Evaluate(seed) is { } value && !Codec.IsImmutable(value.GetType())
            ? throw new DryadPlanException(
                $"{call.Origin} has one {value.GetType().Name} as the seed of every key, and that type can be changed. Use the overload with a seed selector, such as key => new {value.GetType().Name.Split('`')[0]}()."
            )
            : seed;

    private void Subtract(OperatorCall call, Relation rows)
    {
        Relation other = Input(call, 1);
        KeyColumn[][] keys = KeyBinder.Equality([rows, other], [ElementKey(call, rows), other.Shape], call.Comparer).Columns;
        PlanNode? caught = rows.Mix();
        Distinct(rows, keys[0]);
        Distinct(other, keys[1]);
        bool isExcept = call.Name.StartsWith("Except", StringComparison.Ordinal);
        Column found = other.ColumnOf(Expression.Constant(true), name: "found");
        Renaming names = Combine.Join(rows, keys[0], other, keys[1], isOuter: isExcept);
        if (isExcept)
        {
            rows.Filter(Expression.Not(names.Of(found)));
        }

        rows.Rethrow(caught);
    }

    private Relation Join(OperatorCall call, Relation outer)
    {
        Relation inner = Input(call, 1);
        bool isRight = call.Name == "RightJoin";
        Expression[] values = [Apply(outer, call.Lambdas[0], outer.Shape), Apply(inner, call.Lambdas[1], inner.Shape)];
        (Relation left, Relation right) = isRight ? (inner, outer) : (outer, inner);
        (KeyColumn[][] keys, Expression key) = KeyBinder.Equality([left, right], isRight ? [values[1], values[0]] : values, call.Comparer);
        if (Shapes.MayBeNull(key))
        {
            right.Filter(keys[1][0].Column.IsNotNull());
        }

        left.Order = outer.Order.Promise >= OrderPromise.Sorted ? left.Order.AtLeast(outer.Order.Promise) : left.Order;
        PlanNode? caught = left.Mix();
        Expression matched;
        if (call.Name == "GroupJoin")
        {
            matched = Combine.Lookup(left, keys[0], right, keys[1]);
        }
        else
        {
            Column found = right.ColumnOf(Expression.Constant(true), name: "found");
            Renaming names = Combine.Pair(left, keys[0], right, keys[1], isOuter: call.Name != "Join");
            matched = Shapes.Rebase(right.Shape, names.Of);
            matched = call.Name == "Join" ? matched : Shapes.Optional(names.Of(found), matched);
        }

        left.Rethrow(caught);
        left.Project(call.Lambdas[2], Apply(left, call.Lambdas[2], isRight ? [matched, left.Shape] : [left.Shape, matched]));
        return left;
    }
}
