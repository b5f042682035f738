using System.Numerics;

namespace DryadNet.Planner.JoinOrder;

/// <summary>An input of a tree of joins.</summary>
/// <param name="Node">Its rows.</param>
/// <param name="Columns">Its columns, each with the variable that stands for it in the graph.</param>
internal sealed record JoinInput(PlanNode Node, Renaming Columns)
{
    /// <summary>Set if it is the right side of a join that is not an inner one, and so can take part in no other.</summary>
    public DependentJoin? Dependent { get; init; }
}

/// <summary>A left, semi, anti or mark join. It can come at any time after the inputs that it reads.</summary>
/// <param name="Join">The join, with its residual condition and its mark over variables.</param>
/// <param name="LeftKeys">Its left keys, over variables.</param>
/// <param name="Reads">The set of inputs that its left side must have.</param>
/// <param name="Factor">The rows that it yields for each left row.</param>
internal sealed record DependentJoin(JoinNode Join, IReadOnlyList<JoinKey> LeftKeys, ulong Reads, double Factor);

/// <summary>A key, over variables, and the set of inputs that those belong to.</summary>
internal sealed class JoinKey(Expression value, ulong inputs, ColumnEstimate estimate, KeyColumn original)
{
    public Expression Value => value;

    public ulong Inputs => inputs;

    public ColumnEstimate Estimate => estimate;

    public KeyColumn Original => original;
}

/// <summary>An equality between two inputs.</summary>
internal sealed record JoinEdge(JoinKey Left, JoinKey Right, string Origin);

/// <summary>Any other condition. It is tested as soon as its inputs are joined.</summary>
internal sealed record JoinFilter(Expression Condition, ulong Inputs, double Share, string Origin);

/// <summary>
/// A tree of joins, without the order: its inputs, and the conditions among them. A set of inputs is a bit mask. Since two inputs may be
/// the same node, every column of every input gets a variable of its own.
/// </summary>
internal sealed class QueryGraph
{
    public const int MostInputs = 64;
    private const int LargestExpression = 1000;

    private readonly CardinalityEstimator _estimator;
    private readonly Func<PlanNode, bool> _belongs;
    private readonly Dictionary<Column, ulong> _owners = [];
    private readonly Dictionary<Column, JoinKey> _plainKeys = [];

    /// <param name="root">The topmost join.</param>
    /// <param name="belongs">Whether a join, filter or computed column below it is part of the tree.</param>
    /// <param name="estimator">Estimates the inputs and conditions.</param>
    public QueryGraph(JoinNode root, Func<PlanNode, bool> belongs, CardinalityEstimator estimator)
    {
        (_estimator, _belongs, Origin) = (estimator, belongs, root.Origin);
        Func<Column, Expression> outputs = AddJoin(root);
        Outputs = [.. root.Outputs.Select(column => (column, outputs(column)))];
        AddImpliedEdges();

        // Of edges that say the same, Between takes the first. Those of a composite key are estimated well only together.
        Edges =
        [
            .. Edges.GroupBy(edge => edge.Left.Inputs | edge.Right.Inputs).OrderByDescending(key => key.Count()).SelectMany(key => key),
        ];
    }

    public string Origin { get; }

    public List<JoinInput> Inputs { get; } = [];

    public List<JoinEdge> Edges { get; } = [];

    public List<JoinFilter> Filters { get; } = [];

    /// <summary>The columns of the topmost join, and their values over variables.</summary>
    public IReadOnlyList<(Column Column, Expression Value)> Outputs { get; }

    /// <summary>False if some key cannot be an edge, since it is made of several inputs or of a dependent one, or if an expression is huge.</summary>
    public bool IsComplete { get; private set; } = true;

    /// <summary>The indexes in a set of inputs.</summary>
    public static IEnumerable<int> Members(ulong inputs)
    {
        for (; inputs != 0; inputs &= inputs - 1)
        {
            yield return BitOperations.TrailingZeroCount(inputs);
        }
    }

    /// <summary>The edges between two sets, from the first to the second, without those that follow from the others or from earlier joins.</summary>
    public List<JoinEdge> Between(ulong left, ulong right)
    {
        var equal = new EqualKeys();
        List<JoinEdge> crossing = [];
        foreach (JoinEdge edge in Edges)
        {
            ulong ends = edge.Left.Inputs | edge.Right.Inputs;
            if ((ends & ~left) == 0 || (ends & ~right) == 0)
            {
                equal.Unite(edge);
            }
            else if ((ends & ~(left | right)) == 0)
            {
                crossing.Add((edge.Left.Inputs & left) != 0 ? edge : edge with { Left = edge.Right, Right = edge.Left });
            }
        }

        return crossing.FindAll(equal.Unite);
    }

    private Func<Column, Expression> Add(PlanNode node)
    {
        System.Runtime.CompilerServices.RuntimeHelpers.EnsureSufficientExecutionStack();
        if (!_belongs(node))
        {
            return AddInput(new JoinInput(node, new Renaming()));
        }

        if (node is JoinNode join)
        {
            return AddJoin(join);
        }

        Func<Column, Expression> below = Add(node.Inputs[0]);
        if (node is ComputeNode compute)
        {
            Expression value = OverVariables(compute.Value, below);
            return column => column == compute.Column ? value : below(column);
        }

        Estimate rows = _estimator.Of(node.Inputs[0]) with { Rows = 1 };
        foreach (Expression condition in Equalities.Conjuncts(((FilterNode)node).Condition))
        {
            Expression test = OverVariables(condition, below);
            Filters.Add(new JoinFilter(test, InputsOf(test), Selectivity.Filter(rows, condition).Rows, node.Origin));
        }

        return below;
    }

