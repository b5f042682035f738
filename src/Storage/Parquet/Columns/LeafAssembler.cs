using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;

namespace DryadNet.Storage.Parquet;

/// <summary>Gives one column's levels and values one at a time.</summary>
internal sealed unsafe class LeafAssembler<T> : Assembler<T>, Assembler.ILeaf, IDisposable
{
    private const int BufferedLevels = 512;

    private readonly int[] _definitions = new int[BufferedLevels];
    private readonly int[] _repetitions = new int[BufferedLevels];
    private readonly DataPage _page = new();
    private readonly PageReader _pages;
    private readonly LeafDecoder<T> _decoder;
    private readonly TimeKinds? _kinds;
    private readonly BatchMemory _memory;
    private readonly T[] _values;
    private readonly int _level;
    private readonly int _width;
    private readonly bool _isByteArray;
    private int _leftInPage;
    private int _count;
    private int _next;

    // The stored values of the buffered levels. Those from _firstDecoded to _endDecoded are in _values.
    private byte* _stored;
    private int _storedCount;
    private int _nextValue;
    private int _firstDecoded;
    private int _endDecoded;

    /// <param name="pages">The column's pages, which it disposes.</param>
    /// <param name="decoder">Converts the values.</param>
    /// <param name="kinds">The kinds of the values, if they are DateTimes of several kinds.</param>
    /// <param name="memory">Counts the bytes of the values.</param>
    public LeafAssembler(PageReader pages, LeafDecoder<T> decoder, TimeKinds? kinds, BatchMemory memory)
    {
        (_pages, _decoder, _kinds, _memory, Leaves) = (pages, decoder, kinds, memory, [this]);
        (_level, _width) = (pages.Leaf.Level, ValueDecoder.WidthOf(pages.Leaf.Type));
        _isByteArray = pages.Leaf.Type.Stored == StoredType.ByteArray;

        // Values that may be large are made only when their turn comes.
        _values = new T[_isByteArray || _width > 16 ? 1 : BufferedLevels];
    }

    public int Definition => _next < _count || Fetch() ? _definitions[_next] : throw new InvalidDataException("A column ends early.");

    public int Repetition => _next < _count || Fetch() ? _repetitions[_next] : 0;

    public void SkipNull() => _next = Definition < _level ? _next + 1 : throw new InvalidDataException("The columns of a struct disagree.");

    public void Skip()
    {
        if (Definition == _level)
        {
            _nextValue++;
            _kinds?.Restore([default]);
        }

        _next++;
    }

    public void SkipRows(long row, long toRow)
    {
        if (_kinds is null && toRow - row > BufferedLevels && (_next < _count || Fetch()) && _pages.Jump(row, toRow) is long firstRow)
        {
            (row, _next, _leftInPage) = (firstRow, _count, 0);
        }

        for (; row < toRow; row++)
        {
            do
            {
                Skip();
            } while (Repetition > 0);
        }
    }

    public override T Read()
    {
        bool present = Definition == _level;
        _next++;
        if (!present)
        {
            return Null<T>();
        }

        if (_nextValue >= _endDecoded)
        {
            Decode();
        }

        _memory.Bytes += _width + (_isByteArray ? ((StoredBytes*)_stored)[_nextValue].Length : 0);
        T value = _values[_nextValue++ - _firstDecoded];
        if (typeof(T) == typeof(DateTime))
        {
            _kinds?.Restore(new Span<DateTime>(ref Unsafe.As<T, DateTime>(ref value)));
        }

        return value;
    }

    public override void ReadItems(List<T> items, int repetition)
    {
        items.Add(Read());
        int run = _kinds is null ? _endDecoded - _nextValue : 0;
        if (run > 0)
        {
            run = _repetitions.AsSpan(_next, run).IndexOfAnyExcept(repetition) is >= 0 and int ofList ? ofList : run;
            run = _definitions.AsSpan(_next, run).IndexOfAnyExcept(_level) is >= 0 and int present ? present : run;
            items.AddRange(_values.AsSpan(_nextValue - _firstDecoded, run));
            (_next, _nextValue) = (_next + run, _nextValue + run);
            _memory.Bytes += run * _width;
        }
    }

    public void Dispose()
    {
        _pages.Dispose();
        _page.Dispose();
    }

    private void Decode()
    {
        Span<T> values = _values.AsSpan(0, Math.Min(_values.Length, _storedCount - _nextValue));
        int fitting = _decoder.DecodeWhileFit(_stored + ((long)_nextValue * _width), _width, values, out Exception? misfit);
        (_firstDecoded, _endDecoded) = (_nextValue, _nextValue + fitting);
        if (fitting == 0)
        {
            ExceptionDispatchInfo.Throw(misfit!);
        }
    }

    private bool Fetch()
    {
        if (_leftInPage == 0)
        {
            if (!_pages.Next())
            {
                return false;
            }

            _page.Load(_pages);
            _leftInPage = _pages.Header.Values;
        }

        int count = Math.Min(Math.Min(_leftInPage, BufferedLevels), ValueDecoder.CountWithin(_memory.Limit, _page.Values.Longest));
        LevelDecoder.Read(_page.Repetitions, _repetitions.AsSpan(0, count), _pages.Leaf.Repeats);
        LevelDecoder.Read(_page.Definitions, _definitions.AsSpan(0, count), _level);
        _storedCount = _definitions.AsSpan(0, count).Count(_level);
        _stored = _page.Values.Read(_storedCount);
        (_count, _next, _leftInPage, _nextValue, _endDecoded) = (count, 0, _leftInPage - count, 0, 0);
        return true;
    }
}
