using DryadNet.Jobs;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>The output of a stage that lists a source: a partition for each split, with the size of the split.</summary>
internal sealed class SplitLister(StageProgram program, DataSource source, ScanRequest request) : IStageOutput
{
    public void StartPartition(int partition) { }

    public VertexOutput Finish()
    {
        IReadOnlyList<Split> splits = source.List(request, program.Context);
        program.Context.ReportSkipped();
        var meter = new MemoryMeter();
        var stores = new RowStore?[splits.Count];
        var sizes = new PartitionSize[splits.Count];
        for (int i = 0; i < splits.Count; i++)
        {
            var store = new RowBuffer<Cell<Split>>(meter);
            store.Add(new Cell<Split>(splits[i]));
            (stores[i], sizes[i]) = (store, new PartitionSize(1, splits[i].Bytes));
        }

        program.Context.SplitLocations = splits.Any(split => split.Workers is not null) ? [.. splits.Select(split => split.Workers)] : null;
        return new VertexOutput(stores, sizes, release: null);
    }
}
