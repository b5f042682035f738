using System.Buffers;
using System.Buffers.Binary;
using System.IO.Hashing;
using System.Runtime.InteropServices;
using System.Text;
using K4os.Compression.LZ4;

namespace DryadNet.Storage;

/// <summary>Writes the frames of a table's part: its schema, blocks of columns, and an index. docs/tables.md gives the format.</summary>
internal sealed class PartFileWriter
{
    private readonly Stream _stream;
    private readonly List<long> _blockOffsets = [];
    private long _offset;

    public PartFileWriter(Stream stream, string schemaJson)
    {
        _stream = stream;
        byte[] schema = Encoding.UTF8.GetBytes(schemaJson);
        Write(Magic);
        WriteChecked(MemoryMarshal.AsBytes([FormatVersion, schema.Length]));
        WriteChecked(schema);
    }

    public static int FormatVersion => 2;

    public static ReadOnlySpan<byte> Magic => "DRYADTBL"u8;

    public void WriteBlock(int rows, ColumnBuffer[] columns)
    {
        var entries = new ColumnEntry[columns.Length];
        byte[][] stored = new byte[columns.Length][];
        for (int i = 0; i < columns.Length; i++)
        {
            // Decompressing is worth its time only if it saves an eighth.
            ReadOnlySpan<byte> raw = columns[i].Written;
            stored[i] = ArrayPool<byte>.Shared.Rent(raw.Length);
            int length = raw.Length < 64 ? -1 : LZ4Codec.Encode(raw, stored[i].AsSpan(0, raw.Length - (raw.Length / 8)));
            ReadOnlySpan<byte> kept = length > 0 ? stored[i].AsSpan(0, length) : raw;
            entries[i] = new ColumnEntry(kept.Length, raw.Length, XxHash3.HashToUInt64(kept));
        }

        _blockOffsets.Add(_offset);
        WriteChecked([.. MemoryMarshal.AsBytes([rows]), .. MemoryMarshal.AsBytes(entries.AsSpan())]);
        for (int i = 0; i < columns.Length; i++)
        {
            Write(entries[i].IsCompressed ? stored[i].AsSpan(0, entries[i].StoredBytes) : columns[i].Written);
            ArrayPool<byte>.Shared.Return(stored[i]);
        }
    }

    public void Finish(int columns)
    {
        WriteChecked(new byte[ColumnEntry.HeaderBytes(columns)]);
        WriteChecked(MemoryMarshal.AsBytes(CollectionsMarshal.AsSpan(_blockOffsets)));
        WriteChecked(MemoryMarshal.AsBytes([_blockOffsets.Count]));
    }

    /// <summary>The hash is seeded with the offset, so that a frame is valid only in its place.</summary>
    private void WriteChecked(ReadOnlySpan<byte> bytes)
    {
        Span<byte> hash = stackalloc byte[sizeof(ulong)];
        BinaryPrimitives.WriteUInt64LittleEndian(hash, XxHash3.HashToUInt64(bytes, _offset));
        Write(bytes);
        Write(hash);
    }

    private void Write(ReadOnlySpan<byte> bytes)
    {
        _stream.Write(bytes);
        _offset += bytes.Length;
    }
}

/// <summary>What the header of a block says of a column.</summary>
[StructLayout(LayoutKind.Sequential)]
internal readonly record struct ColumnEntry(int StoredBytes, int RawBytes, ulong Hash)
{
    public bool IsCompressed => StoredBytes != RawBytes;

    /// <summary>The length of a block's header: its rows, and an entry for each column.</summary>
    public static int HeaderBytes(int columns) => sizeof(int) + (16 * columns);
}
