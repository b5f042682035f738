using System.Runtime.ExceptionServices;
using DryadNet.Vertex;
using ParquetSharp;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// An open file and its schema. Columns are read through buffers, so a large row group needs no more memory than a small one.
/// </summary>
internal sealed class ParquetFile : IDisposable
{
    private const int BufferBytes = 1 << 20;

    private readonly Ranges _stream;

    public ParquetFile(InputFile file)
    {
        _stream = new Ranges(file.OpenRaw());
        try
        {
            using var properties = ReaderProperties.GetDefaultReaderProperties();
            properties.EnableBufferedStream();
            properties.EnablePageChecksumVerification();
            properties.BufferSize = BufferBytes;
            Reader = new ParquetFileReader(_stream, properties, leaveOpen: true);
            Schema = Reader.FileMetaData.Schema;
            Root = ParquetNode.Of(Schema);
        }
        catch (Exception e) when (IsFailure(e))
        {
            Dispose();
            throw Unreadable(e);
        }
    }

    public string Uri => _stream.Stored.File.Uri;

    public long BytesRead => _stream.Stored.BytesRead;

    public ParquetFileReader Reader { get; }

    public SchemaDescriptor Schema { get; }

    public StructNode Root { get; }

    public int RowGroups => Reader.FileMetaData.NumRowGroups;

    public static void LoadLibrary() => ReaderProperties.GetDefaultReaderProperties().Dispose();

    public static bool IsFailure(Exception exception) => exception is ParquetException or InvalidDataException;

    public DryadException Unreadable(Exception cause)
    {
        _stream.Failure?.Throw();
        return new DryadException($"'{Uri}' is not a Parquet file, or is damaged: {cause.Message}", cause);
    }

    public void Dispose()
    {
        Reader?.Dispose();
        _stream.Stored.Dispose();
    }

    /// <summary>
    /// Asks the store for exactly what the library reads, and keeps a failure, which the native code would turn into text.
    /// </summary>
    private sealed class Ranges(InputStream stored) : ReadOnlyStream
    {
        public InputStream Stored => stored;

        public ExceptionDispatchInfo? Failure { get; private set; }

        public override bool CanSeek => true;

        public override long Length => stored.Length;

        public override long Position
        {
            get => stored.Position;
            set => stored.Position = value;
        }

        public override long Seek(long offset, SeekOrigin origin) => stored.Seek(offset, origin);

        public override int Read(Span<byte> buffer)
        {
            try
            {
                stored.End = stored.Position + buffer.Length;
                return stored.Read(buffer);
            }
            catch (DryadException e)
            {
                Failure = ExceptionDispatchInfo.Capture(e);
                throw;
            }
        }
    }
}
