using System.Buffers;
using System.Reflection;
using System.Runtime.ExceptionServices;
using DryadNet.Vertex;
using ParquetSharp;
using ParquetSharp.Schema;

namespace DryadNet.Storage.Parquet;

/// <summary>A file being written. It holds one row group, encoded and compressed.</summary>
internal sealed class ParquetOutput : IDisposable
{
    /// <summary>How the name of the writer starts, in the footer.</summary>
    public const string Application = "DryadNet";

    public const int MostChangesOfKind = 1_000_000;

    private const int MostGroupRows = 1 << 18;
    private const int LeastBytesOfAllGroups = 8 << 20;
    private const int LeastGroupBytes = 2 << 20;
    private const int MostGroupBytes = 64 << 20;
    private const int LeastPageBytes = 8 << 10;
    private const int MostPageBytes = 1 << 20;

    private readonly Sink _stream;
    private readonly ParquetFileWriter _writer;
    private readonly long _mostGroupBytes;

    // The library reads this when it closes the file.
    private readonly Dictionary<string, string> _metadata = [];
    private readonly List<string> _kindsOfGroups = [];
    private readonly TimeKinds[] _kinds;
    private RowGroupWriter? _group;
    private ColumnWriter[] _columns = [];
    private int _groups;
    private long _groupRows;
    private long _groupBytes;
    private int _changesOfKind;

    public ParquetOutput(
        Stream stream,
        GroupNode schema,
        int columns,
        CompressionKind compression,
        int filesAtOnce,
        VertexContext context,
        IEnumerable<ColumnContent>? contents = null
    )
    {
        // The buffers that hold a row group grow by doubling. A vertex's open files share its memory.
        long allGroupsBytes = Math.Max(context.MemoryBytes / 2, LeastBytesOfAllGroups);
        _mostGroupBytes = Math.Clamp(allGroupsBytes / filesAtOnce, LeastGroupBytes, MostGroupBytes);
        _kinds = [.. Enumerable.Range(0, columns).Select(_ => new TimeKinds())];

        // Every column builds a page and a dictionary at the same time, and a dictionary's hash table is many times its size.
        long pageBytes = Math.Clamp(_mostGroupBytes / 4 / Math.Max(columns, 1), LeastPageBytes, MostPageBytes);
        using var builder = new WriterPropertiesBuilder();
        foreach ((ColumnContent content, string[] names) in (contents ?? []).Zip(LeafPaths(schema, [])))
        {
            using var path = new ColumnPath(names);
            if (content != ColumnContent.Repeating)
            {
                builder.DisableDictionary(path);
            }

            if (content == ColumnContent.Random && compression == CompressionKind.None)
            {
                builder.Compression(path, ParquetSharp.Compression.Uncompressed);
            }
        }

        using WriterProperties properties = builder
            .CreatedBy(
                $"{Application} version {typeof(ParquetOutput).Assembly.GetCustomAttribute<AssemblyFileVersionAttribute>()?.Version}"
            )
            .EnablePageChecksum()
            .EnableWritePageIndex()
            .DataPagesize(pageBytes)
            .DictionaryPagesizeLimit(pageBytes)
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
        _writer = new ParquetFileWriter(_stream, schema, properties, _metadata, leaveOpen: true);
    }

    /// <summary>The checksum of what follows the last row group, once the file is finished.</summary>
    public FooterChecksum? Footer => _stream.Footer;

    /// <summary>Those bytes themselves, which end with the footer.</summary>
    public ReadOnlySpan<byte> End => _stream.End.WrittenSpan;

    /// <summary>A column of the current row group, which this starts if there is none.</summary>
    public ColumnWriter Column(int index)
    {
        if (_group is null)
        {
            _group = _writer.AppendBufferedRowGroup();
            _columns = [.. Enumerable.Range(0, _kinds.Length).Select(_group.Column)];
        }

        return _columns[index];
    }

    public TimeKinds Kinds(int column) => _kinds[column];

    /// <summary>Counts what has been written to all columns, and ends the row group if it is full.</summary>
    public void Wrote(long rows, long bytes)
    {
        (_groupRows, _groupBytes) = (_groupRows + rows, _groupBytes + bytes);
        MakeRoom(1, 1);
    }

    /// <summary>Ends the row group if it has no room for this much more.</summary>
    public void MakeRoom(long rows, long bytes)
    {
        if (_groupRows + rows > MostGroupRows || _groupBytes + bytes > _mostGroupBytes)
        {
            CloseGroup();
        }
    }

    public void Finish()
    {
        CloseGroup();
        if (_kindsOfGroups.Count > 0)
        {
            _metadata[TimeKinds.MetadataKey] = string.Join(' ', _kindsOfGroups);
        }

        _stream.Footer = new FooterChecksum();
        _writer.Close();
        _stream.Failure?.Throw();
    }

    public void Dispose() => _writer.Dispose();

    private static IEnumerable<string[]> LeafPaths(GroupNode group, string[] path) =>
        group.Fields.SelectMany(field =>
            field is GroupNode inner
                ? LeafPaths(inner, [.. path, field.Name])
                :
                [
                    [.. path, field.Name],
                ]
        );

    private void CloseGroup()
    {
        if (_group is null)
        {
            return;
        }

        _group.Close();
        _stream.Failure?.Throw();
        foreach ((int column, TimeKinds kinds) in _kinds.Index())
        {
            if ((_changesOfKind += kinds.Changes) > MostChangesOfKind)
            {
                throw new DryadException(
                    $"The DateTimes for a Parquet file change between UTC, local and unspecified over {MostChangesOfKind} times, most "
                        + $"recently in '{_writer.ColumnDescriptor(column).Name}'. Give a member's values one kind, with DateTime.SpecifyKind."
                );
            }

            _kindsOfGroups.AddRange(kinds.AreAllUnspecified ? [] : [FormattableString.Invariant($"{_groups}.{column}={kinds}")]);
            kinds.Clear();
        }

        (_group, _groups, _groupRows, _groupBytes) = (null, _groups + 1, 0, 0);
    }

    /// <summary>Keeps the stream's first failure, since the native code would turn it into text.</summary>
    private sealed class Sink(Stream stream) : WriteOnlyStream
    {
        private long _position;

        public ExceptionDispatchInfo? Failure { get; private set; }

        public FooterChecksum? Footer { get; set; }

        public ArrayBufferWriter<byte> End { get; } = new();

        public override long Length => _position;

        public override void Write(ReadOnlySpan<byte> buffer)
        {
            _position += buffer.Length;
            Footer?.Append(buffer);
            End.Write(Footer is null ? [] : buffer);
            try
            {
                stream.Write(Failure is null ? buffer : []);
            }
            catch (Exception e)
            {
                Failure ??= ExceptionDispatchInfo.Capture(e);
            }
        }
    }
}
