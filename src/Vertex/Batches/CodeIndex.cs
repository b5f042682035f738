using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// An array with a number for each combination of the dictionary codes of some columns, in which an operator notes where it found their
/// key. Later rows with those codes need neither a hash nor a comparison. Zero means that nothing is noted.
/// </summary>
internal sealed class CodeIndex
{
    /// <summary>With more combinations the array leaves the cache, and few rows find what an earlier one noted.</summary>
    private const int MostCodes = 1 << 15;

    private readonly List<int> _noted = [];
    private CodedColumn[] _columns = [];
    private int[] _places = [];
    private bool _isUsable;

    public int this[int code]
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => Unsafe.Add(ref MemoryMarshal.GetArrayDataReference(_places), (uint)code);
    }

    /// <summary>Whether a batch with these columns can use the array. What was noted for other dictionaries is forgotten.</summary>
    public bool Start(ReadOnlySpan<CodedColumn> columns)
    {
        if (_places.Length == 0 || !columns.SequenceEqual(_columns))
        {
            long codes = 1;
            foreach (CodedColumn column in columns)
            {
                codes = Math.Min(column.Dictionary is null ? long.MaxValue : codes * column.Entries, MostCodes + 1);
            }

            Clear();
            (_columns, _isUsable) = (columns.ToArray(), codes <= MostCodes);
            _places = _places.Length == 0 || (_isUsable && codes > _places.Length) ? new int[_isUsable ? Math.Max(codes, 1) : 1] : _places;
        }

        return _isUsable;
    }

    public void Note(int code, int place)
    {
        _places[code] = place;
        _noted.Add(code);
    }

    public void Clear()
    {
        foreach (int code in _noted)
        {
            _places[code] = 0;
        }

        _noted.Clear();
    }
}
