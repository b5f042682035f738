using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Csv;

/// <summary>Parses one column of a batch's rows.</summary>
internal abstract class CsvColumn
{
    public virtual string? Advice => null;

    public static CsvColumn For(Member member, int column, CsvOptions options, TextArena arena)
    {
        var nulls = new NullTexts(member.IsNullable ? options.NullValues : []);
        return member.Type == typeof(string[]) ? new AllCells()
            : member.Type == typeof(string) ? new TextColumn(column, nulls, arena)
            : Generics.New<CsvColumn>(
                member.Type == member.ValueType ? typeof(ValueColumn<>) : typeof(NullableColumn<>),
                [member.ValueType],
                column,
                nulls,
                options,
                arena
            );
    }

    /// <summary>Parses the rows from one on, and returns the first that does not parse, or the number of rows.</summary>
    public abstract int Parse(CsvRows rows, int from);

    private sealed class AllCells : CsvColumn, IBatchColumn<string[]>
    {
        public string[][] Values { get; } = new string[BatchColumn.Rows][];

        public override int Parse(CsvRows rows, int from)
        {
            for (int row = from; row < rows.Count; row++)
            {
                Values[row] = rows.Decode(row);
            }

            return rows.Count;
        }
    }

    private sealed unsafe class TextColumn(int column, NullTexts nulls, TextArena arena) : CsvColumn, IBatchColumn<Utf8Text>
    {
        public Utf8Text[] Values { get; } = new Utf8Text[BatchColumn.Rows];

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public override int Parse(CsvRows rows, int from)
        {
            Span<Utf8Text> values = Values.AsSpan(0, rows.Count);
            for (int row = from; row < values.Length; row++)
            {
                ReadOnlySpan<byte> cell = rows.Raw(row, column);
                values[row] =
                    cell is [(byte)'"', ..] ? Wrap(CsvRows.Unquote(cell, arena))
                    : nulls.Contains(cell) ? default
                    : Wrap(cell);
            }

            return values.Length;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private static Utf8Text Wrap(ReadOnlySpan<byte> native) =>
            new((byte*)Unsafe.AsPointer(ref MemoryMarshal.GetReference(native)), native.Length);
    }

    private sealed class ValueColumn<T>(int column, NullTexts nulls, CsvOptions options, TextArena arena) : CsvColumn, IBatchColumn<T>
    {
        private readonly ValueParser<T> _parser = ValueParser.For<T>(options.ChosenCulture);

        public T[] Values { get; } = new T[BatchColumn.Rows];

        public override string? Advice => _parser.Advice;

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public override int Parse(CsvRows rows, int from)
        {
            Span<T> values = Values.AsSpan(0, rows.Count);
            ValueParser<T> parser = _parser;
            for (int row = from; row < values.Length; row++)
            {
                ReadOnlySpan<byte> cell = rows.Raw(row, column);
                if (!typeof(T).IsValueType && nulls.Contains(cell))
                {
                    values[row] = default!;
                }
                else if (!parser.TryParse(cell is [(byte)'"', ..] ? CsvRows.Unquote(cell, arena) : cell, out values[row]))
                {
                    return row;
                }
            }

            return values.Length;
        }
    }

    private sealed class NullableColumn<T>(int column, NullTexts nulls, CsvOptions options, TextArena arena) : CsvColumn, IBatchColumn<T?>
        where T : struct
    {
        private readonly ValueParser<T> _parser = ValueParser.For<T>(options.ChosenCulture);

        public T?[] Values { get; } = new T?[BatchColumn.Rows];

        public override string? Advice => _parser.Advice;

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public override int Parse(CsvRows rows, int from)
        {
            Span<T?> values = Values.AsSpan(0, rows.Count);
            ValueParser<T> parser = _parser;
            for (int row = from; row < values.Length; row++)
            {
                ReadOnlySpan<byte> cell = rows.Raw(row, column);
                ReadOnlySpan<byte> text = cell is [(byte)'"', ..] ? CsvRows.Unquote(cell, arena) : cell;
                if (!nulls.ContainsTrimmed(cell) && parser.TryParse(text, out T value))
                {
                    values[row] = value;
                }
                else if (nulls.ContainsTrimmed(text))
                {
                    // Some programs quote every cell, and a quoted text that is no value can only mean null.
                    values[row] = null;
                }
                else
                {
                    return row;
                }
            }

            return values.Length;
        }
    }
}
