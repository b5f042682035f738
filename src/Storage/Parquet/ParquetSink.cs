using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>Parquet files. Their pages are compressed with Snappy, or with gzip or zstd if the name ends in .gz or .zst.</summary>
internal sealed record ParquetSink : FileSink
{
    private readonly Type _elementType;

    public ParquetSink(string uri, WriteOptions write, Type elementType)
        : base(uri, write, elementType)
    {
        _elementType = elementType;
        NestedTypes.CheckWritable(elementType, PartitionBy);
    }

    public override CompressionKind Compression => CompressionKind.None;

    public override string Extension => ".parquet";

    public override bool Concatenates => false;

    protected override string OperatorName => "WriteParquet";

    public override FormatWriter<T> OpenFormat<T>(Stream stream, VertexContext context) =>
        new ParquetWriter<T>(stream, NestedTypes.Written(_elementType, PartitionBy), base.Compression, FilesAtOnce, context);

    public override Member[]? SeparateMembers() =>
        PartitionBy.Length == 0 ? MemberValues.IfSeparable(_elementType, NestedTypes.Written(_elementType, PartitionBy)) : null;

    public override StoredColumn[]? Columns() => StandIn.For(_elementType) is null ? StoredColumn.Of(_elementType, PartitionBy) : null;

    public override StoredColumn[] ColumnsOf(InputFile part, long rows)
    {
        using var file = new ParquetFile(part);
        return Array.ConvertAll(file.Root.Fields, node => new StoredColumn(node.Name, KindOf(node)));
    }

    public override void Merge(IReadOnlyList<InputFile> parts, Stream output, VertexContext context)
    {
        if (parts.Count == 0)
        {
            Generics.Call<object>(typeof(ParquetSink), nameof(WriteEmpty), [_elementType], this, output, context);
        }
        else if (Mode == WriteMode.Append || !new ParquetSplice(output, context.Cancellation).TryJoin(parts))
        {
            ParquetMerge.Join(parts, output, base.Compression, context);
        }
    }

    /// <summary>Null for text and structs, which members of several kinds are written as.</summary>
    private static string? KindOf(ParquetNode node)
    {
        if (node is not LeafNode leaf)
        {
            return node is ListNode ? StoredColumn.KindOf(typeof(Array)) : null;
        }

        Type? like = (leaf.Type.Stored, leaf.Type.Annotation) switch
        {
            (StoredType.Boolean, _) => typeof(bool),
            (_, Annotation.Timestamp or Annotation.Date) => typeof(DateTime),
            (_, Annotation.Time) => typeof(TimeOnly),
            (StoredType.ByteArray, _) or (_, Annotation.Uuid) => null,
            _ => typeof(double),
        };
        return like is null ? null : StoredColumn.KindOf(like);
    }

    private static void WriteEmpty<T>(ParquetSink sink, Stream output, VertexContext context)
    {
        using FormatWriter<T> writer = sink.OpenFormat<T>(output, context);
        writer.Finish();
    }
}
