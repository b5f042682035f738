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
    private sealed class Sink(Stream stream) : WriteOnlyStream
    {
        private long _position;

        public ExceptionDispatchInfo? Failure { get; private set; }

        public override long Length => _position;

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
    }
}
