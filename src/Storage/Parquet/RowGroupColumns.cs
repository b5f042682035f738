using ParquetSharp;

namespace DryadNet.Storage.Parquet;

/// <summary>The columns of one row group, as they are opened.</summary>
internal sealed class RowGroupColumns(ParquetFile file, int index) : IDisposable
{
    private readonly RowGroupReader _group = file.Reader.RowGroup(index);
    private readonly List<ColumnReader> _readers = [];

    public string Uri => file.Uri;

    public RowGroupMetaData MetaData => _group.MetaData;

    public ColumnReader Open(LeafNode leaf)
    {
        _readers.Add(_group.Column(leaf.Column));
        return _readers[^1];
    }

    public LeafDecoder<T> Decoder<T>(LeafNode leaf, BatchMemory memory)
    {
        LeafDecoder<T> decoder = LeafDecoders.For<T>(file, leaf, memory.Arena);
        decoder.Kinds = typeof(T) == typeof(DateTime) ? file.KindsOf(index, leaf.Column) : null;
        return decoder;
    }

    public LeafDecoder<T> LevelsOnly<T>(LeafNode leaf, BatchMemory memory) => LeafDecoders.LevelsOnly<T>(file, leaf, memory.Arena);

    public void Dispose()
    {
        _readers.ForEach(reader => reader.Dispose());
        _group.Dispose();
    }
}
