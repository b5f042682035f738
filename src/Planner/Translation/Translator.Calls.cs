using DryadNet.Operators;

namespace DryadNet.Planner.Translation;

internal sealed partial class Translator
{
    private int _asyncSites;

    private static void Sample(OperatorCall call, Relation rows)
    {
        Sampling.Check(call.Value<double>());
        Expression[] arguments =
        [
            rows.Number().Index,
            CapturedValue.Of(call.Value<double>(), "fraction"),
            CapturedValue.Of(call.Value<int>(1), "seed"),
        ];
        Expression takes = Trees.Call(typeof(Sampling), nameof(Sampling.Takes), null, arguments);
        rows.Filter(call.Values.Count == 2 || call.Value<bool>(2) ? takes : Expression.Not(takes));
    }

    /// <summary>Gives each partition, as a sequence, to a function of the engine's.</summary>
    private static ApplyNode Applying(OperatorCall call, Relation rows, Func<Column, Expression> function)
    {
        Column items = Expression.Parameter(typeof(IEnumerable<>).MakeGenericType(rows.Shape.Type), "items");
        Expression results = function(items);
        Column item = Expression.Parameter(results.Type.ElementType()!, "item");
        return new ApplyNode(rows.Arrange().Node, Shapes.Construct(rows.Shape), items, results, item) { Origin = call.Origin };
    }

    private static Relation ResultsOf(ApplyNode apply, Relation rows) =>
        new(apply, apply.Item)
        {
            Origin = apply.Origin,
            Order = rows.Order,
            MayStop = rows.MayStop,
        };

    private Relation MapAsync(OperatorCall call, Relation rows)
    {
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(call.Value<int>(), "maxConcurrency");
        Type[] types = call.Method.GetGenericArguments();
        Expression site = Expression.Constant(_asyncSites++);
        ApplyNode apply = Applying(
            call,
            rows,
            items => Trees.Call(typeof(StageProgram), nameof(StageProgram.MapAsync), types, site, items, AsDelegate(call.Lambda!))
        );
        return ResultsOf(apply with { Acts = true, MostCalls = call.Value<int>() }, rows);
    }

    private Relation MapBatches(OperatorCall call, Relation rows, Type element)
    {
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(call.Value<int>(), "size");
        Expression size = CapturedValue.Of(call.Value<int>(), "size");
        Relation batches = ResultsOf(
            Applying(call, rows, items => Trees.Call(typeof(Enumerable), nameof(Enumerable.Chunk), [rows.Shape.Type], items, size)),
            rows
        );
        batches.Shape = Unnest(batches, Apply(batches, call.Lambda!, batches.Shape), element);
        batches.Order = batches.Order.Unscrambled();
        return batches;
    }

    private Relation ForEach(OperatorCall call, Relation rows)
    {
        // The actions run side by side, so nothing is gained by first sorting the rows back into their order.
        rows.Order = new RowOrder(rows.Order.Promise);
        ApplyNode apply = Applying(
            call,
            rows,
            items =>
                Trees.Call(
                    typeof(InMemoryOperators),
                    nameof(InMemoryOperators.ForEach),
                    [rows.Shape.Type],
                    items,
                    AsDelegate(call.Lambda!),
                    call.Values[0]
                )
        );
        return ResultsOf(apply with { Acts = true }, rows);
    }

    private LambdaExpression AsDelegate(LambdaExpression lambda) =>
        Expression.Lambda(lambda.Type, Inliner.Apply(lambda, usesIntrinsics, [.. lambda.Parameters]), lambda.Parameters);
}
