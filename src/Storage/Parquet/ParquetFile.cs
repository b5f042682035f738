using System.Runtime.ExceptionServices;
using System.Text.RegularExpressions;
using Apache.Arrow.Types;
using DryadNet.Vertex;
using ParquetSharp;
using ParquetSharp.Arrow;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// An open file and its schema. Columns are read through buffers, so a large row group needs no more memory than a small one.
/// </summary>
internal sealed partial class ParquetFile : IDisposable
{
    private const int AllBuffersBytes = 16 << 20;
    private const int LeastBufferBytes = 16 << 10;
    private const int MostBufferBytes = 1 << 20;

    private readonly Ranges _stream;
    private Dictionary<string, string>? _kinds;
    private FileReader? _asArrow;

    /// <param name="file">The file.</param>
    /// <param name="columnsAtOnce">About how many columns will be open together, each with a buffer.</param>
    /// <param name="view">How a table sees it.</param>
    public ParquetFile(InputFile file, int columnsAtOnce = 1, ParquetView? view = null)
    {
        View = view;
        _stream = new Ranges(file.OpenRaw());
        try
        {
            _stream.CheckedEnd = FooterChecksum.ReadEnd(_stream.Stored);
            using var properties = ReaderProperties.GetDefaultReaderProperties();
            properties.EnableBufferedStream();
            properties.EnablePageChecksumVerification();
            properties.BufferSize = Math.Clamp(AllBuffersBytes / Math.Max(columnsAtOnce, 1), LeastBufferBytes, MostBufferBytes);
            Reader = new ParquetFileReader(_stream, properties, leaveOpen: true);
            _stream.CheckedEnd = [];
            Schema = Reader.FileMetaData.Schema;
            Root = ParquetNode.Of(Schema);
            Root = view?.Arrange(Root) ?? Root;
        }
        catch (Exception e) when (IsFailure(e))
        {
            using (this)
            {
                throw Unreadable(e);
            }
        }
        catch
        {
            Dispose();
            throw;
        }
    }

    public string Uri => _stream.Stored.File.Uri;

    public long BytesRead => _stream.Stored.BytesRead;

    public ParquetFileReader Reader { get; }

    public SchemaDescriptor Schema { get; }

    public StructNode Root { get; }

    public ParquetView? View { get; }

    /// <summary>A file without rows often has no columns either, or not the ones that it should have.</summary>
    public bool IsEmpty => Reader.FileMetaData.NumRows == 0 && Enumerable.Range(0, RowGroups).All(HasNoRows);

    public int RowGroups => Reader.FileMetaData.NumRowGroups;

    public static void LoadLibrary() => ReaderProperties.GetDefaultReaderProperties().Dispose();

    public static bool IsFailure(Exception exception) => exception is ParquetException or InvalidDataException;

    /// <summary>A logical type that the library does not know counts as none.</summary>
    public static LogicalType LogicalTypeOf(ColumnDescriptor column)
    {
        try
        {
            return column.LogicalType;
        }
        catch (ArgumentOutOfRangeException)
        {
            return LogicalType.None();
        }
    }

    /// <summary>Null if all are unspecified. Other tools carry metadata over to files with other rows, so only our own files count.</summary>
    public TimeKinds? KindsOf(int group, int column)
    {
        _kinds ??=
            Reader.FileMetaData.CreatedBy.StartsWith(ParquetOutput.Application, StringComparison.Ordinal)
            && Reader.FileMetaData.KeyValueMetadata.TryGetValue(TimeKinds.MetadataKey, out string? entries)
                ? entries
                    .Split(' ')
                    .Select(entry => entry.Split('='))
                    .DistinctBy(pair => pair[0])
                    .ToDictionary(pair => pair[0], pair => pair[^1])
                : [];
        return _kinds.TryGetValue(FormattableString.Invariant($"{group}.{column}"), out string? runs) ? TimeKinds.Parse(runs) : null;
    }

    /// <summary>Parquet has no durations. Arrow writes them as plain integers, and their unit in a schema of its own.</summary>
    public Apache.Arrow.Types.TimeUnit? DurationUnitOf(int column)
    {
        _asArrow ??= new FileReader(_stream, leaveOpen: true);
        return (_asArrow.SchemaManifest.GetColumnField(column).Field.DataType as DurationType)?.Unit;
    }

    public DryadException Unreadable(Exception cause)
    {
        _stream.Failure?.Throw();
        string detail = NativeMessage().Match(cause.Message) is { Success: true } native ? native.Groups[1].Value : cause.Message;
        byte[] start = BytesAt(0);
        string problem =
            start.AsSpan().SequenceEqual("PARE"u8) || detail.Contains("crypt", StringComparison.OrdinalIgnoreCase)
                ? "is encrypted, and DryadNet reads no encrypted Parquet. Decrypt it with the tool that wrote it."
            : start.Length == 0 ? "is not a Parquet file: it is empty. Delete it, or leave it out with a glob."
            : !start.AsSpan().SequenceEqual("PAR1"u8)
                ? "is not a Parquet file: it does not start with PAR1. If it is text, use ReadCsv, ReadJsonLines or ReadLines. "
                    + "If it lies among Parquet files, leave it out with a glob such as **/*.parquet."
            : _stream.Length <= 2 * start.Length || !BytesAt(_stream.Length - start.Length).SequenceEqual(start)
                ? "is damaged: it has no footer, so it was cut short or is still being written. Restore it from a copy."
            : $"is damaged: {detail.TrimEnd('.', '\n', ' ')}. Restore it from a copy.";
        return new DryadException($"'{Uri}' {problem}", cause as InvalidDataException);
    }

    public void Dispose()
    {
        _asArrow?.Dispose();
        Reader?.Dispose();
        _stream.Stored.Dispose();
    }

    /// <summary>The library puts the mangled name of a C++ class before the message.</summary>
    [GeneratedRegex(@"\(message: '(.*)'\)\s*$", RegexOptions.Singleline)]
    private static partial Regex NativeMessage();

    private bool HasNoRows(int index)
    {
        using RowGroupReader group = Reader.RowGroup(index);
        return group.MetaData.NumRows == 0;
    }

    private byte[] BytesAt(long offset)
    {
        byte[] magic = new byte[Math.Min("PAR1"u8.Length, _stream.Length)];
        _stream.Position = offset;
        _stream.ReadExactly(magic);
        return magic;
    }

    /// <summary>
    /// Asks the store for exactly what the library reads, and keeps a failure, which the native code would turn into text.
    /// </summary>
    private sealed class Ranges(InputStream stored) : ReadOnlyStream
    {
        public InputStream Stored => stored;

        public ExceptionDispatchInfo? Failure { get; private set; }

        /// <summary>The last bytes of the file, if they have been fetched already.</summary>
        public byte[] CheckedEnd { get; set; } = [];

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
            if (Length - Position is > 0 and long left && left <= CheckedEnd.Length && left >= buffer.Length)
            {
                CheckedEnd.AsSpan(CheckedEnd.Length - (int)left, buffer.Length).CopyTo(buffer);
                Position += buffer.Length;
                return buffer.Length;
            }

            try
            {
                stored.End = stored.Position + buffer.Length;
                return stored.Read(buffer);
            }
            catch (Exception e)
            {
                Failure = ExceptionDispatchInfo.Capture(e);
                throw;
            }
        }
    }
}
