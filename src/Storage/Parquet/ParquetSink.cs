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
        NestedTypes.Validate(RecordMap.Written(elementType, PartitionBy), forReading: false);
    }

    public override CompressionKind Compression => CompressionKind.None;

    public override string Extension => ".parquet";

    public override bool Concatenates => false;

    protected override string OperatorName => "WriteParquet";

    public override FormatWriter<T> OpenFormat<T>(Stream stream, VertexContext context) =>
        new ParquetWriter<T>(stream, RecordMap.Written(typeof(T), PartitionBy), base.Compression);

    public override void Merge(IReadOnlyList<InputFile> parts, Stream output, VertexContext context)
    {
        if (parts.Count == 0)
        {
            Generics.Call<object>(typeof(ParquetSink), nameof(WriteEmpty), [_elementType], this, output, context);
        }
        else
        {
            ParquetMerge.Join(parts, output, base.Compression, context.Cancellation);
        }
    }

    private static void WriteEmpty<T>(ParquetSink sink, Stream output, VertexContext context)
    {
        using FormatWriter<T> writer = sink.OpenFormat<T>(output, context);
        writer.Finish();
    }
}
