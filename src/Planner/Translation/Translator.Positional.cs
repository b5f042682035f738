namespace DryadNet.Planner.Translation;

internal sealed partial class Translator
{
    /// <summary>A sliding window's blocks are at least this long, so that few elements are needed by two.</summary>
    private const int LeastWindowBlock = 64;

    private static CapturedValue Long(long value, string name) => CapturedValue.Of(value, name);

    private static void Take(Relation rows, long count)
    {
        rows.Add(new PrefixNode(rows.Node, Math.Max(count, 0)));
        rows.Filter(Expression.LessThan(rows.Number().Index, Long(count, "count")), skips: 0);
    }

    /// <summary>Keeps the rows from one index up to another.</summary>
    private static void Slice(Relation rows, Index start, Index end, bool isStopped = false)
    {
        // LINQ yields an element as soon as it has seen enough of those after it.
        PlanNode? caught = isStopped && !start.IsFromEnd && end is { IsFromEnd: true, Value: > 0 } ? rows.CatchIfMayStop() : null;
        if (!start.IsFromEnd && !end.IsFromEnd)
        {
            Take(rows, end.Value > start.Value ? end.Value : 0);
            end = ^0;
        }

        (Column index, Column total) = rows.Number();
        Expression At(Index place, string name) =>
            place.IsFromEnd ? Expression.Subtract(total, Long(place.Value, name)) : Long(place.Value, name);
        Expression from = Expression.GreaterThanOrEqual(index, At(start, "start"));
        bool toEnd = end.Equals(^0);
        rows.Filter(
            toEnd ? from : Expression.AndAlso(from, Expression.LessThan(index, At(end, "end"))),
            toEnd && !start.IsFromEnd ? start.Value : null
        );
        rows.Rethrow(caught);
    }

    /// <summary>Sends rows to partitions by ranges of a number that grows with their order.</summary>
    private static void Spread(Relation rows, Column block, Expression blocks) =>
        rows.Add(
            new RepartitionNode(
                rows.Node,
                new DirectedShuffle(
                    Trees.Call(typeof(Positions), nameof(Positions.Range), null, block, blocks, StageValue.Buckets),
                    new ShuffleGroup(),
                    [new SortKey(block)]
                )
            )
        );

    /// <summary>For inputs that LINQ reads side by side, until the shortest ends.</summary>
    private static PlanNode[] CatchAll(Relation[] inputs) =>
        inputs.Any(input => FailureRisks.MayFail(input.Node)) ? [.. inputs.Select(input => input.Catch())] : [];

    /// <summary>As <see cref="CatchAll"/>, and reads little more of any input than the shortest can have.</summary>
    private static PlanNode[] EndWithShortest(Relation[] inputs)
    {
        long shortest = inputs.Min(input => RowCounts.Most(input.Node));
        foreach (Relation input in inputs.Where(input => RowCounts.Most(input.Node) / 4 > shortest))
        {
            // LINQ asks the first input for one more before it finds that another has ended.
            input.Add(new PrefixNode(input.Node, shortest + 1));
        }

        return shortest == RowCounts.Unknown && inputs.Any(input => RowCounts.MayBeEndless(input.Node))
            ? [.. inputs.Select(input => input.Catch(isZipped: true))]
            : CatchAll(inputs);
    }

    private static BinaryExpression BlockCount(Column total, Expression size) =>
        Expression.Add(Expression.Divide(total, size), Expression.Constant(1L));

    private static void Chunk(Relation rows, int size)
    {
        PlanNode? caught = rows.CatchIfMayStop();
        (Column index, Column total) = rows.Number();
        CapturedValue length = Long(size, "size");
        Column chunk = rows.ColumnOf(Expression.Divide(index, length), name: "chunk");
        rows.Add(new HintNode(rows.Node) { Order = [new SortKey(chunk)] });
        Spread(rows, chunk, BlockCount(total, length));
        var group = new GroupShape(rows, [new KeyColumn(chunk)], null);
        rows.Shape = rows.Bind(Trees.Call(typeof(Enumerable), nameof(Enumerable.ToArray), [group.Element.Type], group));
        rows.SortBy([new SortKey(chunk)]);
        if (caught is not null)
        {
            // An exception takes the chunk that was being filled with it.
            Expression isFull = Expression.Equal(Expression.ArrayLength(rows.Shape).As(typeof(long)), length);
            rows.Filter(Expression.OrElse(isFull, Expression.Not(rows.EndingOf(caught).Member(nameof(Ending.HasFailed)))));
            rows.Rethrow(caught);
        }
    }

