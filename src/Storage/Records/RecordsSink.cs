using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Each element's bytes, one after another.</summary>
internal sealed record RecordsSink : FileSink
{
    private const string SizeColumn = "size";

    private readonly int _recordBytes;
    private readonly string _fields;

    public RecordsSink(string uri, WriteOptions write, Type elementType)
        : base(uri, write, elementType)
    {
        RecordLayout.Check(elementType, OperatorName);
        _recordBytes = RecordLayout.SizeOf(elementType);
        _fields = RecordLayout.Describe(elementType);
    }

    public override string Extension => ".bin";

    protected override int? RecordBytes => _recordBytes;

    protected override string OperatorName => "WriteRecords";

    public override FormatWriter<T> OpenFormat<T>(Stream stream, VertexContext context) => new Writer<T>(stream);

    /// <summary>Records have no names, so they fit if their bytes mean the same.</summary>
    public override StoredColumn[] Columns() => [new(SizeColumn, $"{_recordBytes} bytes"), new("layout", _fields, IsOptional: true)];

    public override StoredColumn[]? ColumnsOf(InputFile part, long rows) =>
        rows == 0 ? null : [new(SizeColumn, $"{(part.IsCompressed ? ContentLength(part) : part.Length) / rows} bytes")];

    public override byte[] Continue(InputFile existing)
    {
        long length = existing.IsCompressed ? ContentLength(existing) : existing.Length;
        return length % _recordBytes == 0
            ? []
            : throw new DryadException(
                $"Cannot append records of {_recordBytes} bytes to '{Uri}', which holds {length} bytes. "
                    + "The file is cut short, or its records are of another type."
            );
    }

    private static long ContentLength(InputFile file)
    {
        using Stream content = file.OpenRead();
        byte[] buffer = new byte[1 << 16];
        long length = 0;
        for (int read; (read = content.Read(buffer)) > 0;)
        {
            length += read;
        }

        return length;
    }

    private sealed class Writer<T>(Stream stream) : FormatWriter<T>
    {
        private const int LargestWriteBytes = 1 << 30;

        public override void Write(ReadOnlySpan<T> elements)
        {
            while (!elements.IsEmpty)
            {
                int count = Math.Min(elements.Length, LargestWriteBytes / Unsafe.SizeOf<T>());
                stream.Write(
                    MemoryMarshal.CreateReadOnlySpan(
                        ref Unsafe.As<T, byte>(ref MemoryMarshal.GetReference(elements)),
                        count * Unsafe.SizeOf<T>()
                    )
                );
                elements = elements[count..];
            }
        }
    }
}
