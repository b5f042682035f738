using System.Runtime.CompilerServices;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// A position in the chunk of a column that has one value or null in each row. Moving reads only page headers. A page is loaded, and the
/// rows that were passed in it are skipped, when values are first needed. A batch lies within one page.
/// </summary>
internal sealed unsafe class FlatCursor(ParquetFile file, LeafNode leaf, long batchBytes) : IDisposable
{
    // With fewer selected rows than one in this many, finding each code is quicker than unpacking them all.
    private const int SparseShare = 24;
    private const int Rows = Selection.MostRows;

    private readonly DataPage _page = new();
    private readonly PageBuffer _numbers = new();
    private readonly PageBuffer _gathered = new();
    private PageReader? _pages;
    private long _groupRows;
    private long _pageStart;
    private long _pageEnd;
    private long _batchStart;

    // The row that the page's decoders stand at, or -1 if the page has not been loaded.
    private long _decodedRow;
    private int _rows;
    private int _values;
    private int _nullRows;

    public int Width { get; } = ValueDecoder.WidthOf(leaf.Type);

    /// <summary>Whether any of the rows that <see cref="ReadLevels"/> has read is null.</summary>
    public bool HasNulls => _values < _rows;

    /// <summary>The dictionary, if the page that <see cref="ReadLevels"/> has loaded holds codes.</summary>
    public DictionaryPage? Dictionary => (_page.Values as DictionaryDecoder)?.Dictionary;

    /// <summary>For each row, 0 if it is null and otherwise 1. They are there only if <see cref="HasNulls"/>.</summary>
    private Span<int> Levels => Numbers(0);

    /// <summary>The selected rows that <see cref="Select"/> has found to be null.</summary>
    public ReadOnlySpan<int> NullRows => Numbers(3)[.._nullRows];

    public Span<int> Codes => Numbers(1);

    public void Open(RowGroupFooter group)
    {
        _pages?.Dispose();
        _pages = new PageReader(file, group, leaf);
        (_groupRows, _pageEnd) = (group.Rows, 0);
        _numbers.Reserve(4 * Rows * sizeof(int));
    }

    /// <summary>Starts a batch, and returns how many rows it can have.</summary>
    public int MoveTo(long row, int wanted)
    {
        PageReader pages = _pages!;
        while (row >= _pageEnd)
        {
            _pageStart = _pageEnd > 0 && row - _pageEnd >= pages.Header.Values ? pages.Jump(_pageEnd, row) ?? _pageEnd : _pageEnd;
            (_pageEnd, _decodedRow) = (pages.Next() ? _pageStart + pages.Header.Values : long.MaxValue, -1);
            if (_pageEnd > _groupRows)
            {
                throw new InvalidDataException($"The column '{leaf.Name}' does not have as many values as its row group has rows.");
            }
        }

        _batchStart = row;
        int rows = (int)Math.Min(wanted, _pageEnd - row);
        return leaf.Type.Stored < StoredType.ByteArray ? rows : Math.Min(rows, ValueDecoder.CountWithin(batchBytes, Longest(pages)));
    }

    /// <summary>Learns which of the batch's first rows are null. Either their codes or their values must be read next.</summary>
    public void ReadLevels(int rows)
    {
        Load();
        if (_decodedRow < _batchStart)
        {
            _page.Values.Skip(CountValues((int)(_batchStart - _decodedRow)));
        }

        (_rows, _values, _decodedRow) = (rows, CountValues(rows), _batchStart + rows);
    }

    /// <summary>The first of these rows that is null, or -1.</summary>
    public int FirstNull(ReadOnlySpan<int> rows)
    {
        Span<int> levels = Levels;
        foreach (int row in rows)
        {
            if (levels[row] == 0)
            {
                return row;
            }
        }

        return -1;
    }

    /// <summary>Fills <see cref="Codes"/>, for the selected rows at least.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public void ReadCodes(ReadOnlySpan<int> selected, int nullCode)
    {
        var decoder = (DictionaryDecoder)_page.Values;
        Span<int> codes = Codes;
        if (!HasNulls && selected.Length * SparseShare < _rows)
        {
            decoder.PickCodes(selected, codes);
            return;
        }

        decoder.ReadCodes(codes[.._values]);
        Span<int> levels = Levels;
        for (int row = _rows - 1, next = _values; row >= next; row--)
        {
            int level = levels[row];
            next -= level;
            codes[row] = nullCode ^ ((nullCode ^ codes[next]) & -level);
        }
    }

    /// <summary>The stored values of the rows that are not null.</summary>
    public byte* ReadValues() => _page.Values.Read(_values);

    /// <summary>Of what <see cref="ReadValues"/> gave, the values of the selected rows. The rows become those of them that are not null.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public byte* Select(byte* values, ref ReadOnlySpan<int> rows)
    {
        ReadOnlySpan<int> indexes = rows;
        _nullRows = 0;
        if (HasNulls)
        {
            Span<int> levels = Levels;
            Span<int> valuesBefore = Codes;
            Span<int> present = Numbers(2);
            Span<int> absent = Numbers(3);
            for (int row = 0, sum = 0; row < _rows; sum += levels[row++])
            {
                valuesBefore[row] = sum;
            }

            // Each row is written to both lists, and counted in one, since a branch on a level could not be predicted.
            (int count, int nulls) = (0, 0);
            foreach (int row in rows)
            {
                int level = levels[row];
                (present[count], absent[nulls], valuesBefore[count]) = (row, row, valuesBefore[row]);
                (count, nulls) = (count + level, nulls + 1 - level);
            }

            _nullRows = nulls;
            rows = present[..count];
            indexes = valuesBefore[..count];
        }

        return indexes.IsEmpty || indexes[^1] == indexes.Length - 1 ? values : ValueDecoder.Gather(values, Width, indexes, _gathered);
    }

    public void Dispose()
    {
        _pages?.Dispose();
        _page.Dispose();
        _numbers.Dispose();
        _gathered.Dispose();
    }

    private Span<int> Numbers(int part) => new((int*)_numbers.Start + (part * Rows), Rows);

    private void Load()
    {
        if (_decodedRow < 0)
        {
            _page.Load(_pages!);
            _decodedRow = _pageStart;
        }
    }

    /// <summary>One entry of a dictionary, or one shared prefix, may be a megabyte that every row repeats.</summary>
    private int Longest(PageReader pages)
    {
        if (pages.Header.Encoding == PageEncoding.DeltaByteArray)
        {
            Load();
            return _page.Values.Longest;
        }

        // No entry is longer than its dictionary, which spares loading a small one.
        return !pages.Header.HasCodes || (long)pages.DictionaryHeader.UncompressedBytes * Rows <= batchBytes ? 0 : pages.Dictionary.Longest;
    }

    /// <summary>Moves past the levels of so many rows, and returns how many are not null. The last levels stay in <see cref="Levels"/>.</summary>
    private int CountValues(int rows)
    {
        int values = 0;
        for (int step; rows > 0 && _page.Definitions is { } definitions && !definitions.SkipIfAll(1, rows); rows -= step)
        {
            step = Math.Min(rows, Rows);
            definitions.Read(Levels[..step]);
            values += Levels[..step].Count(1);
        }

        return values + rows;
    }
}
