using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Where a <see cref="TopState{TKey, T, TOrder, TRoom}"/> keeps its entries but the last.</summary>
internal interface IRoom<T>
{
    [UnscopedRef]
    ref T At(int index);

    /// <summary>Makes sure that there are so many places, of which there will never be more than <paramref name="most"/>.</summary>
    void Reserve(int count, int most);

    /// <summary>Moves the entries from a place up to an end one place back.</summary>
    void Shift(int place, int end);
}

/// <summary>Up to two entries inside the state, so that a table of plain values stays in native memory.</summary>
internal struct InlineRoom<T> : IRoom<T>
{
    public const int Places = 2;

    private T _first;
    private T _second;

    [UnscopedRef]
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ref T At(int index) => ref index == 0 ? ref _first : ref _second;

    public readonly void Reserve(int count, int most) { }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Shift(int place, int end) => _second = place < end ? _first : _second;
}

internal struct ArrayRoom<T> : IRoom<T>
{
    private T[]? _entries;

    public readonly ref T At(int index) => ref _entries![index];

    public void Reserve(int count, int most)
    {
        if ((_entries?.Length ?? 0) < count)
        {
            Array.Resize(ref _entries, (int)Math.Min(2L * (count + 1), most));
        }
    }

    public readonly void Shift(int place, int end) => _entries.AsSpan(place..end).CopyTo(_entries.AsSpan(place + 1));
}
