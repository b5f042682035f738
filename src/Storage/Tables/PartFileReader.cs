using System.IO.Hashing;
using System.Runtime.InteropServices;
using System.Text;
using DryadNet.Vertex;
using K4os.Compression.LZ4;

namespace DryadNet.Storage;

/// <summary>
/// Reads the blocks of a table's part that start in a piece, and of each only the columns asked for. It checks all that it reads.
/// </summary>
internal sealed unsafe class PartFileReader : IDisposable
{
    private const int HashBytes = sizeof(ulong);

    private readonly FilePiece _piece;
    private readonly InputStream _stream;
    private readonly List<NativeBlock> _held = [];
    private ColumnEntry[] _entries = [];
    private long _columnsOffset;
    private long _nextBlock;

    public PartFileReader(FilePiece piece)
    {
        _piece = piece;
        _stream = piece.File.OpenRaw();
        try
        {
            Span<byte> magic = stackalloc byte[PartFileWriter.Magic.Length];
            Require(magic[.._stream.Read(magic)].SequenceEqual(PartFileWriter.Magic));
            ReadOnlySpan<int> header = MemoryMarshal.Cast<byte, int>(ReadChecked(magic.Length, 2 * sizeof(int)));
            if (header[0] > PartFileWriter.FormatVersion)
            {
                throw new DryadException(
                    $"'{piece.File.Uri}' has format version {header[0]}, which this DryadNet cannot read. Upgrade DryadNet."
                );
            }

            SchemaJson = Encoding.UTF8.GetString(ReadChecked(_stream.Position, header[1]));
            _nextBlock = _stream.Position;
            _nextBlock = piece.Start == 0 ? _nextBlock : ReadIndex().FirstOrDefault(offset => offset >= piece.Start, piece.End);
        }
        catch
        {
            _stream.Dispose();
            throw;
        }
    }

    public string SchemaJson { get; }

    public long BytesRead => _stream.BytesRead;

    public double Progress => Math.Clamp((double)(_nextBlock - _piece.Start) / Math.Max(_piece.End - _piece.Start, 1), 0, 1);

    /// <summary>The offsets of the blocks.</summary>
    public long[] ReadIndex()
    {
        long countOffset = _stream.Length - sizeof(int) - HashBytes;
        long indexBytes = (long)MemoryMarshal.Read<int>(ReadChecked(countOffset, sizeof(int))) * sizeof(long);
        return MemoryMarshal.Cast<byte, long>(ReadChecked(countOffset - HashBytes - indexBytes, indexBytes)).ToArray();
    }

    /// <summary>Moves to the next block and returns its rows, or zero at the end. The columns of the block before are freed.</summary>
    public int NextBlock(int columns)
    {
        FreeColumns();
        if (_nextBlock >= _piece.End)
        {
            return 0;
        }

        ReadOnlySpan<byte> header = ReadChecked(_nextBlock, ColumnEntry.HeaderBytes(columns));
        int rows = MemoryMarshal.Read<int>(header);
        _entries = MemoryMarshal.Cast<byte, ColumnEntry>(header[sizeof(int)..]).ToArray();
        _columnsOffset = _stream.Position;
        _nextBlock = rows == 0 ? _piece.End : _columnsOffset + _entries.Sum(entry => (long)entry.StoredBytes);
        return rows;
    }

    public ColumnCursor Column(int index)
    {
        ColumnEntry entry = _entries[index];
        _stream.Position = _columnsOffset + _entries.Take(index).Sum(before => (long)before.StoredBytes);
        var stored = new Span<byte>(Rent(entry.StoredBytes), entry.StoredBytes);
        Require(_stream.Read(stored) == stored.Length && XxHash3.HashToUInt64(stored) == entry.Hash);
        Require(!entry.IsCompressed || LZ4Codec.Decode(stored, new Span<byte>(Rent(entry.RawBytes), entry.RawBytes)) == entry.RawBytes);
        return new ColumnCursor(_held[^1].Start, entry.RawBytes);
    }

    public DryadException Damaged(Exception? cause = null) =>
        new(
            $"The table part '{_piece.File.Uri}' is damaged near byte {_stream.Position}. Restore it from a copy, or write the table again.",
            cause
        );

    public void Dispose()
    {
        FreeColumns();
        _stream.Dispose();
    }

    private byte* Rent(int bytes)
    {
        Require(bytes is >= 0 and <= ColumnBuffer.MaxBytes);
        _held.Add(NativeBlock.Rent(bytes));
        return _held[^1].Start;
    }

    private void FreeColumns()
    {
        _held.ForEach(block => block.Free());
        _held.Clear();
    }

    private ReadOnlySpan<byte> ReadChecked(long offset, long length)
    {
        Require(offset >= 0 && length is >= 0 and <= ColumnBuffer.MaxBytes && offset + length + HashBytes <= _stream.Length);
        byte[] bytes = new byte[length + HashBytes];
        _stream.Position = offset;
        _stream.ReadExactly(bytes);
        Require(XxHash3.HashToUInt64(bytes.AsSpan(..^HashBytes), offset) == MemoryMarshal.Read<ulong>(bytes.AsSpan(^HashBytes)));
        return bytes.AsSpan(..^HashBytes);
    }

    private void Require(bool isSound)
    {
        if (!isSound)
        {
            throw Damaged();
        }
    }
}
