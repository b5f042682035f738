using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Csv;

/// <summary>Parses one column of a batch's rows, or only checks it if the query does not use it.</summary>
internal abstract unsafe class CsvColumn
{
    public static CsvColumn For(Member member, int column, CsvNulls nulls, CsvOptions options, TextArena arena, InputFile file) =>
        member.Type == typeof(string[]) ? new AllCells()
        : member.Type == typeof(string) ? new TextColumn(column, nulls, arena)
        : member.Type == member.ValueType
            ? Generics.New<CsvColumn>(typeof(ValueColumn<>), [member.Type], new Cells(column, nulls, options, arena, file), member)
        : Generics.New<CsvColumn>(typeof(NullableColumn<>), [member.ValueType], new Cells(column, nulls, options, arena, file));

    /// <summary>Parses the rows from one on, and returns the first that does not parse, or the number of rows.</summary>
    public int Parse(CsvRows rows, int from) => Parse(rows, from, rows.Count);

    /// <summary>Returns what parsing would, and need not keep the values.</summary>
    public virtual int Check(CsvRows rows, int from) => rows.Count;

    protected abstract int Parse(CsvRows rows, int from, int end);

    private sealed record Cells(int Column, CsvNulls Nulls, CsvOptions Options, TextArena Arena, InputFile File);

    private sealed class AllCells : CsvColumn, IBatchColumn<string[]>
    {
        public string[][] Values { get; } = new string[BatchColumn.Rows][];

        protected override int Parse(CsvRows rows, int from, int end)
        {
            for (int row = from; row < end; row++)
            {
                Values[row] = rows.Decode(row);
            }

            return end;
        }
    }

    private sealed class TextColumn(int column, CsvNulls nulls, TextArena arena) : CsvColumn, IBatchColumn<Utf8Text>
    {
        public Utf8Text[] Values { get; } = new Utf8Text[BatchColumn.Rows];

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        protected override int Parse(CsvRows rows, int from, int end)
        {
            Span<Utf8Text> values = Values.AsSpan(0, end);
            for (int row = from; row < values.Length; row++)
            {
                ReadOnlySpan<byte> cell = rows.Raw(row, column);
                values[row] =
                    cell is [(byte)'"', ..] ? Wrap(rows.Unquote(cell, arena))
                    : nulls.IsNull(cell, rows, row) ? default
                    : Wrap(cell);
            }

            return end;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private static Utf8Text Wrap(ReadOnlySpan<byte> native) =>
            new((byte*)Unsafe.AsPointer(ref MemoryMarshal.GetReference(native)), native.Length);
    }

    private abstract class ParsedColumn<T>(Cells cells) : CsvColumn
    {
        protected ValueParser<T> Parser { get; } =
            ValueParser.For<T>(cells.Options.ChosenCulture, prefersBase64: cells.File.IsUncheckedPart);

        protected Cells Source { get; } = cells;

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public override int Check(CsvRows rows, int from)
        {
            if (Parser.Plain is not { } plain)
            {
                return Parse(rows, from);
            }

            int column = Source.Column,
                end = rows.Count;
            for (int row = from; row < end; row++)
            {
                ReadOnlySpan<byte> cell = rows.Raw(row, column);
                if (
                    !plain.Contain((byte*)Unsafe.AsPointer(ref MemoryMarshal.GetReference(cell)), cell.Length)
                    && Parse(rows, row, row + 1) == row
                )
                {
                    return row;
                }
            }

            return end;
        }
    }

    private sealed class ValueColumn<T>(Cells cells, Member member) : ParsedColumn<T>(cells), IBatchColumn<T>
    {
        private readonly bool _takesNull = member.IsOptional;
        private readonly T _null = member.IsNullable || member.Default is null ? default! : (T)member.Default;

        public T[] Values { get; } = new T[BatchColumn.Rows];

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        protected override int Parse(CsvRows rows, int from, int end)
        {
            Span<T> values = Values.AsSpan(0, end);
            (ValueParser<T> parser, int column) = (Parser, Source.Column);
            for (int row = from; row < values.Length; row++)
            {
                ReadOnlySpan<byte> cell = rows.Raw(row, column);
                ReadOnlySpan<byte> text = cell is [(byte)'"', ..] ? rows.Unquote(cell, Source.Arena) : cell;
                if (_takesNull && Source.Nulls.IsNull(cell.Trim((byte)' '), rows, row))
                {
                    values[row] = _null;
                }
                else if (!parser.TryParse(text, out values[row]))
                {
                    if (!Source.Nulls.IsNullIfNoValue(text))
                    {
                        return row;
                    }

                    values[row] = _null;
                }
            }

            return end;
        }
    }

    private sealed class NullableColumn<T>(Cells cells) : ParsedColumn<T>(cells), IBatchColumn<T?>
        where T : struct
    {
        public T?[] Values { get; } = new T?[BatchColumn.Rows];

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        protected override int Parse(CsvRows rows, int from, int end)
        {
            Span<T?> values = Values.AsSpan(0, end);
            (ValueParser<T> parser, int column, CsvNulls nulls) = (Parser, Source.Column, Source.Nulls);
            for (int row = from; row < values.Length; row++)
            {
                ReadOnlySpan<byte> cell = rows.Raw(row, column);
                ReadOnlySpan<byte> text = cell is [(byte)'"', ..] ? rows.Unquote(cell, Source.Arena) : cell;
                if (nulls.IsNull(cell is [(byte)' ', ..] or [.., (byte)' '] ? cell.Trim((byte)' ') : cell, rows, row))
                {
                    values[row] = null;
                }
                else if (parser.TryParse(text, out T value))
                {
                    values[row] = value;
                }
                else if (nulls.IsNullIfNoValue(text))
                {
                    values[row] = null;
                }
                else
                {
                    return row;
                }
            }

            return end;
        }
    }
}