    private static Relation ElementAt(OperatorCall call, Relation rows)
    {
        // ^0 is past the end, so it also stands for a negative index.
        Index place = call.Value<object>() is int number ? (number < 0 ? ^0 : number) : call.Value<Index>();
        Range range =
            place.Equals(^0) ? ..0
            : place.IsFromEnd ? place..^(place.Value - 1)
            : place..(int)Math.Min(place.Value + 1L, int.MaxValue);
        Slice(rows, range.Start, range.End);
        Expression element = rows.Shape;
        rows.Prepare(ref element);
        Aggregation found = Reducers.Of(typeof(FirstState<>).MakeGenericType(element.Type), "element", [element], []);
        Combine.Reduce(rows, found).Shape = Expression.Condition(
            found.State.Member("Has"),
            found.State.Member("Value"),
            call.Name == "ElementAt"
                ? Trees.Call(typeof(LinqErrors), nameof(LinqErrors.OutOfRange), [element.Type], Expression.Constant("index"))
                : Expression.Default(element.Type)
        );
        return rows;
    }

    private Relation Positional(OperatorCall call, Relation rows)
    {
        Type element = call.Method.ReturnType.ElementType()!;
        switch (call.Name)
        {
            case "Take" when call.Value<object>() is Range range:
                Slice(rows, range.Start, range.End, call.IsStopped);
                break;
            case "Take":
                Take(rows, call.Value<int>());
                break;
            case "Skip":
                Slice(rows, Math.Max(call.Value<int>(), 0), ^0);
                break;
            case "TakeLast":
                Slice(rows, ^Math.Max(call.Value<int>(), 0), ^0);
                break;
            case "SkipLast":
                Slice(rows, 0, ^Math.Max(call.Value<int>(), 0), call.IsStopped);
                break;
            case "TakeWhile":
                TakeWhile(call, rows);
                break;
            case "SkipWhile":
                Relation skipped = rows.Arrange().Fork(call.Origin);
                TakeWhile(call, skipped);
                Column index = rows.Number().Index;
                rows.Filter(
                    Expression.GreaterThanOrEqual(index, Combine.Attach(rows, skipped, Reducers.Count()).Member(nameof(CountState.Count)))
                );
                break;
            case "Index":
                rows.Shape = Tuple(element, IndexOf(rows), rows.Shape);
                break;
            case "Reverse":
                rows.SortBy(rows.Place().Select(position => new SortKey(position, Descending: true)));
                break;
            case "Shuffle":
                Column random = rows.ColumnOf(
                    Expression.Call(Expression.Property(null, typeof(Random), nameof(Random.Shared)), nameof(Random.NextInt64), null),
                    name: "random"
                );
                rows.SortBy([new SortKey(random)]);
                break;
            case "Zip":
                Zip(call, rows, element);
                break;
            case "Chunk":
                ArgumentOutOfRangeException.ThrowIfNegativeOrZero(call.Value<int>(), "size");
                Chunk(rows, call.Value<int>());
                break;
            case "Sample":
                Sample(call, rows);
                break;
            case "SlidingWindow":
                return SlidingWindow(call, rows);
            default:
                throw Unknown(call);
        }

        return rows;
    }

    private void TakeWhile(OperatorCall call, Relation rows)
    {
        Expression condition = Apply(rows, call.Lambda!, ArgumentsFor(call.Lambda!, rows));
        rows.Add(new PrefixNode(rows.Prepare(ref condition), long.MaxValue, condition));
    }

