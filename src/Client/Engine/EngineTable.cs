using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Planner.Translation;

namespace DryadNet.Engine;

/// <summary>A materialized table whose partitions a backend holds.</summary>
internal sealed class EngineTable<T>(IQueryable<T> query, MaterializedTable table, PartitionSize[] partitions, IJobBackend backend)
    : DryadTable<T>(partitions.Length, partitions.Sum(partition => partition.Rows))
{
    private protected override IQueryable<T> Query => query;

    private protected override void Free()
    {
        if (!table.IsFreed)
        {
            table.IsFreed = true;
            backend.Free(table.Dataset);
        }
    }
}
