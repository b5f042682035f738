using System.Collections;

namespace DryadNet.Planner.Rules;

/// <summary>
/// A sequence given to From is uploaded before its job starts, and it may be endless. Where only pure conditions stand between it and an
/// operator that stops early, the client tests them too, and uploads no further than the job will read.
/// <code>
/// query:   From(Primes()).Where(p => p % 10 == 7).Take(3)
/// before:  take (filter (upload of all the primes))
/// after:   take (filter (upload of the primes up to 37))
/// </code>
/// </summary>
internal static class StopUploads
{
    private enum Verdict
    {
        Dropped,
        Kept,
        Last,
    }

    public static PlanGraph Apply(PlanGraph graph) =>
        graph.Rewrite((node, _) => node is PrefixNode { Catches: false } prefix ? Stop(prefix, graph) ?? node : node);

    private static PlanNode? Stop(PrefixNode prefix, PlanGraph graph)
    {
        var steps = new List<RowNode> { prefix };
        while (
            steps[^1].Input is RowNode step and (ComputeNode or EvaluateNode or FilterNode or HintNode or PositionNode)
            && !graph.IsShared(step)
        )
        {
            steps.Add(step);
        }

        if (
            steps[^1].Input is not UploadNode { Items: not ICollection } upload
            || graph.IsShared(upload)
            || Judge(steps) is not { } verdict
            || !Effects.IsPure(verdict)
            || verdict.FreeColumns().Any(column => column != upload.Item)
            || verdict.Contains(node => node is Leaf)
        )
        {
            return null;
        }

        var items = (IEnumerable)
            typeof(StopUploads)
                .GetMethod(nameof(Read), System.Reflection.BindingFlags.Static | System.Reflection.BindingFlags.NonPublic)!
                .MakeGenericMethod(upload.Item.Type)
                .Invoke(null, [upload.Items, Expression.Lambda(verdict, upload.Item), prefix.Rows])!;
        return Enumerable
            .Reverse(steps)
            .Aggregate((PlanNode)(upload with { Items = items, MayBeEndless = false }), (input, step) => step with { Input = input });
    }

    /// <summary>What the steps, last first, do with an element. Null if they keep every one.</summary>
    private static Expression? Judge(List<RowNode> steps)
    {
        Expression kept = Expression.Constant(Verdict.Kept),
            verdict = kept;
        foreach (RowNode step in steps)
        {
            verdict = step switch
            {
                PrefixNode { While: { } condition } => Expression.Condition(condition, verdict, Expression.Constant(Verdict.Last)),
                FilterNode filter => Expression.Condition(filter.Condition, verdict, Expression.Constant(Verdict.Dropped)),
                ComputeNode compute when verdict.FreeColumns().Contains(compute.Column) => Expression.Block(
                    [compute.Column],
                    Expression.Assign(compute.Column, compute.Value),
                    verdict
                ),
                _ => verdict,
            };
        }

        return verdict == kept
            ? null
            : verdict.Replace(node => node is CapturedValue value ? Expression.Constant(value.Value, value.Type) : null);
    }

    private static IEnumerable<T> Read<T>(IEnumerable<T> items, Expression<Func<T, Verdict>> test, long wanted)
    {
        Func<T, Verdict> judge = test.Compile();
        using IEnumerator<T> elements = items.GetEnumerator();
        while (wanted > 0 && elements.MoveNext())
        {
            T element = elements.Current;
            yield return element;
            try
            {
                Verdict verdict = judge(element);
                wanted = verdict == Verdict.Last ? 0 : wanted - (verdict == Verdict.Kept ? 1 : 0);
            }
            catch (Exception)
            {
                // The job throws the same for this element, and reads no further.
                yield break;
            }
        }
    }
}
