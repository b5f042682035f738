using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// One column of a batch. A flat vector has a value for each row. A dictionary vector has a code for each row, which is an index into
/// its values; a constant is a dictionary of one entry. Null is a value like any other. Only the rows that were selected when the vector
/// was made may be read.
/// </summary>
internal readonly ref struct ColumnVector<T>
{
    private readonly ref T _values;
    private readonly ref int _codes;
    private readonly int _length;

    /// <summary>A flat vector.</summary>
    public ColumnVector(ReadOnlySpan<T> values)
        : this(values, Selection.Identity, null) { }

    /// <param name="entries">The dictionary's values.</param>
    /// <param name="codes">For each selected row a valid index of <paramref name="entries"/>. It is not checked again.</param>
    /// <param name="dictionary">See <see cref="Dictionary"/>.</param>
    public ColumnVector(ReadOnlySpan<T> entries, ReadOnlySpan<int> codes, object? dictionary)
    {
        _values = ref MemoryMarshal.GetReference(entries);
        _codes = ref MemoryMarshal.GetReference(codes);
        _length = entries.Length;
        Dictionary = dictionary;
    }

    /// <summary>Null for a flat vector. Batches that have the same object here have the same entries, and their texts stay valid.</summary>
    public object? Dictionary { get; }

    /// <summary>The values by row, or the dictionary's entries by code.</summary>
    public ReadOnlySpan<T> Values => MemoryMarshal.CreateReadOnlySpan(ref _values, _length);

    public CodedColumn Coded => CodedColumn.Of(Dictionary, Values);

    public ref readonly T this[int row]
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => ref Unsafe.Add(ref _values, (uint)Code(row));
    }

    /// <summary>The index of a row's value in <see cref="Values"/>.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public int Code(int row) => Unsafe.Add(ref _codes, (uint)row);

    /// <summary>The same codes for other entries.</summary>
    public ColumnVector<TOther> WithEntries<TOther>(ReadOnlySpan<TOther> entries) =>
        new(entries, MemoryMarshal.CreateReadOnlySpan(ref _codes, Selection.MostRows), Dictionary);

    /// <summary>For a flat vector whose values are numbers of this type in memory: those from a row on.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Vector<TLane> Lanes<TLane>(int row) => Vector.LoadUnsafe(ref Unsafe.As<T, TLane>(ref _values), (uint)row);
}
