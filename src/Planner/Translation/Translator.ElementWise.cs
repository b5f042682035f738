namespace DryadNet.Planner.Translation;

internal sealed partial class Translator
{
    /// <summary>The element, and its index if the lambda takes one.</summary>
    private static Expression[] ArgumentsFor(LambdaExpression lambda, Relation rows) =>
        lambda.Parameters.Count == 1 ? [rows.Shape] : [rows.Shape, IndexOf(rows)];

    private static Column IndexOf(Relation rows) =>
        rows.ColumnOf(Expression.ConvertChecked(rows.Number().Index, typeof(int)), name: "index");

    private static NewExpression Tuple(Type type, params Expression[] items) => Expression.New(type.GetConstructors()[0], items);

    /// <summary>Whether the sequence may come from an iterator that fills one object again and again.</summary>
    private static bool IsProgramsIterator(Expression sequence, Type element) =>
        sequence
            is InvocationExpression
                or MethodCallExpression { Method.DeclaringType.Namespace: not ("System.Linq" or "DryadNet.Vertex") }
        && sequence.Type == typeof(IEnumerable<>).MakeGenericType(element)
        && !Effects.IsBuiltIn(element)
        && !Codec.IsImmutable(element);

    /// <summary>Adds a row for each item of a sequence, and returns the item's shape.</summary>
    private static Expression Unnest(Relation rows, Expression sequence, Type element)
    {
        sequence = sequence.WithoutUpcasts();
        if (TextIntrinsics.IsSplit(sequence, out Expression? text, out char separator, out bool removesEmpty))
        {
            Column piece = Expression.Parameter(typeof(Utf8Text), "piece"),
                whole = rows.ColumnOf(text);
            rows.Add(new UnnestNode(rows.Node, piece, whole, separator));
            if (removesEmpty)
            {
                rows.Filter(Expression.NotEqual(piece.Member(nameof(Utf8Text.ByteCount)), Expression.Constant(0)));
            }

            return rows.Bind(TextIntrinsics.Decode(piece, TextIntrinsics.IsSlice(sequence)).As(element));
        }

        if (IsProgramsIterator(sequence, element))
        {
            sequence = Trees.Call(typeof(ReusedObjects), nameof(ReusedObjects.GuardEach), [element], sequence);
        }

        if (RankGroups.ByRank(sequence) is var (ranks, byRank))
        {
            return rows.Bind(byRank.Body.Replace(byRank.Parameters[0], Unnest(rows, ranks, typeof(int))).As(element));
        }

        Column item = Expression.Parameter(element, "item");
        rows.Add(new UnnestNode(rows.Prepare(ref sequence), item, sequence));
        return item;
    }

    private Relation ElementWise(OperatorCall call, Relation rows)
    {
        Type element = call.Method.ReturnType.ElementType()!;
        switch (call.Name)
        {
            case "Where":
                rows.Filter(ApplyInAnyOrder(rows, call.Lambda!, ArgumentsFor(call.Lambda!, rows)));
                break;
            case "Select" or "Map":
                rows.Project(call.Lambda!, ApplyInAnyOrder(rows, call.Lambda!, ArgumentsFor(call.Lambda!, rows)));
                break;
            case "SelectMany" or "FlatMap":
                SelectMany(call, rows);
                break;
            case "Cast" or "OfType" when rows.Shape.Type != element || (call.Name == "OfType" && element.CanBeNull()):
                Column boxed = rows.ColumnOf(rows.Shape.As(typeof(object)));
                if (call.Name == "OfType")
                {
                    rows.Filter(Expression.TypeIs(boxed, element));
                }

                rows.Shape = rows.Bind(boxed.As(element));
                break;
            case "Cast" or "OfType":
                break;
            case "Concat":
                return Combine.Concat(rows, Input(call, 1));
            case "Append":
                return Combine.Concat(rows, One(call.Values[0], call.Origin));
            case "Prepend":
                return Combine.Concat(One(call.Values[0], call.Origin), rows);
            case "DefaultIfEmpty":
                Relation fallback = One(call.Values.FirstOrDefault() ?? Expression.Default(element), call.Origin);
                fallback.Filter(Expression.Not(Combine.Attach(fallback, rows.Fork(call.Origin), Reducers.Any()).Member("Has")));
                return Combine.Concat(rows, fallback);
            case "MapAsync":
                return MapAsync(call, rows);
            case "MapBatches":
                return MapBatches(call, rows, element);
            case "ForEach":
                return ForEach(call, rows);
            case "Apply" or "ApplyPerPartition":
                return ApplyFunction(call, rows, element);
            default:
                throw Unknown(call);
        }

        rows.Settle();
        return rows;
    }

