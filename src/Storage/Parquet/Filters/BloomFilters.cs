using System.IO.Hashing;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Text;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// The split block Bloom filters of one row group. The hash of a plainly encoded value picks a block of eight words and one bit in each
/// word, so only that block is read.
/// </summary>
internal sealed unsafe class BloomFilters(ParquetFile file, RowGroupFooter group) : IDisposable
{
    private const int BlockBytes = 32;
    private const int HeaderBytes = 128;

    private FileWindow? _window;
    private ColumnChunk? _chunk;
    private long _bitsOffset;
    private long _blocks;

    private static ReadOnlySpan<uint> Salts =>
        [0x47B6137B, 0x44974D91, 0x8824AD5B, 0xA2B7289D, 0x705495C7, 0x2DF1424B, 0x9EFC4947, 0x5C6BFB31];

    public bool MayHold(ColumnFilter column, FieldComparison comparison) =>
        comparison.Operator != ExpressionType.Equal
        || group.Column(column.Leaf.Column) is not { BloomFilterOffset: > 0, IsEncrypted: false } chunk
        || !column.CanJudge(comparison)
        || Encode(comparison.Value!, column.Leaf.Type) is not { } value
        || MayContain(chunk, XxHash64.HashToUInt64(value));

    public void Dispose() => _window?.Dispose();

    /// <summary>The one stored value that fills a member with this value, or null if there may be several.</summary>
    private static byte[]? Encode(object value, ColumnType type) =>
        (type.Stored, type.Annotation, value) switch
        {
            (StoredType.ByteArray, not Annotation.Decimal, string text) => Encoding.UTF8.GetBytes(text),
            (_, Annotation.Uuid, Guid id) => id.ToByteArray(bigEndian: true),
            (StoredType.Double, _, double number and not 0) => BitConverter.GetBytes(number),
            (StoredType.Float, _, float number and not 0) => BitConverter.GetBytes(number),
            (StoredType.Int32, _, _) when AsInteger(value, type) is long number => BitConverter.GetBytes((int)number),
            (StoredType.Int64, _, _) when AsInteger(value, type) is long number => BitConverter.GetBytes(number),
            _ => null,
        };

    /// <summary>A value that the column cannot hold may come out as any number, since no row equals it.</summary>
    private static long? AsInteger(object value, ColumnType type) =>
        (type.Annotation, value) switch
        {
            (Annotation.None or Annotation.Int, ulong number) => (long)number,
            (Annotation.None or Annotation.Int, sbyte or byte or short or ushort or int or uint or long) => ((IConvertible)value).ToInt64(
                null
            ),
            (Annotation.Date, DateOnly date) when type.Stored == StoredType.Int32 => date.DayNumber - Times.UnixEpochDay,
            (Annotation.Timestamp, DateTime time) when type is { Stored: StoredType.Int64, Unit: not TimeResolution.Nanos } => (
                time - DateTime.UnixEpoch
            ).Ticks / Times.TicksIn(type.Unit),
            (Annotation.Decimal, decimal number) when type.Scale <= 9 && Math.Abs(number) < long.MaxValue => long.CreateSaturating(
                number * (ulong)Decimals.PowersOfTen[type.Scale]
            ),
            _ => null,
        };

    private bool MayContain(ColumnChunk chunk, ulong hash)
    {
        if (_window is null || _chunk != chunk)
        {
            long bytes = Math.Min(
                chunk.BloomFilterBytes > 0 ? chunk.BloomFilterBytes : long.MaxValue,
                file.Footer.Offset - chunk.BloomFilterOffset
            );
            _window?.Dispose();
            _window = new FileWindow(file, chunk.BloomFilterOffset + bytes);
            ReadHeader(_window.Fetch(chunk.BloomFilterOffset, (int)Math.Clamp(bytes, 0, HeaderBytes)), chunk);
        }

        if (_blocks == 0)
        {
            return true;
        }

        byte* block = _window.Fetch(_bitsOffset + ((long)(((hash >> 32) * (ulong)_blocks) >> 32) * BlockBytes), BlockBytes).Next;
        for (int word = 0; word < Salts.Length; word++)
        {
            if ((Unsafe.ReadUnaligned<uint>(block + (word * sizeof(uint))) >> (int)(((uint)hash * Salts[word]) >> 27) & 1) == 0)
            {
                return false;
            }
        }

        return true;
    }

    /// <summary>It leaves no blocks if the filter's algorithm, hash or compression is not the first that the format defined.</summary>
    private void ReadHeader(ByteCursor header, ColumnChunk chunk)
    {
        var thrift = new ThriftReader(header.Next, header.Left);
        (int bytes, int known) = (0, 0);
        for (int id = 0; thrift.NextField(ref id);)
        {
            if (id == 1)
            {
                bytes = thrift.Int32();
            }
            else if (id <= 4)
            {
                for (int choice = thrift.Struct(); thrift.NextField(ref choice); thrift.Skip())
                {
                    known += choice == 1 ? 1 : 0;
                }
            }
            else
            {
                thrift.Skip();
            }
        }

        (_chunk, _bitsOffset) = (chunk, chunk.BloomFilterOffset + thrift.Position);
        _blocks = known == 3 && bytes > 0 && bytes % BlockBytes == 0 ? bytes / BlockBytes : 0;
    }
}
