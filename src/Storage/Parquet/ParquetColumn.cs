using System.Runtime.CompilerServices;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// Fills one member for a window of up to <see cref="BatchColumn.Rows"/> rows. It does so in one step, unless the values are large or
/// one of them does not fit the member.
/// </summary>
internal abstract class ParquetColumn(BatchMemory memory) : IDisposable
{
    /// <summary>The first row of the window that has no value yet.</summary>
    public int Filled { get; protected set; }

    /// <summary>Why that row cannot have one, if that is so.</summary>
    public Exception? Misfit { get; protected set; }

    protected BatchMemory Memory => memory;

    public static ParquetColumn For(Member member, ParquetNode node, BatchMemory memory)
    {
        (Type kind, Type value) =
            node is not LeafNode leaf || !Types.IsScalar(member.Type) ? (typeof(NestedColumn<>), member.Type)
            : member.Type != member.ValueType && !leaf.IsText ? (typeof(NullableColumn<>), member.ValueType)
            : (typeof(PlainColumn<>), member.FieldType);
        object[] arguments = kind == typeof(NullableColumn<>) ? [node, memory] : [member, node, memory];
        return Generics.New<ParquetColumn>(kind, [value], arguments);
    }

    public abstract void Open(RowGroupColumns columns);

    /// <summary>Gives a row its value, with as many of the window's later rows as fit. Row 0 starts a window.</summary>
    public void Reach(int row, int windowRows)
    {
        if (row > 0 && (row < Filled || Misfit is not null))
        {
            return;
        }

        memory.Clear();
        Forget(Filled);
        Filled = row;
        Fill(windowRows);
    }

    public void Dispose() => memory.Dispose();

    /// <summary>Lets go of the objects in rows that have been delivered.</summary>
    protected abstract void Forget(int rows);

    protected abstract void Fill(int windowRows);

    private abstract class Column<T>(BatchMemory memory) : ParquetColumn(memory), IBatchColumn<T>
    {
        public T[] Values { get; } = new T[BatchColumn.Rows];

        protected override void Forget(int rows) => Array.Clear(Values, 0, RuntimeHelpers.IsReferenceOrContainsReferences<T>() ? rows : 0);
    }

    /// <summary>A column whose values are decoded as <typeparamref name="TPacked"/>, without the nulls between them.</summary>
    private abstract class FlatColumn<T, TPacked>(LeafNode leaf, BatchMemory memory) : Column<T>(memory)
    {
        private LeafDecoder<TPacked> _decoder = null!;
        private ColumnReader _reader = null!;
        private int _fetchedRows;

        protected short[] Levels { get; } = new short[BatchColumn.Rows];

        protected abstract TPacked[] Packed { get; }

        public override void Open(RowGroupColumns columns) =>
            (_decoder, _reader) = (columns.Decoder<TPacked>(leaf, Memory), columns.Open(leaf));

        protected override void Fill(int windowRows)
        {
            while (Filled < windowRows && !Memory.IsFull && Misfit is null)
            {
                Span<TPacked> packed = Packed.AsSpan(Filled);
                if (_decoder.Pending == 0)
                {
                    int levels = _decoder.Fetch(_reader, Levels.AsSpan(Filled..windowRows), default, packed);
                    _fetchedRows = levels > 0 || _reader.HasNext ? Filled + levels : throw new InvalidDataException("A column ends early.");
                }

                int values = _decoder.Decode(packed, Memory);
                Misfit = _decoder.Misfit;
                Filled = Spread(Filled, _decoder.Pending == 0 ? _fetchedRows : RowOfValue(values), values);
            }
        }

        /// <summary>Puts the values that are packed from the first row on into their rows, and returns the end of those.</summary>
        protected abstract int Spread(int first, int end, int values);

        private int RowOfValue(int index)
        {
            int row = Filled;
            while (Levels[row] < leaf.Level || index-- > 0)
            {
                row++;
            }

            return row;
        }
    }

    private sealed class PlainColumn<T>(Member member, LeafNode leaf, BatchMemory memory) : FlatColumn<T, T>(leaf, memory)
    {
        private readonly bool _takesNull = default(T) is null || typeof(T) == typeof(Utf8Text) || member.InPlaceOfNull is not null;
        private readonly T _null = member.InPlaceOfNull is T value ? value : default!;

        protected override T[] Packed => Values;

        protected override int Spread(int first, int end, int values)
        {
            if (values < end - first && !_takesNull)
            {
                Misfit = Conversion.NullFor(typeof(T));
                return Array.IndexOf(Levels, (short)0, first);
            }

            for (int row = end - 1, next = first + values; row >= next; row--)
            {
                Values[row] = Levels[row] > 0 ? Values[--next] : _null;
            }

            return end;
        }
    }

    private sealed class NullableColumn<T>(LeafNode leaf, BatchMemory memory) : FlatColumn<T?, T>(leaf, memory)
        where T : struct
    {
        protected override T[] Packed { get; } = new T[BatchColumn.Rows];

        protected override int Spread(int first, int end, int values)
        {
            (T?[] spread, T[] packed, short[] levels, bool noNulls) = (Values, Packed, Levels, values == end - first);
            for (int row = first, next = first; row < end; row++)
            {
                spread[row] = noNulls || levels[row] > 0 ? packed[next++] : null;
            }

            return end;
        }
    }

    private sealed class NestedColumn<T>(Member member, ParquetNode node, BatchMemory memory) : Column<T>(memory)
    {
        private Func<Assembler<T>> _open = null!;
        private Assembler<T>? _assembler;

        public override void Open(RowGroupColumns columns) =>
            (_open, _assembler) = (() => Assembler.ForMember<T>(member, node, columns, Memory), null);

        protected override void Fill(int windowRows)
        {
            try
            {
                for (_assembler ??= _open(); Filled < windowRows && !Memory.IsFull; Filled++)
                {
                    Values[Filled] = _assembler.Read();
                }
            }
            catch (Exception e) when (Conversion.IsMisfit(e))
            {
                Misfit = e;
            }
        }
    }
}
