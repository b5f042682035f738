using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>Chooses the rows of one column chunk that a <see cref="ChunkCopier"/> copies, batch after batch.</summary>
/// <param name="listed">Rows of the chunk, ascending, and then long.MaxValue.</param>
/// <param name="keepsListed">Whether those are the rows to keep, rather than the rows to drop.</param>
/// <param name="kinds">The kinds of the chunk's times, if they have any.</param>
/// <param name="keptKinds">Gets the kinds of the values that are kept.</param>
internal sealed class RowFilter(long[] listed, bool keepsListed, TimeKinds? kinds, TimeKinds keptKinds)
{
    private readonly DateTime[] _times = kinds is null ? [] : new DateTime[Selection.MostRows];
    private long _row = -1;
    private int _next;

    /// <summary>Whether a value that was kept is NaN.</summary>
    public bool HasNaN { get; private set; }

    /// <summary>Moves the levels of the rows that are kept to the front, and copies their values. Returns how many there are of each.</summary>
    public (int Levels, int Values) Apply(
        LeafNode leaf,
        Span<short> definitions,
        Span<short> repetitions,
        ReadOnlySpan<byte> values,
        Span<byte> kept,
        int width
    )
    {
        int present = values.Length / width;
        kinds?.Restore(_times.AsSpan(0, present));
        (int keptLevels, int keptValues, int value) = (0, 0, 0);
        for (int level = 0, run; level < definitions.Length; level += run)
        {
            _row += repetitions[level] == 0 ? 1 : 0;
            _next += _row > listed[_next] ? 1 : 0;
            bool isListed = _row == listed[_next];
            run = Run(repetitions[level..], isListed ? _row + 1 : listed[_next], leaf.Repeats > 0);
            int count = present == definitions.Length ? run : definitions.Slice(level, run).Count(leaf.Level);
            if (isListed == keepsListed)
            {
                definitions.Slice(level, run).CopyTo(definitions[keptLevels..]);
                repetitions.Slice(level, run).CopyTo(repetitions[keptLevels..]);
                values.Slice(value * width, count * width).CopyTo(kept[(keptValues * width)..]);
                for (int i = value; kinds is not null && i < value + count; i++)
                {
                    keptKinds.Add(_times[i].Kind, 1);
                }

                (keptLevels, keptValues) = (keptLevels + run, keptValues + count);
            }

            value += count;
        }

        keptKinds.Add(DateTimeKind.Unspecified, kinds is null ? keptValues : 0);
        HasNaN |= leaf.Type.Stored switch
        {
            StoredType.Double => AnyNaN<double>(kept, keptValues),
            StoredType.Float => AnyNaN<float>(kept, keptValues),
            _ => false,
        };
        return (keptLevels, keptValues);
    }

    private static bool AnyNaN<T>(ReadOnlySpan<byte> bytes, int count)
        where T : unmanaged, System.Numerics.INumberBase<T>
    {
        bool found = false;
        foreach (T value in System.Runtime.InteropServices.MemoryMarshal.Cast<byte, T>(bytes)[..count])
        {
            found |= T.IsNaN(value);
        }

        return found;
    }

    /// <summary>Moves on through the levels of the rows before <paramref name="end"/>, and returns their number.</summary>
    private int Run(ReadOnlySpan<short> repetitions, long end, bool isRepeated)
    {
        int run = isRepeated ? 1 : (int)Math.Min(repetitions.Length, end - _row);
        for (_row += run - 1; run < repetitions.Length && (repetitions[run] > 0 || _row + 1 < end); run++)
        {
            _row += repetitions[run] == 0 ? 1 : 0;
        }

        return run;
    }
}