    private Func<Column, Expression> AddInput(JoinInput input)
    {
        ulong self = 1UL << Inputs.Count;
        Inputs.Add(input);
        return column =>
        {
            Column variable = input.Columns.Of(column);
            _owners[variable] = self;
            return variable;
        };
    }

    private Func<Column, Expression> AddJoin(JoinNode join)
    {
        Func<Column, Expression> left = Add(join.Left.Input);
        Func<Column, Expression> right =
            join.Kind == JoinKind.Inner ? Add(join.Right.Input) : AddInput(new(join.Right.Input, new Renaming()));
        Column? mark = join.Mark is null ? null : Expression.Parameter(typeof(bool), join.Mark.Name);
        Expression Output(Column column) =>
            column == join.Mark ? mark!
            : join.Right.SourceOf(column) is { } from ? right(from)
            : left(join.Left.SourceOf(column)!);

        JoinKey[] keys = KeysOf(join.Left, left);
        if (join.Kind == JoinKind.Inner)
        {
            JoinEdge[] edges = [.. keys.Zip(KeysOf(join.Right, right), (a, b) => new JoinEdge(a, b, join.Origin))];
            IsComplete &= edges.All(edge => IsOfOneInput(edge.Left) && IsOfOneInput(edge.Right));
            Edges.AddRange(edges);
            return Output;
        }

        ulong self = 1UL << (Inputs.Count - 1);
        if (mark is not null)
        {
            _owners[mark] = self;
        }

        Expression? residual = join.Residual is null ? null : OverVariables(join.Residual, Output);
        ulong reads = keys.Aggregate(residual is null ? 0 : InputsOf(residual) & ~self, (all, key) => all | key.Inputs);
        double factor = _estimator.Of(join).Rows / Math.Max(_estimator.Of(join.Left.Input).Rows, double.Epsilon);
        Inputs[^1] = Inputs[^1] with { Dependent = new DependentJoin(join with { Residual = residual, Mark = mark }, keys, reads, factor) };
        return Output;
    }

    private JoinKey[] KeysOf(JoinSide side, Func<Column, Expression> variables) =>
        [
            .. side.Keys.Select(key =>
            {
                Expression value = variables(key.Column);
                var made = new JoinKey(value, InputsOf(value), _estimator.Of(side.Input)[key.Column], key);
                return value is Column plain && key is { Comparer: null, EqualMeansIdentical: true } && !_plainKeys.TryAdd(plain, made)
                    ? _plainKeys[plain]
                    : made;
            }),
        ];

    private bool IsOfOneInput(JoinKey key) => BitOperations.IsPow2(key.Inputs) && Inputs[BitOperations.Log2(key.Inputs)].Dependent is null;

    /// <summary>From a == b and b == c follows a == c, by which a and c can be joined first.</summary>
    private void AddImpliedEdges()
    {
        var equal = new EqualKeys();
        Edges.ForEach(edge => equal.Unite(edge));
        HashSet<(JoinKey, JoinKey)> written = [.. Edges.SelectMany(edge => new[] { (edge.Left, edge.Right), (edge.Right, edge.Left) })];

        // An implied equality is named after the last join that the user wrote on either of its keys.
        JoinEdge[] given = [.. Edges];
        string OriginOf(JoinKey a, JoinKey b) =>
            Array.FindLast(given, edge => edge.Left == a || edge.Left == b || edge.Right == a || edge.Right == b)?.Origin ?? Origin;

        foreach (JoinKey[] keys in _plainKeys.Values.GroupBy(equal.Find).Select(keys => keys.ToArray()))
        {
            Edges.AddRange(
                keys.SelectMany((left, i) => keys.Skip(i + 1).Select(right => new JoinEdge(left, right, OriginOf(left, right))))
                    .Where(edge => edge.Left.Inputs != edge.Right.Inputs && !written.Contains((edge.Left, edge.Right)))
            );
        }
    }

    private Expression OverVariables(Expression value, Func<Column, Expression> variables)
    {
        Expression result = IsComplete ? value.WithColumns(variables) : value;
        int size = 0;
        IsComplete &= !result.Contains(_ => ++size > LargestExpression);
        return result;
    }

    private ulong InputsOf(Expression value) =>
        value.FreeColumns().Aggregate(0UL, (all, variable) => all | _owners.GetValueOrDefault(variable));

    /// <summary>The classes of keys that some edges make equal.</summary>
    private sealed class EqualKeys
    {
        private readonly Dictionary<JoinKey, JoinKey> _parents = [];

        public JoinKey Find(JoinKey key) => _parents.TryGetValue(key, out JoinKey? parent) ? _parents[key] = Find(parent) : key;

        /// <summary>Returns whether the edge says something new.</summary>
        public bool Unite(JoinEdge edge)
        {
            (JoinKey left, JoinKey right) = (Find(edge.Left), Find(edge.Right));
            return !ReferenceEquals(left, right) && _parents.TryAdd(right, left);
        }
    }
}
