using DryadNet.Windows;

namespace DryadNet;

/// <summary>An element in its window, as the selector of <c>Window</c> sees it.</summary>
/// <remarks>
/// <see cref="All"/>, <see cref="Running"/>, <see cref="Rows"/> and <c>Within</c> are frames. An aggregate of a frame, written in the
/// selector itself, costs constant or logarithmic time for each element.
/// </remarks>
public sealed class WindowRow<T>
{
    private readonly IWindowElements<T> _elements;
    private readonly int _index;
    private readonly long _rank;
    private readonly long _denseRank;

    /// <summary>The ranks are zero if they are not known.</summary>
    internal WindowRow(IWindowElements<T> elements, int index, long rank, long denseRank) =>
        (_elements, _index, _rank, _denseRank) = (elements, index, rank, denseRank);

    /// <summary>The element.</summary>
    public T Current => _elements[_index];

    /// <summary>The element's place in its window, from 1.</summary>
    public long RowNumber => _index + 1L;

    /// <summary>The row number of the first element that the latest OrderBy, with its ThenBys, left tied with this one: 1, 1, 3.</summary>
    public long Rank => _rank > 0 ? _rank : throw SortTies.Lost();

    /// <summary>As <see cref="Rank"/>, with no gaps after ties: 1, 1, 2.</summary>
    public long DenseRank => _denseRank > 0 ? _denseRank : throw SortTies.Lost();

    /// <summary>The whole window.</summary>
    public IEnumerable<T> All => _elements.Slice(0, _elements.Count);

    /// <summary>The elements from the first up to and including this one.</summary>
    public IEnumerable<T> Running => _elements.Slice(0, _index + 1);

    /// <summary>A value of an earlier element, or <paramref name="otherwise"/> if there is none.</summary>
    public TValue Lag<TValue>(Func<T, TValue> selector, TValue otherwise, int offset = 1) => At(_index - (long)offset, selector, otherwise);

    /// <summary>A value of a later element, or <paramref name="otherwise"/> if there is none.</summary>
    public TValue Lead<TValue>(Func<T, TValue> selector, TValue otherwise, int offset = 1) =>
        At(_index + (long)offset, selector, otherwise);

    /// <summary>This element with so many before and after it, as far as the window has them.</summary>
    /// <remarks>A negative count moves that end past this element: <c>Rows(3, -1)</c> is the three before it, and may be empty.</remarks>
    public IEnumerable<T> Rows(int before, int after = 0)
    {
        int start = (int)Math.Clamp(_index - (long)before, 0, _elements.Count);
        return _elements.Slice(start, (int)Math.Clamp(_index + (long)after + 1, start, _elements.Count) - start);
    }

    /// <summary>The elements up to this one whose time is at most that much earlier. A time that goes backwards fails the job.</summary>
    public IEnumerable<T> Within(Func<T, DateTime> time, TimeSpan before)
    {
        ArgumentNullException.ThrowIfNull(time);
        return Within(element => WindowTime.Of(time(element)), before.Ticks);
    }

    /// <inheritdoc cref="Within(Func{T, DateTime}, TimeSpan)"/>
    public IEnumerable<T> Within(Func<T, DateTimeOffset> time, TimeSpan before)
    {
        ArgumentNullException.ThrowIfNull(time);
        return Within(element => WindowTime.Of(time(element)), before.Ticks);
    }

    /// <inheritdoc cref="Within(Func{T, DateTime}, TimeSpan)"/>
    public IEnumerable<T> Within(Func<T, DateOnly> time, TimeSpan before)
    {
        ArgumentNullException.ThrowIfNull(time);
        return Within(element => WindowTime.Of(time(element)), before.Ticks);
    }

    /// <summary>The elements up to this one whose number is at most that much lower. A number that goes backwards fails the job.</summary>
    public IEnumerable<T> Within(Func<T, long> time, long before)
    {
        ArgumentNullException.ThrowIfNull(time);
        ArgumentOutOfRangeException.ThrowIfNegative(before);
        long now = time(Current);
        if (_index > 0)
        {
            WindowTime.RequireOrder(time(_elements[_index - 1]), now);
        }

        // The steps double and then halve, so that a short frame never looks far back.
        int start = _index;
        bool Reaches(long step) => step <= start && WindowTime.IsWithin(time(_elements[start - (int)step]), now, before);
        long step = 1;
        for (; Reaches(step); step *= 2)
        {
            start -= (int)step;
        }

        while ((step /= 2) > 0)
        {
            start -= Reaches(step) ? (int)step : 0;
        }

        return _elements.Slice(start, _index + 1 - start);
    }

    private TValue At<TValue>(long index, Func<T, TValue> selector, TValue otherwise)
    {
        ArgumentNullException.ThrowIfNull(selector);
        return index >= 0 && index < _elements.Count ? selector(_elements[(int)index]) : otherwise;
    }
}
