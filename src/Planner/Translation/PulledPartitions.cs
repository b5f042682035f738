using DryadNet.Storage;

namespace DryadNet.Planner.Translation;

/// <summary>Plans an output whose sink reads each partition as a sequence. The rows that go on to the commit are the parts that it staged.</summary>
internal static class PulledPartitions
{
    public static Relation Of(Relation rows, Type element, DataSink sink)
    {
        Column items = Expression.Parameter(typeof(IEnumerable<>).MakeGenericType(element), "items"),
            part = Expression.Parameter(typeof(StagedPart), "part");
        Expression staging = Trees.Call(
            typeof(DataSinks),
            nameof(DataSinks.StageInVertex),
            [element],
            CapturedValue.Of(sink, "its output"),
            items,
            StageValue.Partition
        );
        return new Relation(
            new ApplyNode(rows.Arrange().Node, Shapes.Construct(rows.Shape).As(element), items, staging, part)
            {
                Origin = sink.ToString(),
                SeesPartitions = true,
            },
            part
        );
    }
}
