using System.Runtime.ExceptionServices;
using ParquetSharp;
using ParquetSharp.Schema;

namespace DryadNet.Storage.Parquet;

/// <summary>A file being written. It holds one row group, encoded and compressed.</summary>
internal sealed class ParquetOutput : IDisposable
{
    public const int RowGroupRows = 1 << 18;
    public const int RowGroupBytes = 64 << 20;

    private readonly Sink _stream;

    public ParquetOutput(Stream stream, GroupNode schema, CompressionKind compression)
    {
        using var builder = new WriterPropertiesBuilder();
        using WriterProperties properties = builder
            .EnablePageChecksum()
            .Compression(
                compression switch
                {
                    CompressionKind.Gzip => ParquetSharp.Compression.Gzip,
                    CompressionKind.Zstd => ParquetSharp.Compression.Zstd,
                    _ => ParquetSharp.Compression.Snappy,
                }
            )
            .Build();
        _stream = new Sink(stream);
        Writer = new ParquetFileWriter(_stream, schema, properties, leaveOpen: true);
    }

    public ParquetFileWriter Writer { get; }

    /// <summary>Throws if the stream has failed.</summary>
    public void Check() => _stream.Failure?.Throw();

    public void Finish()
    {
        Writer.Close();
        Check();
    }

    public void Dispose() => Writer.Dispose();

    /// <summary>Keeps the stream's first failure for <see cref="Check"/>, since the native code would turn it into text.</summary>
    private sealed class Sink(Stream stream) : Stream
    {
        private long _position;

        public ExceptionDispatchInfo? Failure { get; private set; }

        public override bool CanRead => false;

        public override bool CanSeek => false;

        public override bool CanWrite => true;

        public override long Length => _position;

        public override long Position
        {
            get => _position;
            set => throw new NotSupportedException();
        }

        public override void Write(byte[] buffer, int offset, int count) => Write(buffer.AsSpan(offset, count));

        public override void Write(ReadOnlySpan<byte> buffer)
        {
            _position += buffer.Length;
            try
            {
                stream.Write(Failure is null ? buffer : []);
            }
            catch (Exception e) when (e is DryadException or IOException or ObjectDisposedException or OperationCanceledException)
            {
                Failure ??= ExceptionDispatchInfo.Capture(e);
            }
        }

        public override void Flush() { }

        public override int Read(byte[] buffer, int offset, int count) => throw new NotSupportedException();

        public override long Seek(long offset, SeekOrigin origin) => throw new NotSupportedException();

        public override void SetLength(long value) => throw new NotSupportedException();
    }
}
