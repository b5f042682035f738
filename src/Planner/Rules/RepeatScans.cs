namespace DryadNet.Planner.Rules;

/// <summary>
/// Gives each user of a columnar source a scan of its own. Each then reads only its own columns and skips by its own conditions, which
/// costs less than decoding and keeping all that any of them needs.
/// <code>
/// query:   items.Where(a => a.Count &lt; items.Where(b => b.Part == a.Part).Average(b => b.Count))
/// before:  s = scan [Part, Count, Price];  s join (aggregate s by Part)
/// after:   (scan [Part, Count, Price]) join (aggregate (scan [Part, Count]) by Part)
/// </code>
/// A job with several outputs promises them one pass, so its scans stay shared.
/// </summary>
internal static class RepeatScans
{
    /// <summary>With more users, one pass is the cheaper way.</summary>
    private const int MostUsers = 4;

    public static PlanGraph Apply(PlanGraph graph)
    {
        bool Repeats(PlanNode node) => node is ScanNode { Source.SkipsByBounds: true } && graph.UsesOf(node) is > 1 and <= MostUsers;
        return graph.Roots.Count > 1
            ? graph
            : graph.Rewrite(
                (node, _) =>
                    node.Inputs.Any(Repeats)
                        ? node.WithInputs([.. node.Inputs.Select(input => Repeats(input) ? input with { } : input)])
                        : node
            );
    }
}
