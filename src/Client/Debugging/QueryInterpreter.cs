using System.Collections;
using System.Linq.Expressions;
using System.Reflection;
using System.Runtime.CompilerServices;
using DryadNet.Operators;
using DryadNet.Planner.Analysis;
using DryadNet.Planner.Expressions;
using DryadNet.Planner.Translation;
using DryadNet.Queries;
using DryadNet.Storage;
using DryadNet.Vertex;
using DryadNet.Windows;

namespace DryadNet.Debugging;

/// <summary>
/// Turns the queries of one job into deferred LINQ to Objects sequences, one for each partition. An operator that works element by
/// element is applied to each partition, and any other to all of them in a row. A query that is used twice is computed once.
/// </summary>
internal sealed class QueryInterpreter(IDryadProvider owner, VertexContext context, IReadOnlyList<Expression> outputs) : IDisposable
{
    private readonly Dictionary<Expression, IEnumerable[]> _partitions = [];
    private readonly Dictionary<Expression, int> _readers = CountReaders(outputs);
    private readonly List<IDisposable> _replays = [];
    private readonly HashSet<Expression> _afterAsOrdered = [];

    public static bool IsOrdered(Expression query) => query.Type.IsAssignableTo(typeof(IOrderedQueryable));

    public IEnumerable<T>[] Partitions<T>(Expression query) => [.. Evaluate(query).Cast<IEnumerable<T>>()];

    public IEnumerable<T> Sequence<T>(Expression query) => DebugPartitioning.Join<T>(Evaluate(query));

    public object? Scalar(Expression scalar) =>
        QueryNodes.IsOperator(scalar)
            ? Invoke((MethodCallExpression)scalar)
            : Expression.Lambda<Func<object?>>(Expression.Convert(Rewrite(scalar), typeof(object))).Compile()();

    public void Dispose() => _replays.ForEach(replay => replay.Dispose());

    private static bool IsLinq(MethodCallExpression call) => call.Method.DeclaringType == typeof(Queryable);

    private static bool IsQuery(Expression node) =>
        node is QueryRoot || (QueryNodes.IsOperator(node) && node.Type.IsAssignableTo(typeof(IQueryable)));

    private static IEnumerable<Expression> Inputs(Expression node) =>
        QueryNodes.IsOperator(node) ? ((MethodCallExpression)node).Arguments.Where(IsQuery) : [];

    private static Dictionary<Expression, int> CountReaders(IEnumerable<Expression> outputs)
    {
        Dictionary<Expression, int> readers = [];
        for (var pending = new Stack<Expression>(outputs); pending.TryPop(out Expression? node);)
        {
            if ((readers[node] = readers.GetValueOrDefault(node) + 1) == 1)
            {
                Inputs(node).ToList().ForEach(pending.Push);
            }
        }

        return readers;
    }

    private static bool IsElementwise(MethodCallExpression call) =>
        call.Method.Name switch
        {
            "Where" or "Select" or "SelectMany" => !QueryNodes.TakesIndex(call),
            "Cast" or "OfType" or "Map" or "FlatMap" or "MapAsync" or "MapBatches" or "AsOrdered" or "Broadcast" => true,
            _ => false,
        };

    /// <summary>Whether the engine would choose the partitions, so that a promise about them is not used.</summary>
    private static bool HasEnginesPartitions(Expression query)
    {
        while (query is MethodCallExpression call && (IsElementwise(call) || call.Method.Name == nameof(DryadQueryable.AsUnordered)))
        {
            query = call.Arguments[0];
        }

        return query
            is MethodCallExpression { Method.Name: "Concat" }
                or QueryRoot { Source: RangeSource { Partitions: null } or not (CollectionSource or DataSource) };
    }

    private IEnumerable[] Evaluate(Expression query)
    {
        // Only a lambda that captures its own query can recurse without end.
        RuntimeHelpers.EnsureSufficientExecutionStack();
        for (var pending = new Stack<Expression>([query]); pending.TryPeek(out Expression? node);)
        {
            if (Inputs(node).FirstOrDefault(input => !_partitions.ContainsKey(input)) is { } missing)
            {
                pending.Push(missing);
            }
            else if (!_partitions.ContainsKey(pending.Pop()))
            {
                IEnumerable[] partitions = Build(node);

                // A collection is enumerated once for a job, however often an operator goes through its input.
                bool isShared = _readers.GetValueOrDefault(node) > 1 || node is QueryRoot { Source: CollectionSource };
                _partitions[node] = isShared ? Share(node, partitions) : partitions;
            }
        }

        return _partitions[query];
    }

