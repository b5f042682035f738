using System.Buffers.Text;
using DryadNet.Vertex;
using ParquetSharp;

namespace DryadNet.Storage.Parquet;

/// <summary>Copies the levels and stored values of column chunks to the library's writer.</summary>
internal sealed unsafe class ChunkCopier : IDisposable
{
    private const int Rows = Selection.MostRows;
    private const int BatchBytes = 8 << 20;
    private const int UuidBytes = 16;

    private readonly int[] _levels = new int[Rows];
    private readonly short[] _definitions = new short[Rows];
    private readonly short[] _repetitions = new short[Rows];
    private readonly ByteArray[] _arrays = new ByteArray[Rows];
    private readonly FixedLenByteArray[] _fixedArrays = new FixedLenByteArray[Rows];
    private readonly DataPage _page = new();
    private readonly PageBuffer _uuids = new();
    private readonly PageBuffer _kept = new();

    /// <summary>Returns how many values were not null. Text that goes into a column of UUIDs is parsed, and may throw <see cref="FormatException"/>.</summary>
    public int Copy(PageReader pages, ColumnWriter writer, RowFilter? filter = null)
    {
        (int copied, LeafNode leaf) = (0, pages.Leaf);
        while (pages.Next())
        {
            _page.Load(pages);
            for (int left = pages.Header.Values, count; left > 0; left -= count)
            {
                count = Math.Min(left, ValueDecoder.CountWithin(BatchBytes, _page.Values.Longest));
                ReadLevels(_page.Repetitions, _repetitions.AsSpan(0, count), leaf.Repeats);
                ReadLevels(_page.Definitions, _definitions.AsSpan(0, count), leaf.Level);
                int values = _definitions.AsSpan(0, count).Count(leaf.Level);
                byte* stored = _page.Values.Read(values);
                int levels = count;
                if (filter is not null)
                {
                    int width = ValueDecoder.WidthOf(leaf.Type);
                    byte* kept = _kept.Reserve((values + 1L) * width);
                    (levels, values) = filter.Apply(
                        leaf,
                        _definitions.AsSpan(0, count),
                        _repetitions.AsSpan(0, count),
                        new(stored, values * width),
                        new(kept, values * width),
                        width
                    );
                    stored = kept;
                }

                if (levels > 0)
                {
                    Write(writer, leaf, levels, stored, values);
                }

                copied += values;
            }
        }

        return copied;
    }

    public void Dispose()
    {
        _page.Dispose();
        _uuids.Dispose();
        _kept.Dispose();
    }

    private void ReadLevels(LevelDecoder? decoder, Span<short> levels, int highest)
    {
        LevelDecoder.Read(decoder, _levels.AsSpan(0, levels.Length), highest);
        for (int i = 0; i < levels.Length; i++)
        {
            levels[i] = (short)_levels[i];
        }
    }

    private void Write(ColumnWriter writer, LeafNode leaf, int levels, byte* stored, int values)
    {
        switch (writer)
        {
            case ColumnWriter<ByteArray> arrays:
                for (int i = 0; i < values; i++)
                {
                    _arrays[i] = new ByteArray((nint)((StoredBytes*)stored)[i].Start, ((StoredBytes*)stored)[i].Length);
                }

                arrays.WriteBatch(levels, _definitions, _repetitions, _arrays);
                break;
            case ColumnWriter<FixedLenByteArray> arrays:
                byte* first = leaf.IsText ? ParseUuids((StoredBytes*)stored, values, leaf) : stored;
                for (long i = 0, width = leaf.IsText ? UuidBytes : leaf.Type.Length; i < values; i++)
                {
                    _fixedArrays[i] = new FixedLenByteArray((nint)(first + (i * width)));
                }

                arrays.WriteBatch(levels, _definitions, _repetitions, _fixedArrays);
                break;
            default:
                Generics.Call<object>(
                    typeof(ChunkCopier),
                    nameof(WriteSame),
                    [writer.ElementType],
                    this,
                    writer,
                    levels,
                    (nint)stored,
                    values
                );
                break;
        }
    }

    private static void WriteSame<T>(ChunkCopier copier, ColumnWriter<T> writer, int levels, nint stored, int values)
        where T : unmanaged =>
        writer.WriteBatch(levels, copier._definitions, copier._repetitions, new ReadOnlySpan<T>((void*)stored, Math.Max(values, 1)));

    private byte* ParseUuids(StoredBytes* texts, int count, LeafNode leaf)
    {
        byte* uuids = _uuids.Reserve(Rows * UuidBytes);
        for (int i = 0; i < count; i++)
        {
            if (!Utf8Parser.TryParse(texts[i].Span, out Guid id, out int length) || length < texts[i].Length)
            {
                throw new FormatException($"its column '{leaf.Name}' holds UUIDs. Make the member a Guid.");
            }

            id.TryWriteBytes(new Span<byte>(uuids + (i * UuidBytes), UuidBytes), bigEndian: true, out _);
        }

        return uuids;
    }
}
