using System.Numerics;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// The build side of a hash join. Each distinct tag has one slot, which leads to its rows in their order, so a heavy key slows down
/// no other. Once indexed, any number of threads may probe it.
/// </summary>
internal sealed class JoinTable<T> : IDisposable
    where T : struct, IRow<T>
{
    /// <summary>The index takes at most this for each row.</summary>
    public const int IndexBytesPerRow = 40;

    private Page _slots;
    private Page _next;
    private uint _mask;
    private bool _hasChains;

    public RowList<T> Rows { get; } = new();

    public long Bytes => Rows.Bytes + _slots.Bytes + _next.Bytes;

    public void Index<TLeft, TOps>(ref TOps ops, ulong seed)
        where TOps : struct, IJoining<TLeft, T>
    {
        const int Ahead = 16;
        Span<T> rows = Rows.Span;
        int slots = (int)BitOperations.RoundUpToPowerOf2((uint)Math.Max(2 * rows.Length, 2));
        FreeIndex();
        _slots = Page.Rent<Slot>(slots);
        _next = Page.Rent<int>(rows.Length);
        _slots.Span<Slot>(slots).Clear();
        (_mask, _hasChains) = ((uint)slots - 1, false);

        // A row's link holds its tag until the row is inserted. Inserting from the end leaves each chain in order.
        Span<int> next = _next.Span<int>(rows.Length);
        for (int i = 0; i < rows.Length; i++)
        {
            next[i] = (int)HashBits.Tag(ops.HashRight(in rows[i]), seed);
        }

        for (int i = rows.Length - 1; i >= 0; i--)
        {
            PrefetchSlot((uint)next[Math.Max(i - Ahead, 0)]);
            uint tag = (uint)next[i];
            ref Slot slot = ref Find(tag);
            _hasChains |= slot.Tag != 0;
            next[i] = slot.RowAfter - 1;
            slot = new Slot { Tag = tag, RowAfter = i + 1 };
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void PrefetchSlot(uint tag) => Prefetch.Of(ref _slots.At<Slot>((int)(tag & _mask)));

    /// <summary>The first row with a tag, or -1.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public int First(uint tag) => Find(tag).RowAfter - 1;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public int After(int row) => _hasChains ? _next.At<int>(row) : -1;

    /// <summary>Frees all memory. The table can be filled again.</summary>
    public void Dispose()
    {
        Rows.Dispose();
        FreeIndex();
    }

    private void FreeIndex()
    {
        _slots.Free();
        _next.Free();
        _slots = _next = default;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private ref Slot Find(uint tag)
    {
        for (uint index = tag & _mask; ; index = (index + 1) & _mask)
        {
            ref Slot slot = ref _slots.At<Slot>((int)index);
            if (slot.Tag == tag || slot.Tag == 0)
            {
                return ref slot;
            }
        }
    }

    private struct Slot
    {
        public uint Tag;
        public int RowAfter;
    }
}
