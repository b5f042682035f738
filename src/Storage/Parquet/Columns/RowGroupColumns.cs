namespace DryadNet.Storage.Parquet;

/// <summary>Opens and owns the leaves of a nested column in one row group.</summary>
internal sealed class RowGroupColumns(ParquetFile file, RowGroupFooter group) : IDisposable
{
    private readonly List<IDisposable> _leaves = [];

    public string Uri => file.Uri;

    public LeafAssembler<T> Open<T>(LeafNode leaf, BatchMemory memory)
    {
        TimeKinds? kinds = typeof(T) == typeof(DateTime) ? file.KindsOf(group.Index, leaf.Column) : null;
        LeafDecoder<T> decoder = LeafDecoders.For<T>(file, leaf, memory.Arena, kinds?.OnlyKind);
        var opened = new LeafAssembler<T>(new PageReader(file, group, leaf), decoder, kinds?.OnlyKind is null ? kinds : null, memory);
        _leaves.Add(opened);
        return opened;
    }

    public void Dispose() => _leaves.ForEach(leaf => leaf.Dispose());
}