    private IEnumerable[] Build(Expression node)
    {
        if (node is QueryRoot root)
        {
            return root.Owner == owner
                ? Generics.Call<IEnumerable[]>(typeof(DebugSources), nameof(DebugSources.Open), [root.ElementType], root.Source, context)
                : throw new DryadPlanException("The query combines sources of two contexts. Make all of them with one DryadContext.");
        }

        var call = (MethodCallExpression)node;
        bool keepsOrder = call.Method.Name == nameof(DryadQueryable.AsOrdered) || _afterAsOrdered.Contains(call.Arguments[0]);
        if (keepsOrder && call.Method.Name != nameof(DryadQueryable.AsUnordered))
        {
            _afterAsOrdered.Add(call);
        }

        switch (call.Method.Name)
        {
            case "HashPartition" or "RangePartition" or "RangePartitionAt" or "RoundRobinPartition" when keepsOrder:
                return [(IEnumerable)Invoke(call)!];
            case "HashPartition" or "RangePartition" or "RangePartitionAt" or "RoundRobinPartition":
            case "AsUnordered":
            case "AssumePartitionedBy" when !HasEnginesPartitions(call.Arguments[0]):
            case "ApplyPerPartition" when call.Arguments.Count == 2:
                object?[] arguments = [PartitionsOf(call.Arguments[0]), .. call.Arguments.Skip(1).Select(Argument)];
                return Generics.Call<IEnumerable[]>(
                    typeof(DebugPartitioning),
                    call.Method.Name,
                    call.Method.GetGenericArguments(),
                    arguments
                );
            case "MapAsync":
                return Generics.Call<IEnumerable[]>(
                    typeof(DebugPartitioning),
                    call.Method.Name,
                    call.Method.GetGenericArguments(),
                    [PartitionsOf(call.Arguments[0]), .. call.Arguments.Skip(1).Select(Argument), context.Cancellation]
                );
            case "Window" when WindowSelectors.MayReadRanks(call.Arguments.Select(Trees.AsLambda).Last(lambda => lambda is not null)!):
                return [SinceSort(call)];
            case "Concat":
                return [.. PartitionsOf(call.Arguments[0]), .. PartitionsOf(call.Arguments[1])];
            case var _ when IsElementwise(call):
                object?[] rest = [.. call.Arguments.Skip(1).Select(argument => Adapt(call, argument, Argument(argument)))];
                return
                [
                    .. PartitionsOf(call.Arguments[0])
                        .Select(partition =>
                            (IEnumerable)Generics.Call(Target(call), [Adapt(call, call.Arguments[0], partition), .. rest])!
                        ),
                ];
            default:
                return [(IEnumerable)Invoke(call)!];
        }
    }

    /// <summary>A window finds its ties in the expression of its source, so the operators from the sort on become an in-memory query.</summary>
    private IQueryable SinceSort(MethodCallExpression window)
    {
        var ties = SortTies.Of(window.Arguments[0]);
        object? InMemory(Expression argument) => IsQuery(argument) ? ((IEnumerable)Argument(argument)!).AsQueryable() : Argument(argument);
        IQueryable Apply(MethodCallExpression call, object? source) =>
            (IQueryable)Generics.Call(call.Method, [source, .. call.Arguments.Skip(1).Select(InMemory)])!;
        IQueryable Sorted(MethodCallExpression sort) =>
            Apply(
                sort,
                sort.Method.Name.StartsWith("Then", StringComparison.Ordinal)
                    ? Sorted((MethodCallExpression)sort.Arguments[0])
                    : InMemory(sort.Arguments[0])
            );
        return ties.HasSort
            ? ties.After.Append(window).Aggregate(Sorted((MethodCallExpression)ties.Start), (source, call) => Apply(call, source))
            : (IQueryable)Invoke(window)!;
    }

    private IEnumerable[] PartitionsOf(Expression argument) => IsQuery(argument) ? Evaluate(argument) : [(IEnumerable)Argument(argument)!];

    private object? Invoke(MethodCallExpression call) =>
        Generics.Call(Target(call), [.. call.Arguments.Select(argument => Adapt(call, argument, Argument(argument)))]);

    // DryadNet's own operators carry their meaning for sequences in memory.
    private static MethodInfo Target(MethodCallExpression call) => IsLinq(call) ? EnumerableMethods.For(call.Method) : call.Method;

    private static object? Adapt(MethodCallExpression call, Expression argument, object? value) =>
        (IsLinq(call), value) switch
        {
            (true, LambdaExpression lambda) when argument.NodeType == ExpressionType.Quote => lambda.Compile(),
            (false, IEnumerable elements) when IsQuery(argument) => Activator.CreateInstance(
                typeof(EnumerableQuery<>).MakeGenericType(argument.Type.GenericTypeArguments),
                [elements]
            ),
            _ => value,
        };

    private object? Argument(Expression argument) =>
        argument switch
        {
            _ when IsQuery(argument) => Join(argument, Evaluate(argument)),
            UnaryExpression { NodeType: ExpressionType.Quote } quote => Rewrite(quote.Operand),
            ConstantExpression constant => constant.Value,
            _ => Scalar(argument),
        };

    private Expression Rewrite(Expression node) => new SubqueryRewriter(Subquery).Visit(node);

    private IEnumerable Subquery(Expression query)
    {
        IEnumerable[] partitions = Evaluate(query);
        if (_readers.GetValueOrDefault(query) <= 1)
        {
            _readers[query] = int.MaxValue;
            _partitions[query] = partitions = Share(query, partitions);
        }

        return Join(query, partitions);
    }

    private static IEnumerable Join(Expression query, IEnumerable[] partitions) =>
        CollectionSearches.Of(query)
        ?? Generics.Call<IEnumerable>(
            typeof(DebugPartitioning),
            nameof(DebugPartitioning.Join),
            query.Type.GenericTypeArguments,
            [partitions]
        );

    private IEnumerable[] Share(Expression query, IEnumerable[] partitions)
    {
        // ThenBy needs the sort itself.
        if (IsOrdered(query))
        {
            return partitions;
        }

        Type type = typeof(Replay<>).MakeGenericType(query.Type.GenericTypeArguments);
        IEnumerable[] replays = [.. partitions.Select(partition => (IEnumerable)Activator.CreateInstance(type, [partition])!)];
        _replays.AddRange(replays.Cast<IDisposable>());
        return replays;
    }
}