    private void SelectMany(OperatorCall call, Relation rows)
    {
        LambdaExpression collection = call.Lambda!;
        Type element = collection.ReturnType.ElementType()!;
        Expression item;
        if (Subqueries.IsIndependent(collection.Body))
        {
            // Every pair, for a later condition to narrow down to a join by key.
            Relation inner = Translate(collection.Body.WithoutUpcasts()).Fork(call.Origin);
            rows.Order = rows.Order.Unscrambled();
            Displacement before = rows.Order.Displacement;
            Renaming names = Combine.Pair(rows, [], inner, [], isOuter: false);
            rows.Order = (rows.Order with { Displacement = before }).DisplacedBy(Displacement.Pairing);
            item = rows.Bind(Shapes.Rebase(inner.Shape, names.Of).As(element));
        }
        else
        {
            Expression sequence = Apply(rows, collection, ArgumentsFor(collection, rows)).WithoutUpcasts();
            sequence = sequence is MethodCallExpression { Method.Name: nameof(Queryable.AsQueryable), Arguments: [var plain] }
                ? plain
                : sequence;
            if (sequence is NewArrayExpression { NodeType: ExpressionType.NewArrayInit, Expressions: [var only] })
            {
                item = rows.Bind(only.As(element));
            }
            else
            {
                // The items of one row have an order, even if the rows have none.
                item = Unnest(rows, sequence, element);
                rows.Order = rows.Order.Unscrambled();
            }
        }

        if (call.Lambdas is [_, var result])
        {
            rows.Project(result, ApplyInAnyOrder(rows, result, rows.Shape, item));
        }
        else
        {
            rows.Shape = item;
        }
    }

    private Relation ApplyFunction(OperatorCall call, Relation rows, Type element)
    {
        LambdaExpression function = call.Lambdas[^1];
        IReadOnlyList<KeyColumn>? together =
            call.Lambdas is [var key, _] ? KeyBinder.Equality(rows, Apply(rows, key, rows.Shape), call.Comparer).Columns
            : call.Name == "Apply" && OperatorCall.AttributeOf<HomomorphicAttribute>(function) is null ? []
            : null;
        Relation? other = call.Sources.Count > 1 ? Input(call, 1) : null;
        Expression? second =
            other is not null ? new GroupShape(other, [], null).Collect()
            : function.Parameters.Count > 1 ? StageValue.Partition
            : null;
        Column items = Expression.Parameter(function.Parameters[0].Type, "items"),
            item = Expression.Parameter(element, "item");
        Expression results = Inliner.Apply(function, usesIntrinsics, second is null ? [items] : [items, second]);
        var apply = new ApplyNode(rows.Arrange().Node, Shapes.Construct(rows.Shape), items, results, item)
        {
            Origin = call.Origin,
            Together = together,
            IsStateful = OperatorCall.AttributeOf<ResourceAttribute>(function)?.IsStateful == true,
            SeesPartitions = call.Name == "ApplyPerPartition" && together is null,
            Side = other?.Node,
        };
        OrderPromise promise = together is { Count: > 0 } && rows.Order.IsKept ? OrderPromise.ElementWise : rows.Order.Promise;
        return new Relation(apply, item) { Order = new RowOrder(promise).Unscrambled() };
    }
}
