using DryadNet.Vertex;

namespace DryadNet.Remote;

/// <summary>
/// Statics that hold some of the same objects, as a list and an index of it do. They are written as one value, so that they still share
/// them on a worker. Other statics are written apart, so that a large one is not sent again when a small one changes.
/// </summary>
/// <param name="Values">The bytes of the statics' values.</param>
/// <param name="SharedIds">The ids of the shared instances among the objects, by the numbers that those have in the bytes.</param>
internal sealed record StaticGroup(byte[] Values, Dictionary<int, long> SharedIds)
{
    // A mutable object is made anew even if the worker has one like it, whose address optimized code may have built in.
    private static readonly CodecContext Anew = new() { IsCloning = true };

    /// <summary>The groups, in the order of their first statics.</summary>
    public static List<(StaticValue[] Values, byte[] Bytes)> Pack(StaticValue[] statics)
    {
        int[] leaders = [.. Enumerable.Range(0, statics.Length)];
        var alone = new byte[statics.Length][];
        Dictionary<object, int> holders = new(ReferenceEqualityComparer.Instance);
        for (int i = 0; i < statics.Length; i++)
        {
            (alone[i], ObjectGraph graph) = Write([statics[i]]);
            foreach (object held in graph.Written.Keys.Where(HasIdentity))
            {
                if (!holders.TryAdd(held, i) && leaders[holders[held]] != leaders[i])
                {
                    (int one, int other) = (leaders[holders[held]], leaders[i]);
                    leaders.AsSpan().Replace(Math.Max(one, other), Math.Min(one, other));
                }
            }
        }

        return
        [
            .. statics
                .Index()
                .GroupBy(entry => leaders[entry.Index], entry => entry.Item)
                .Select(group => ((StaticValue[])[.. group], group.Count() == 1 ? alone[group.Key] : Write([.. group]).Bytes)),
        ];
    }

    /// <summary>The statics, and the objects among their values that stand for the client's shared instances.</summary>
    public static (StaticValue[] Values, Dictionary<long, object> Shared) Read(byte[] bytes)
    {
        var group = Codec.Deserialize<StaticGroup>(bytes);
        var graph = new ObjectGraph();
        return (
            Codec.Deserialize<StaticValue[]>(group.Values, Anew, graph),
            group.SharedIds.ToDictionary(id => id.Value, id => graph.Get(id.Key))
        );
    }

    private static bool HasIdentity(object held) =>
        held is not (StaticPlace or StaticValue or StaticValue[] or Array { Length: 0 })
        && (
            SharedInstances.IdOf(held) != 0
            || !held.GetType().IsFramework()
            || held is Array or System.Collections.ICollection
            || held.GetType() == typeof(object)
        );

    private static (byte[] Bytes, ObjectGraph Graph) Write(StaticValue[] statics)
    {
        var graph = new ObjectGraph();
        byte[] values = Codec.Serialize(statics, new CodecContext(), graph);
        Dictionary<int, long> ids = graph
            .Written.Where(entry => SharedInstances.IdOf(entry.Key) != 0)
            .ToDictionary(entry => entry.Value, entry => SharedInstances.IdOf(entry.Key));
        return (Codec.Serialize(new StaticGroup(values, ids)), graph);
    }
}
