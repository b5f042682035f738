using System.Runtime.CompilerServices;
using DryadNet.Operators;
using DryadNet.Storage.Untyped;
using DryadNet.Windows;

namespace DryadNet.Planner.Translation;

/// <summary>Turns the expression trees of one job into relations. A query that occurs twice becomes one node.</summary>
internal sealed partial class Translator(IDryadProvider owner, bool usesIntrinsics, Func<RowSource, SourceColumns> survey)
{
    private readonly Captures _captures = new();
    private readonly Dictionary<Expression, Relation> _seen = new(ReferenceEqualityComparer.Instance);
    private readonly Dictionary<TreeKey, Relation> _alike = [];

    public JobCode Code { get; } = new();

    /// <summary>The relation of a query. Fork it before changing it.</summary>
    /// <param name="query">The query.</param>
    /// <param name="isStopped">
    /// Whether its consumer may stop early. The first consumer decides, since what is thrown to one that reads it all fails the job anyway.
    /// </param>
    public Relation Translate(Expression query, bool isStopped = false)
    {
        RuntimeHelpers.EnsureSufficientExecutionStack();
        if (!_seen.TryGetValue(query, out Relation? relation))
        {
            _seen[query] = relation = query switch
            {
                QueryRoot root => Root(root),
                QueryReference reference => Translate(reference.Query, isStopped),
                MethodCallExpression { Method.Name: nameof(Queryable.AsQueryable) } call when call.Method.IsOperator() => Translate(
                    call.Arguments[0],
                    isStopped
                ),
                MethodCallExpression call when call.Method.IsOperator() && typeof(IQueryable).IsAssignableFrom(call.Type) => Operator(
                    call,
                    isStopped
                ),
                UnaryExpression { NodeType: ExpressionType.Convert or ExpressionType.TypeAs, Method: null } cast => Translate(
                    cast.Operand,
                    isStopped
                ),
                _ => CapturedValue.Evaluate(query) switch
                {
                    IQueryable { Provider: IDryadProvider } nested => Translate(nested.Expression, isStopped),
                    System.Collections.IEnumerable items => Collection(
                        items,
                        query.Type.ElementType() ?? items.GetType().ElementType() ?? typeof(object),
                        null
                    ),
                    _ => throw new ArgumentNullException(nameof(query), "An operator of the query was given a null sequence."),
                },
            };
        }

        return relation;
    }

    /// <summary>A closing operator: a relation of one row, whose shape gives the value or throws what LINQ throws.</summary>
    public Relation Scalar(Expression scalar)
    {
        if (scalar.WithoutUpcasts() is not MethodCallExpression node || !node.Method.IsOperator())
        {
            throw new DryadPlanException(
                $"'{scalar}' does not end in one of LINQ's operators, such as Count or First, so it cannot run as a job."
            );
        }

        if (CollectionSearches.Rewrite(node, _captures.Prepare) is { } search)
        {
            return One(search, node.Method.Name);
        }

        OperatorCall call = Read(node, isStopped: false);
        Relation rows = Input(call, 0);
        if (call.Name == "SequenceEqual" || (call.Name == "Contains" && !IdentityComparisons.KeepsIdentity(call.Values[0])))
        {
            IdentityComparisons.Refuse(call.Name, rows.Shape.Type, call.Comparer?.Value);
        }

        if (call.Method.IsStatistic())
        {
            return new StatisticReducers(call, rows, Apply(rows, call.Lambda!, rows.Shape)).ReduceAll();
        }

        if (call.Entry.Family == OperatorFamily.Closing)
        {
            return call.Name == "SequenceEqual" ? SequenceEqual(call, rows) : ElementAt(call, rows);
        }

        Reduction reduction =
            call.Entry.Family == OperatorFamily.Reducing
                ? new Reducers(call, rows, (lambda, arguments) => Apply(rows, lambda, arguments), () => rows.Order.Positions).Reduce()
                : throw Unknown(call);
        Combine.Reduce(rows, reduction.Aggregation).Shape = reduction.Finish(reduction.Aggregation.State);
        if (call is { Name: "Aggregate", Lambdas: [_, var result] })
        {
            rows.Shape = rows.Bind(Apply(rows, result, rows.ColumnOf(rows.Shape)));
        }

        return rows;
    }

