using System.Runtime.CompilerServices;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// A column with one value or null in each row, which is decoded late: only when it is asked for, and only for the selected rows. Whatever
/// does not depend on the member's type is in <see cref="FlatCursor"/>, so that little has to be compiled for each type.
/// </summary>
internal sealed unsafe class FlatColumn<T> : ParquetColumn<T>
{
    // Texts point into their page, so only what a query makes of them takes memory.
    private const int TextBatchBytes = 8 << 20;

    private readonly ParquetFile _file;
    private readonly LeafNode _leaf;
    private readonly FlatCursor _cursor;
    private readonly TextArena _arena = new();
    private readonly PageBuffer _buffer = new();
    private readonly T[]? _objects = RuntimeHelpers.IsReferenceOrContainsReferences<T>() ? new T[Selection.MostRows] : null;
    private readonly bool _takesNull;
    private readonly T _null;
    private LeafDecoder<T>? _decoder;
    private DateTimeKind? _kind;

    // The dictionary whose entries are in the buffer, and the last one whose entries did not all fit the member.
    private DictionaryPage? _converted;
    private DictionaryPage? _unconvertible;
    private object? _identity;
    private bool _hasMisfits;

    // The batch's vector: its values or entries, unless they are objects, and how many rows were selected, or -1 until it is made.
    private void* _values;
    private int _length;
    private int _selected;

    public FlatColumn(Member member, LeafNode leaf, ParquetFile file, long batchBytes)
    {
        (_file, _leaf) = (file, leaf);
        _cursor = new FlatCursor(file, leaf, typeof(T) == typeof(Utf8Text) ? TextBatchBytes : batchBytes);
        object? fallback = member.InPlaceOfNull;
        _takesNull = default(T) is null || typeof(T) == typeof(Utf8Text) || fallback is not null;
        _null = fallback is null ? default! : (T)fallback;
    }

    public override void Open(RowGroupFooter group)
    {
        _cursor.Open(group);
        DateTimeKind? kind = _leaf.Type.Annotation == Annotation.Timestamp ? _file.KindsOf(group.Index, _leaf.Column)?.OnlyKind : null;
        (_decoder, _kind) = (kind == _kind ? _decoder : null, kind);
    }

    public override int Start(long row, int wanted)
    {
        _selected = -1;
        return _cursor.MoveTo(row, wanted);
    }

    public override ColumnVector<T> Vector(Selection rows)
    {
        if (_selected < 0)
        {
            Decode(rows);
            _selected = rows.Count;
        }

        if (rows.Count > _selected)
        {
            throw new InvalidOperationException("The selection has grown since the column was decoded.");
        }

        ReadOnlySpan<T> values = _objects is null ? new ReadOnlySpan<T>(_values, _length) : _objects.AsSpan(0, _length);
        return _converted is null ? new(values) : new(values, _cursor.Codes, _identity);
    }

    public override void Dispose()
    {
        _cursor.Dispose();
        _arena.Dispose();
        _buffer.Dispose();
    }

    /// <summary>Moves the values from the front to their rows, and fills the null rows.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static void Spread(Span<T> values, ReadOnlySpan<int> rows, ReadOnlySpan<int> nullRows, T inPlaceOfNull)
    {
        for (int i = rows.Length - 1; i >= 0; i--)
        {
            values[rows[i]] = values[i];
        }

        foreach (int row in nullRows)
        {
            values[row] = inPlaceOfNull;
        }
    }

    private void Decode(Selection rows)
    {
        LeafDecoder<T> decoder = _decoder ??= LeafDecoders.For<T>(_file, _leaf, _arena, _kind);
        int count = rows.Rows[^1] + 1;
        _cursor.ReadLevels(count);
        if (_cursor.HasNulls && !_takesNull && _cursor.FirstNull(rows.Rows) is >= 0 and int row)
        {
            Refuse(rows, row, Conversion.NullFor(typeof(T)));
        }

        if (_cursor.Dictionary is { } dictionary && (dictionary == _converted || Convert(dictionary, decoder)))
        {
            _cursor.ReadCodes(rows.Rows, nullCode: _length - 1);
            return;
        }

        byte* stored = _cursor.ReadValues();
        _converted = null;
        if (decoder.IsIdentity && !_cursor.HasNulls)
        {
            _values = stored;
            _length = count;
            return;
        }

        // When most rows are selected, picking them out costs more than converting the others too.
        Span<T> values = Reserve(count);
        if (!_cursor.HasNulls && !_hasMisfits && _objects is null && 2 * rows.Count >= count)
        {
            _hasMisfits = decoder.TryDecode(stored, values) is not null;
            if (!_hasMisfits)
            {
                return;
            }
        }

        DecodeSelected(decoder, stored, values, rows);
    }

    private void DecodeSelected(LeafDecoder<T> decoder, byte* stored, Span<T> values, Selection rows)
    {
        ReadOnlySpan<int> present = rows.Rows;
        stored = _cursor.Select(stored, ref present);
        int fitting = decoder.DecodeWhileFit(stored, _cursor.Width, values[..present.Length], out Exception? misfit);
        Spread(values, present[..fitting], _cursor.NullRows, _null);
        if (misfit is not null)
        {
            Refuse(rows, present[fitting], misfit);
        }
    }

    /// <summary>
    /// Makes the entries the vector's values, with null after them. It declines for objects, which rows must not share, and if an entry does
    /// not fit, since that is an error only in a selected row. The rows are then converted one by one, like those of a plain page.
    /// </summary>
    private bool Convert(DictionaryPage dictionary, LeafDecoder<T> decoder)
    {
        if (_objects is not null || dictionary == _unconvertible)
        {
            return false;
        }

        bool hasNull = _takesNull && _leaf.Level > 0;
        Span<T> entries = Reserve(dictionary.Count + (hasNull ? 1 : 0));
        entries[dictionary.Count..].Fill(_null);
        bool fits = dictionary.Count == 0 || decoder.TryDecode(dictionary.Entries, entries[..dictionary.Count]) is null;
        (_converted, _unconvertible) = fits ? (dictionary, null) : ((DictionaryPage?)null, dictionary);
        _identity = new();
        return fits;
    }

    private Span<T> Reserve(int length)
    {
        _arena.Clear();
        if (_objects is not null)
        {
            Array.Clear(_objects, 0, _length);
            return _objects.AsSpan(0, _length = length);
        }

        _values = _buffer.Reserve((long)Math.Max(length, Selection.MostRows) * Unsafe.SizeOf<T>());
        return new Span<T>(_values, _length = length);
    }

    private void Refuse(Selection rows, int row, Exception cause)
    {
        rows.EndBefore(row);
        Misfit = (row, cause);
    }
}
