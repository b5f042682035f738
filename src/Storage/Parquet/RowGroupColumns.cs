using DryadNet.Vertex;
using ParquetSharp;

namespace DryadNet.Storage.Parquet;

/// <summary>The columns of one row group, as they are opened.</summary>
internal sealed record RowGroupColumns(RowGroupReader Group, SchemaDescriptor Schema, TextArena Arena, string Uri) : IDisposable
{
    private readonly List<ColumnReader> _readers = [];

    public ColumnReader Open(LeafNode leaf)
    {
        _readers.Add(Group.Column(leaf.Column));
        return _readers[^1];
    }

    public LeafDecoder<T> Decoder<T>(LeafNode leaf) => LeafDecoders.For<T>(Schema.Column(leaf.Column), Arena);

    public void Dispose()
    {
        _readers.ForEach(reader => reader.Dispose());
        Group.Dispose();
    }
}
