using System.Collections;

namespace DryadNet.Planner.Rules;

/// <summary>
/// Where the job may stop reading a sequence of unknown length, and nothing tells the client when, the upload ends at a limit. It also
/// ends at an exception of the sequence. Either is thrown only if the job comes to that place.
/// <code>
/// query:   From(Primes()).SelectMany(p => new[] { p, -p }).Take(10)
/// before:  take (unnest (upload of all the primes))
/// after:   take (unnest (fail at the cut (upload up to the limit)))
/// </code>
/// </summary>
internal static class CutUploads
{
    public static PlanGraph Apply(PlanGraph graph)
    {
        if (!graph.Nodes.Exists(IsOpenEnded))
        {
            return graph;
        }

        Dictionary<PlanNode, bool> mayGoUnread = EarlyStops.FindWhatMayGoUnread(graph);
        return graph.Rewrite((node, old) => IsOpenEnded(node) && mayGoUnread[old] ? Cut((UploadNode)node) : node);
    }

    private static bool IsOpenEnded(PlanNode node) => node is UploadNode { MayBeEndless: true, Limit: long.MaxValue };

    private static FilterNode Cut(UploadNode upload)
    {
        var cut = new SequenceCut();
        var items = (IEnumerable)
            typeof(SequenceCut).GetMethod(nameof(SequenceCut.Read))!.MakeGenericMethod(upload.Item.Type).Invoke(cut, [upload.Items])!;
        var rows = new Relation(upload with { Items = items }, upload.Item) { Origin = upload.Origin };
        rows.Filter(Expression.Call(CapturedValue.Of(cut, "cut"), nameof(SequenceCut.Passes), null, rows.Number().Index));
        return (FilterNode)rows.Node;
    }
}