    private void Zip(OperatorCall call, Relation rows, Type element)
    {
        Relation[] others = [.. Enumerable.Range(1, call.Sources.Count - 1).Select(i => Input(call, i))];
        PlanNode[] caught = EndWithShortest([rows, .. others]);
        Column index = rows.Number().Index;
        RowOrder order = rows.Order with { Positions = [index], Displacement = Displacement.Pairing };
        List<Expression> items = [rows.Shape];
        foreach (Relation other in others)
        {
            items.Add(
                Shapes.Rebase(
                    other.Shape,
                    Combine.Join(rows, [new KeyColumn(index)], other, [new KeyColumn(other.Number().Index)], isOuter: false).Of
                )
            );
        }

        rows.Order = order;
        rows.Rethrow(caught);
        rows.MayStop = call.IsStopped;
        if (call.Lambda is null)
        {
            rows.Shape = rows.Bind(Tuple(element, [.. items]));
        }
        else
        {
            rows.Project(call.Lambda, Apply(rows, call.Lambda, [.. items]));
        }
    }

    private Relation SequenceEqual(OperatorCall call, Relation rows)
    {
        Relation other = Input(call, 1),
            answer = One(Expression.Constant(0), call.Origin);
        PlanNode[] caught = CatchAll([rows, other]);
        Expression Length(Relation sequence) =>
            Combine.Attach(answer, sequence.Fork(call.Origin), Reducers.Count()).Member(nameof(CountState.Count));
        Expression sameLength = Expression.Equal(Length(rows), Length(other));
        Column index = rows.Number().Index;
        rows.Order = new RowOrder(OrderPromise.None);
        Renaming names = Combine.Join(rows, [new KeyColumn(index)], other, [new KeyColumn(other.Number().Index)], isOuter: false);
        rows.Filter(Expression.Not(Reducers.AreEqual(rows.Shape, Shapes.Rebase(other.Shape, names.Of), call.Comparer)));

        // Where both end after as many elements, LINQ has asked each for one more.
        rows.Rethrow(caught);
        rows.Rethrow([.. Enumerable.Reverse(caught)]);
        answer.Shape = answer.Bind(
            Expression.AndAlso(sameLength, Expression.Not(Combine.Attach(answer, rows, Reducers.Any()).Member("Has")))
        );
        return answer;
    }

    /// <summary>Each partition gets a range of blocks, and the start of the next block too, for the windows that reach into it.</summary>
    private Relation SlidingWindow(OperatorCall call, Relation rows)
    {
        int bits = System.Numerics.BitOperations.Log2((ulong)Math.Max(8L * call.Value<int>(), LeastWindowBlock));
        CapturedValue size = CapturedValue.Of(call.Value<int>(), "size"),
            blockBits = CapturedValue.Of(bits, "block");
        PlanNode? caught = rows.CatchIfMayStop();
        (Column index, Column total) = rows.Number();
        Expression offset = Unnest(
            rows,
            Trees.Call(typeof(Positions), nameof(Positions.WindowBlocks), null, index, blockBits, size),
            typeof(long)
        );
        Column block = rows.ColumnOf(Expression.Add(Expression.RightShift(index, blockBits), offset), name: "block");
        Spread(rows, block, Expression.Add(Expression.RightShift(total, blockBits), Expression.Constant(1L)));
        Type element = rows.Shape.Type,
            pair = typeof(KeyValuePair<,>).MakeGenericType(typeof(long), element);
        Column items = Expression.Parameter(typeof(IEnumerable<>).MakeGenericType(pair), "items"),
            window = Expression.Parameter(element.MakeArrayType(), "window");
        Expression windows = Trees.Call(typeof(Positions), nameof(Positions.Windows), [element], items, size);
        var result = new Relation(
            new ApplyNode(rows.Node, Tuple(pair, index, Shapes.Construct(rows.Shape)), items, windows, window) { Origin = call.Origin },
            window
        )
        {
            Origin = call.Origin,
            Order = new RowOrder(rows.Order.Promise),
        };
        result.Rethrow(caught);
        result.Project(call.Lambda!, Apply(result, call.Lambda!, window));
        return result;
    }
}