    /// <summary>A lambda's body for a row. Whatever it needs of groups and other queries is added to the relation.</summary>
    public Expression Apply(Relation rows, LambdaExpression lambda, params Expression[] arguments)
    {
        Expression value = ApplyInAnyOrder(rows, lambda, arguments);
        rows.Settle();
        return value;
    }

    /// <summary>The operators of a query that a lambda names, as if they were written there.</summary>
    public Expression Unfold(QueryReference reference) => Code.Note(_captures.Visit(reference.Query), $"The query '{reference}'");

    public Expression Decompose(Relation rows, Expression value, bool isConditional = false) =>
        value.Contains(node => node is GroupShape) ? new GroupAggregates(rows, usesIntrinsics, isConditional).Visit(value) : value;

    private static DryadPlanException Unknown(OperatorCall call) =>
        new($"DryadNet cannot run the operator {call.Name}. Call AsEnumerable before it to run it on the client.");

    /// <summary>As <see cref="Apply"/>, for a caller that settles the order once it has narrowed the rows.</summary>
    private Expression ApplyInAnyOrder(Relation rows, LambdaExpression lambda, params Expression[] arguments)
    {
        Expression value = Inliner.Apply(lambda, usesIntrinsics, arguments);
        value = Decompose(
            rows,
            value.Contains(node => node is QueryReference or GroupShape || InMemoryQueries.SequenceOf(node) is not null)
                ? new Subqueries(this, rows).Visit(value)
                : value
        );

        // What it throws has to come in its place among the rows.
        if (rows.MayStop && Effects.MayThrow(value))
        {
            rows.Settle();
        }

        return value;
    }

    /// <summary>An operator's call with its captured values in place.</summary>
    private OperatorCall Read(MethodCallExpression node, bool isStopped)
    {
        var call = new OperatorCall(node, argument => CollectionSearches.InLambda(_captures.Prepare(Code.NoteVariables(node, argument))))
        {
            IsStopped = isStopped,
        };
        if (OperatorTable.Has(call.Name, OperatorTraits.Buffers))
        {
            Code.Buffering.Add(node);
        }

        call.Lambdas.ForEach(lambda => Code.Trees.Add((node, call.Origin, lambda)));
        return call;
    }

    private Relation Input(OperatorCall call, int index)
    {
        bool mayStop = call.Entry.MayStop(index, call.IsStopped);
        Relation source = Translate(call.Sources[index], mayStop),
            rows = WithoutSort(call, source) ?? source.Fork(call.Origin);
        rows.MayStop = mayStop;
        Type parameter = call
            .Method.GetParameters()
            .Where(parameter => parameter.Position == 0 || parameter.ParameterType.IsInterface)
            .ElementAt(index)
            .ParameterType;
        return rows.SeenAs(parameter.ElementType());
    }

    private Relation Operator(MethodCallExpression node, bool isStopped)
    {
        OperatorCall call = Read(node, isStopped);
        Relation[] inputs = [.. call.Sources.Select((source, i) => Translate(source, call.Entry.MayStop(i, isStopped)))];

        // Two queries that merely look alike are one only if running one of them is as good as running both.
        TreeKey? code =
            call.Name != "Shuffle" && call.Lambdas.All(Effects.IsPure)
                ? new TreeKey(
                    [
                        node.Method,
                        .. inputs,
                        .. call.Lambdas,
                        .. node.Arguments.Where(argument => argument.AsLambda() is null && !call.Sources.Contains(argument)),
                    ]
                )
                : null;
        if (code is not null && _alike.TryGetValue(code, out Relation? same))
        {
            return same;
        }

        Relation rows = Input(call, 0);
        rows = call.Entry.Family switch
        {
            OperatorFamily.ElementWise => ElementWise(call, rows),
            OperatorFamily.Positional => Positional(call, rows),
            OperatorFamily.Keyed => Keyed(call, rows),
            OperatorFamily.Placing => Placing(call, rows),
            _ => throw Unknown(call),
        };
        if (code is not null)
        {
            _alike[code] = rows;
        }

        return rows;
    }
}
