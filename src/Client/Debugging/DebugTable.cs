using DryadNet.Vertex;

namespace DryadNet.Debugging;

/// <summary>A materialized table of the debug context. It keeps copies and hands out copies, so nobody can change it.</summary>
internal sealed class DebugTable<T> : DryadTable<T>
{
    private T[][]? _partitions;

    public DebugTable(QueryProvider provider, IEnumerable<IEnumerable<T>> partitions)
        : this(provider, partitions.Select(partition => partition.Select(Codec<T>.Clone).ToArray()).ToArray()) { }

    private DebugTable(QueryProvider provider, T[][] partitions)
        : base(partitions.Length, partitions.Sum(partition => partition.LongLength))
    {
        _partitions = partitions;
        Query = provider.Root<T>(this);
    }

    private protected override IQueryable<T> Query { get; }

    public IEnumerable<T>[] Read()
    {
        T[][]? partitions = _partitions;
        ObjectDisposedException.ThrowIf(partitions is null, typeof(DryadTable<T>));
        return [.. partitions.Select(partition => partition.Select(Codec<T>.Clone))];
    }

    public override string ToString() => "Materialized table";

    private protected override void Free() => _partitions = null;
}
