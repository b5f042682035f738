using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

// While the key depends only on columns with small dictionaries, the scan's loop finds a row's entry by their codes and updates it itself.
// Only the first row of each combination of codes is appended and hashed.
internal sealed partial class HashAggregator<TRow, TEntry, TOps>
{
    public CodeIndex Codes { get; } = new();

    /// <summary>Whether the loop may use codes for a batch of so many rows. <see cref="Codes"/> has been told its columns, and no row is waiting.</summary>
    public bool StartCodes(int rows)
    {
        if (_bypassRows > 0 || _overflow is not null || !Codes.Start())
        {
            return false;
        }

        MeasureIfDue();
        _rowsSeen += rows;
        return true;
    }

    /// <summary>The entry of the rows with these codes, or a null reference if the row has to be appended.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ref TEntry EntryOf(int code)
    {
        int place = Codes[code];
        return ref place == 0 ? ref Unsafe.NullRef<TEntry>() : ref _table.At<Slot>(place - 1).Entry;
    }

    /// <summary>Takes in the row that was just appended, and notes its entry if the table has one.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public void NoteEntry(int code, in TRow appended)
    {
        TRow row = appended;
        Flush();
        if (_bypassRows > 0)
        {
            return;
        }

        // The batch has counted this row already.
        _rowsSeen -= _rowsSeen > _count ? 1 : 0;
        uint tag = HashBits.Tag(_ops.Hash(in row), _seed);
        int mask = _slots - 1;
        for (int index = (int)(_isDirect ? TOps.KeyOf(in row) - _firstKey : tag) & mask; ; index = (index + 1) & mask)
        {
            ref Slot slot = ref _table.At<Slot>(index);
            if (slot.Tag == tag && _ops.Matches(in slot.Entry, in row))
            {
                Codes.Note(code, index + 1);
                return;
            }

            if (slot.Tag == 0 || _isDirect)
            {
                return;
            }
        }
    }
}
