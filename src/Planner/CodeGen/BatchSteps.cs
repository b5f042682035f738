namespace DryadNet.Planner.CodeGen;

/// <summary>
/// Divides a loop's steps into the conditions that run ahead, each over the whole batch, and the rest, which run a row at a time for the
/// rows that are left. Only pure conditions run ahead, and they pass only steps that neither throw nor act.
/// </summary>
internal sealed class BatchSteps
{
    /// <summary>Each condition that runs ahead is a method to compile. Past so many, few rows are left or the list is machine-made.</summary>
    private const int MostConditions = 16;
    private const int LargestCondition = 500;

    private readonly Dictionary<Column, Expression> _computed = [];
    private readonly HashSet<Column> _known;

    /// <param name="steps">The loop's steps.</param>
    /// <param name="columns">The columns of the batch.</param>
    public BatchSteps(IReadOnlyList<RowNode> steps, IEnumerable<Column> columns)
    {
        _known = [.. columns];
        int passed = 0;
        for (int i = 0; i < steps.Count && Pass(steps[i]); i++)
        {
            passed = steps[i] is FilterNode or KeyFilterNode ? i + 1 : passed;
        }

        Ahead = [.. steps.Take(passed)];
        Rest = [.. steps.Skip(passed)];
    }

    /// <summary>The steps up to the last filter that runs ahead.</summary>
    public IReadOnlyList<RowNode> Ahead { get; }

    public IReadOnlyList<RowNode> Rest { get; }

    /// <summary>For each filter that runs ahead, what it tests in turn, with computed columns written out. A key filter tests its key.</summary>
    public Dictionary<PlanNode, Expression[]> Conditions { get; } = PlanGraph.NewMap<Expression[]>();

    public static bool IsSmall(Expression tree)
    {
        int size = 0;
        return !tree.Contains(_ => ++size > LargestCondition);
    }

    /// <summary>Neighbouring terms on the same columns are one condition, as are the two ends of a range.</summary>
    private static Expression[] Terms(Expression condition)
    {
        List<Expression> terms = [];
        foreach (Expression term in Equalities.Conjuncts(condition))
        {
            if (terms is [.., var last] && !term.FreeColumns().Except(last.FreeColumns()).Any())
            {
                terms[^1] = Expression.AndAlso(last, term);
            }
            else
            {
                terms.Add(term);
            }
        }

        return [.. terms];
    }

    private bool Pass(RowNode step)
    {
        switch (step)
        {
            case ComputeNode compute when WrittenOut(compute.Value) is { } value && !Effects.MayThrow(value):
                _computed[compute.Column] = value;
                return true;
            case FilterNode filter when WrittenOut(filter.Condition) is { } condition:
                return Add(step, Terms(condition));
            case KeyFilterNode filter when WrittenOut(filter.Key) is { } key:
                return Add(step, [key]);
            case AttachNode or EndingNode:
                _known.UnionWith(step.Defines);
                return true;
            default:
                return step is PositionNode or HintNode;
        }
    }

    private bool Add(RowNode filter, Expression[] conditions) =>
        Conditions.Values.Sum(earlier => earlier.Length) + conditions.Length <= MostConditions && Conditions.TryAdd(filter, conditions);

    private Expression? WrittenOut(Expression value) =>
        IsSmall(value)
        && value.WithColumns(column => _computed.GetValueOrDefault(column, column)) is var whole
        && IsSmall(whole)
        && Effects.IsPure(whole)
        && whole.FreeColumns().TrueForAll(_known.Contains)
            ? whole
            : null;
}
