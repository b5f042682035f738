using System.Buffers;
using System.Runtime.CompilerServices;
using System.Text.Unicode;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>UTF-8 text with \n after each element. A null string is an empty line.</summary>
internal sealed record LinesSink : FileSink
{
    public LinesSink(string uri, WriteOptions write)
        : base(uri, write, typeof(string)) { }

    public override bool AcceptsText => PartitionBy.Length == 0;

    public override string Extension => ".txt";

    protected override string OperatorName => "WriteLines";

    /// <summary>What must follow a UTF-8 file before more lines do: a line end, if its last line has none.</summary>
    public static byte[] MissingLineEnd(InputFile existing)
    {
        using Stream content = existing.OpenRead();
        byte[] buffer = new byte[1 << 16];
        int read = content.ReadAtLeast(buffer, 2, throwOnEndOfStream: false);
        if (buffer is [0xFF, 0xFE, ..] or [0xFE, 0xFF, ..])
        {
            throw new DryadException($"Cannot append UTF-8 text to '{existing.Uri}', which is UTF-16. Convert it, or write another file.");
        }

        if (content.CanSeek)
        {
            content.Position = Math.Max(content.Position, content.Length - 1);
        }

        byte last = (byte)'\n';
        for (; read > 0; read = content.Read(buffer))
        {
            last = buffer[read - 1];
        }

        return last == '\n' ? [] : [(byte)'\n'];
    }

    public override FormatWriter<T> OpenFormat<T>(Stream stream, VertexContext context) =>
        (FormatWriter<T>)(object)(typeof(T) == typeof(Utf8Text) ? new TextWriter(stream) : (object)new StringWriter(stream, Uri));

    public override byte[] Continue(InputFile existing) => MissingLineEnd(existing);

    private abstract class Writer<T>(Stream stream) : FormatWriter<T>
    {
        protected byte[] Buffer { get; private set; } = ArrayPool<byte>.Shared.Rent(128 << 10);

        protected int Used { get; set; }

        public override void Finish() => Drain();

        public override void Dispose()
        {
            ArrayPool<byte>.Shared.Return(Buffer);
            Buffer = [];
            base.Dispose();
        }

        protected void Drain(ReadOnlySpan<byte> more = default)
        {
            stream.Write(Buffer, 0, Used);
            stream.Write(more);
            Used = 0;
        }
    }

    private sealed class TextWriter(Stream stream) : Writer<Utf8Text>(stream)
    {
        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public override void Write(ReadOnlySpan<Utf8Text> elements)
        {
            byte[] buffer = Buffer;
            foreach (ref readonly Utf8Text element in elements)
            {
                ReadOnlySpan<byte> bytes = element.Bytes;
                if (bytes.Length >= buffer.Length - Used)
                {
                    bool fits = bytes.Length < buffer.Length;
                    Drain(fits ? default : bytes);
                    bytes = fits ? bytes : default;
                }

                bytes.CopyTo(buffer.AsSpan(Used));
                Used += bytes.Length;
                buffer[Used++] = (byte)'\n';
            }
        }
    }

    private sealed class StringWriter(Stream stream, string uri) : Writer<string?>(stream)
    {
        public override void Write(ReadOnlySpan<string?> elements)
        {
            foreach (string? element in elements)
            {
                for (ReadOnlySpan<char> rest = element; ; Drain())
                {
                    OperationStatus status = Utf8.FromUtf16(
                        rest,
                        Buffer.AsSpan(Used),
                        out int read,
                        out int written,
                        replaceInvalidSequences: false
                    );
                    Used += written;
                    rest = rest[read..];
                    if (status == OperationStatus.Done && Used < Buffer.Length)
                    {
                        break;
                    }

                    if (status == OperationStatus.InvalidData)
                    {
                        throw new DryadException(
                            $"Cannot write a line to '{uri}': it holds the lone surrogate U+{(int)rest[0]:X4}, which is not text. "
                                + "Avoid cutting a string between the halves of a surrogate pair."
                        );
                    }
                }

                Buffer[Used++] = (byte)'\n';
            }
        }
    }
}
