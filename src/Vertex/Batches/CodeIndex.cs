using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// An array with a place for each combination of the values of some dictionary columns, in which an operator notes where it found their
/// key. Later rows with those values need neither a hash nor a comparison. Zero means that nothing is noted.
/// <para>
/// Each row group has dictionaries of its own. So the values of a column are numbered as they first appear in one, and a row's place is the
/// sum of its columns' <see cref="Offsets"/>. What was noted then outlasts the row group. A key of a single column
/// needs no numbering, which would cost as much as finding each key again: its place is its code, until the dictionary changes.
/// </para>
/// </summary>
internal sealed class CodeIndex : IDisposable
{
    /// <summary>With more places the array leaves the cache.</summary>
    private const int MostPlaces = 1 << 16;

    /// <summary>Numbering a larger dictionary costs about as much as hashing its rows.</summary>
    private const int MostEntries = 1 << 14;

    /// <summary>With fewer rows for each noted code, it is quicker to hash every row than to keep notes.</summary>
    private const int LeastRowsForCode = 3;

    /// <summary>Bounds the copies of the texts that have been numbered.</summary>
    private const int MostTextBytes = 1 << 20;

    private readonly List<int> _noted = [];
    private readonly List<Numbering> _columns = [];
    private readonly TextArena _texts = new();
    private readonly TextArena _scratch = new();
    private int[] _places = [];
    private long _dictionariesToSkip;
    private long _failures;
    private object? _onlyDictionary;

    /// <summary>How many rows of the only column's dictionary have used the array, less <see cref="LeastRowsForCode"/> for each note.</summary>
    private long _gain;
    private bool _hasChanged;
    private bool _isAlone;
    private bool _isUsable;

    public int this[int place]
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => Unsafe.Add(ref MemoryMarshal.GetArrayDataReference(_places), (uint)place);
    }

    /// <summary>For each code of a column's dictionary, its share of a row's place.</summary>
    public ColumnVector<int> Offsets<T>(int column, ColumnVector<T> vector) => vector.WithEntries<int>(_columns[column].Offsets);

    /// <summary>For a key of one column, called for each batch before <see cref="Start"/>. A row's place is then its code.</summary>
    public void UseOnly(CodedColumn coded, int rows)
    {
        if (coded.Dictionary != _onlyDictionary || !_isAlone)
        {
            if (_isUsable)
            {
                (_dictionariesToSkip, _failures) = _gain < 0 ? (++_failures * _failures, _failures) : (0, 0);
            }

            Clear();
            (_onlyDictionary, _isAlone, _gain) = (coded.Dictionary, true, 0);
            _isUsable = coded.Dictionary is not null && coded.Count <= MostPlaces && --_dictionariesToSkip < 0;
            _places = _isUsable && coded.Count > _places.Length ? new int[Math.Min(2 * coded.Count, MostPlaces)] : _places;
        }

        _gain += rows;
    }

    /// <summary>For a key of several columns, called for each in turn before <see cref="Start"/>.</summary>
    public void Use(int column, CodedColumn coded)
    {
        if (column == _columns.Count)
        {
            _columns.Add(new Numbering());
        }

        Numbering known = _columns[column];
        if (coded.Dictionary != known.Dictionary)
        {
            (known.Dictionary, known.Numbers, _hasChanged) = (coded.Dictionary, null, true);
            if (coded.Dictionary is not null && coded.Count <= MostEntries && --_dictionariesToSkip < 0)
            {
                Number(known, coded);
            }
        }
    }

    /// <summary>Whether the batch can use the array.</summary>
    public bool Start()
    {
        if (_hasChanged || (_columns.Count == 0 && !_isAlone && !_isUsable))
        {
            (_isUsable, _hasChanged) = (_columns.TrueForAll(column => column.Numbers is not null) && Lay(), false);
        }

        return _isUsable;
    }

    public void Note(int place, int found)
    {
        _places[place] = found;
        _noted.Add(place);
        _gain -= LeastRowsForCode;
    }

    public void Clear()
    {
        foreach (int place in _noted)
        {
            _places[place] = 0;
        }

        _noted.Clear();
    }

    public void Dispose()
    {
        _texts.Dispose();
        _scratch.Dispose();
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private void Number(Numbering known, CodedColumn coded)
    {
        known.Numbers = new int[coded.Count];
        for (int code = 0; code < coded.Count; code++)
        {
            Utf8Text value = coded.Identity(code, _scratch);
            if (!known.Values.TryGetValue(value, out known.Numbers[code]))
            {
                if (_texts.Bytes + value.ByteCount > MostTextBytes)
                {
                    known.Numbers = null;
                    break;
                }

                _texts.Own(ref value);
                known.Values.Add(value, known.Numbers[code] = known.Values.Count);
            }
        }

        _scratch.Clear();
        if (known.Numbers is null || known.Values.Count > 2 * MostEntries)
        {
            Forget();
        }
    }

    /// <summary>Starts the numbering again later, as the values of sorted data keep changing. The pause grows, in case they are just too many.</summary>
    private void Forget()
    {
        _dictionariesToSkip = _columns.Count * _failures * _failures++;
        Clear();
        _texts.Clear();
        foreach (Numbering column in _columns)
        {
            column.Values.Clear();
            (column.Numbers, column.Room) = (null, 0);
        }
    }

    /// <summary>Gives each column room for its values, and returns whether all their combinations fit.</summary>
    private bool Lay()
    {
        if (_columns.Exists(column => column.Values.Count > column.Room))
        {
            Clear();
            _columns.ForEach(column => column.Room = Math.Max(column.Room, column.Values.Count + (column.Values.Count / 8)));
        }

        long places = 1;
        foreach (Numbering column in _columns)
        {
            column.Offsets = new int[column.Numbers!.Length];
            for (int code = 0; code < column.Offsets.Length; code++)
            {
                column.Offsets[code] = column.Numbers[code] * (int)places;
            }

            if ((places *= Math.Max(column.Room, 1)) > MostPlaces)
            {
                Forget();
                return false;
            }
        }

        _places = places > _places.Length ? new int[places] : _places;
        return true;
    }

    private sealed class Numbering
    {
        public Dictionary<Utf8Text, int> Values { get; } = [];

        public object? Dictionary { get; set; }

        /// <summary>The number of each entry of the dictionary, or null if they have none.</summary>
        public int[]? Numbers { get; set; }

        public int[] Offsets { get; set; } = [];

        public int Room { get; set; }
    }
}
