using DryadNet.Storage;

namespace DryadNet;

/// <summary>A table in a store, as it was when it was opened.</summary>
internal sealed class StoredTable<T>(QueryProvider provider, TableSource<T> source)
    : DryadTable<T>(source.PartitionCount, source.RecordCount)
{
    private protected override IQueryable<T> Query { get; } = provider.Root<T>(source);

    private protected override void Free() { }
}
