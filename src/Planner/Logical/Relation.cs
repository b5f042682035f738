using System.Collections.Immutable;

namespace DryadNet.Planner.Logical;

/// <summary>A key that has been computed, so that the same key further on is the same column and its partitioning is recognized.</summary>
internal sealed record KnownKey(Expression Value, Column Column)
{
    public TreeKey Code { get; } = new(Value);
}

/// <summary>A query under translation: a plan node, and the shape that makes the user's elements from its columns.</summary>
internal sealed partial class Relation(PlanNode node, Expression shape)
{
    private const int MostKnownKeys = 16;

    /// <summary>Past this many nodes a shape becomes one object, so that nesting cannot make it grow exponentially.</summary>
    private const int LargestShape = 4096;

    public PlanNode Node { get; private set; } = node;

    /// <summary>For ThenBy: the sort that the relation ends with, and what is known below it.</summary>
    public (Relation Unsorted, SortKey[] Keys)? Sort { get; set; }

    public Expression Shape { get; set; } = shape;

    public ImmutableList<KnownKey> Known { get; set; } = [];

    /// <summary>The operator being translated. New nodes carry it.</summary>
    public string Origin { get; set; } = "";

    /// <summary>For the elements of a group, the rows before they were grouped.</summary>
    public PlanNode? Ungrouped { get; init; }

    /// <summary>A relation to go on from, which leaves this one as it is for its other users.</summary>
    public Relation Fork(string origin) =>
        new(Node, Shape)
        {
            Order = Order,
            _unique = _unique,
            Known = Known,
            Origin = origin,
        };

    /// <summary>Adds a node whose first input is this relation's.</summary>
    public void Add(PlanNode next)
    {
        PlanNode input = Node;
        next = InOrder(next);
        Append(ReferenceEquals(input, Node) ? next : next.WithInputs([Node, .. next.Inputs.Skip(1)]));
    }

    public void Filter(Expression condition, long? skips = null) =>
        Add(new FilterNode(Prepare(ref condition), condition) { Skips = skips });

    /// <summary>Sequences are covariant, so an operator may see the elements as a base type.</summary>
    public Relation SeenAs(Type? element)
    {
        if (element is not null && element != Shape.Type)
        {
            Shape = Bind(Shape.As(element));
        }

        return this;
    }

    /// <summary>Computes what the expression needs, once for each row, and returns it as a shape.</summary>
    public Expression Bind(Expression value, bool isKey = false, string? name = null)
    {
        if (Shapes.Parts(value) is { } parts)
        {
            System.Reflection.FieldInfo[] fields = Shapes.Fields(value);
            Expression built = Shapes.WithParts(value, [.. parts.Select((part, i) => Bind(part, isKey, fields[i].Name))]);
            int size = 0;
            return built.Contains(_ => ++size > LargestShape) ? ColumnOf(built) : built;
        }

        if (Shapes.IsShape(value))
        {
            return value;
        }

        if (RowIntrinsics.IsRow(value, out _, out Expression[] cells))
        {
            return RowIntrinsics.WithCells(value, [.. cells.Select(cell => Bind(cell, isKey))]);
        }

        if (InMemoryQueries.SequenceOf(value) is { } sequence)
        {
            return value.Replace(node => node == sequence ? ColumnOf(sequence, isKey, name) : null);
        }

        return TextIntrinsics.IsDecode(value, out Expression? text) || TextIntrinsics.IsSplit(value, out text, out _, out _)
            ? value.Replace(node => node == text ? ColumnOf(text, isKey, name) : null)
            : ColumnOf(value, isKey, name);
    }

    /// <summary>The expression's value as one column.</summary>
    public Column ColumnOf(Expression value, bool isKey = false, string? name = null)
    {
        if (value is Column column)
        {
            return column;
        }

        // A key that is asked for twice is taken to be the same key, even if it calls user code.
        bool reusable =
            (isKey || !Known.IsEmpty)
            && (isKey ? value.FreeColumns().Count > 0 : Effects.IsPure(value))
            && !value.Contains(node => node is GroupShape);
        var computed = new KnownKey(
            reusable ? value : Expression.Empty(),
            Expression.Parameter(value.Type, name ?? (value as MemberExpression)?.Member.Name ?? (isKey ? "key" : "value"))
        );
        if (reusable && Known.Find(known => known.Code.Equals(computed.Code)) is { } found)
        {
            return found.Column;
        }

        Add(new ComputeNode(Prepare(ref value), computed.Column, value));
        if (reusable && isKey)
        {
            Remember(computed);
        }

        return computed.Column;
    }

    /// <summary>What a column was computed from, if that was since the last sort, join or grouping. Other values are their own.</summary>
    public Expression DefinitionOf(Expression value)
    {
        foreach (PlanNode? last in (PlanNode?[])[Node, Ungrouped])
        {
            for (PlanNode? each = last; each is RowNode row; each = row.Input)
            {
                if (row is ComputeNode compute && compute.Column == value)
                {
                    return compute.Value;
                }
            }
        }

        return value;
    }

    public void Remember(KnownKey key) => Known = (Known.Count == MostKnownKeys ? Known.RemoveAt(0) : Known).Add(key);

    /// <summary>
    /// Makes an expression ready to run, and returns the node that it then runs on. Groups are collected. A text is decoded beforehand if
    /// it is needed twice, or by a lambda, which may run after the text's batch has gone.
    /// </summary>
    public PlanNode Prepare(ref Expression value)
    {
        value = Shapes.Construct(value);
        var finder = new DecodeFinder();
        finder.Visit(value);
        foreach ((Column text, Expression decode) in finder.Early)
        {
            Column decoded = Expression.Parameter(typeof(string), text.Name);
            Add(new ComputeNode(Node, decoded, decode));
            value = value.Replace(node => TextIntrinsics.IsDecode(node, out Expression? other) && other == text ? decoded : null);
        }

        return Node;
    }

    /// <summary>Ends the rows at the first exception, and returns the node that keeps it.</summary>
    public PlanNode Catch(bool isZipped = false)
    {
        Add(new PrefixNode(Node, long.MaxValue) { Catches = true, IsZipped = isZipped });
        return Node;
    }

    public PlanNode? CatchIfMayFail() => FailureRisks.MayFail(Node) ? Catch() : null;

    /// <summary>Called before an operator that needs all the rows at once, although LINQ streams them.</summary>
    public PlanNode? CatchIfMayStop() => MayStop && !FailureRisks.IsCrossProduct(Node) ? CatchIfMayFail() : null;

    /// <summary>After the last row, throws what the first of the shortest of these nodes caught.</summary>
    public void Rethrow(params PlanNode?[] caught)
    {
        if (caught is [not null, ..])
        {
            Add(new RethrowNode(Node, caught!));
        }
    }

    /// <summary>A column with the <see cref="Ending"/> of another node's rows.</summary>
    public Column EndingOf(PlanNode side)
    {
        Column ending = Expression.Parameter(typeof(Ending), "ending");
        Add(new EndingNode(Node, side, ending));
        return ending;
    }

    private void Append(PlanNode next) => Node = next with { Origin = Origin };

    private sealed class DecodeFinder : TreeVisitor
    {
        private readonly HashSet<Column> _seen = [];

        public Dictionary<Column, Expression> Early { get; } = [];

        protected override Expression VisitMethodCall(MethodCallExpression node)
        {
            if (TextIntrinsics.IsDecode(node, out Expression? text) && text is Column column && (!_seen.Add(column) || LambdaDepth > 0))
            {
                Early.TryAdd(column, node);
            }

            return base.VisitMethodCall(node);
        }
    }
}
