namespace DryadNet.Planner.Rules;

/// <summary>
/// A Concat of Concats is one, so that the rows of a long chain are not copied at each link.
/// <code>
/// query:   a.Concat(b).Concat(c)
/// before:  concat (concat (a, b), c)
/// after:   concat (a, b, c)
/// </code>
/// </summary>
internal static class FlattenConcats
{
    public static PlanGraph Apply(PlanGraph graph) =>
        graph.Rewrite(
            (node, _) =>
            {
                if (node is not ConcatNode concat)
                {
                    return node;
                }

                var parts = new List<PlanNode>();
                var sources = new List<IReadOnlyList<Column>>();
                for (int i = 0; i < concat.Parts.Count; i++)
                {
                    if (concat.Parts[i] is ConcatNode inner && !graph.IsShared(inner))
                    {
                        int[] places = [.. concat.Sources[i].Select(column => inner.Columns.ToList().IndexOf(column))];
                        parts.AddRange(inner.Parts);
                        sources.AddRange(inner.Sources.Select(source => Array.ConvertAll(places, place => source[place])));
                    }
                    else
                    {
                        parts.Add(concat.Parts[i]);
                        sources.Add(concat.Sources[i]);
                    }
                }

                return concat with
                {
                    Parts = parts,
                    Sources = sources,
                };
            }
        );
}
