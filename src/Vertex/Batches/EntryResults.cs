using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// The results of a pure expression of one column, for each entry of the column's dictionary. An entry's result is computed when a row
/// first needs it, so an entry that no row reaches cannot throw. For a flat vector nothing is remembered.
/// </summary>
internal sealed class EntryResults<T>
{
    private Slot[] _slots = new Slot[1];
    private object? _dictionary;
    private int _entries;

    /// <summary>The results for a batch, which are kept if it has the dictionary of the batch before.</summary>
    public View For(object? dictionary, int entries)
    {
        if (dictionary != _dictionary)
        {
            Array.Clear(_slots, 0, _entries);
            (_dictionary, _entries) = (dictionary, dictionary is null ? 0 : entries);
            _slots = _entries > _slots.Length ? new Slot[_entries + (_entries / 4)] : _slots;
        }

        return new View(ref MemoryMarshal.GetArrayDataReference(_slots), dictionary is null ? 0 : -1);
    }

    /// <summary>For a flat vector the mask turns every code into slot 0, which never becomes known.</summary>
    internal readonly ref struct View(ref Slot slots, int mask)
    {
        private readonly ref Slot _slots = ref slots;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public bool Has(int code) => Unsafe.Add(ref _slots, (uint)(code & mask)).IsKnown;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public T Get(int code) => Unsafe.Add(ref _slots, (uint)code).Value;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public T Keep(int code, T value)
        {
            if (mask != 0)
            {
                ref Slot slot = ref Unsafe.Add(ref _slots, (uint)code);
                (slot.Value, slot.IsKnown) = (value, true);
            }

            return value;
        }
    }

    internal struct Slot
    {
        public T Value;
        public bool IsKnown;
    }
}
