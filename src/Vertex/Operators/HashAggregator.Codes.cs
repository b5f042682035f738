using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

// While the key depends only on columns with small dictionaries, the scan's loop finds a row's entry by their codes and updates it itself.
// A row is appended and hashed only while no entry is noted for its codes.
internal sealed partial class HashAggregator<TRow, TEntry, TOps>
{
    private readonly int[] _codesOfRows = new int[MaxBatchRows];
    private bool _rowsAreCoded;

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

    /// <summary>Gives the codes of the row that was just appended, so that its entry is noted once the row has been added.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void AskForEntry(int code) => (_codesOfRows[Gathered - 1], _rowsAreCoded) = (code, true);

    /// <summary>Notes the entries of rows that have just been added, and so are in the cache. A row that was spilled or sent on has none.</summary>
    private void NoteEntries(ReadOnlySpan<TRow> rows)
    {
        int mask = _slots - 1;
        for (int i = 0; i < rows.Length && _bypassRows <= 0 && _count > 0; i++)
        {
            ref readonly TRow row = ref rows[i];
            uint tag = CanBeDirect ? HashBits.Tag(_ops.Hash(in row), _seed) : _tags[i];
            int index = (int)(_isDirect ? TOps.KeyOf(in row) - _firstKey : tag) & mask;
            for (; Codes[_codesOfRows[i]] == 0; index = (index + 1) & mask)
            {
                ref Slot slot = ref _table.At<Slot>(index);
                if (slot.Tag == tag && _ops.Matches(in slot.Entry, in row))
                {
                    Codes.Note(_codesOfRows[i], index + 1);
                }
                else if (slot.Tag == 0 || _isDirect)
                {
                    break;
                }
            }
        }
    }
}
