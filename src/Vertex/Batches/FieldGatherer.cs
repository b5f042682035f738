using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>Presents a field of stored rows as a flat vector, so that conditions work on them as on the columns of a file.</summary>
internal sealed class FieldGatherer<T>
{
    private T[] _values = [];

    /// <param name="first">The field in the first row of the batch.</param>
    /// <param name="rowBytes">The distance from one row to the next.</param>
    /// <param name="selection">The rows whose values are wanted. There is at least one.</param>
    public ColumnVector<T> Gather(in T first, int rowBytes, Selection selection)
    {
        ReadOnlySpan<int> rows = selection.Rows;
        _values = rows[^1] < _values.Length ? _values : new T[Math.Min(2 * (rows[^1] + 1), Selection.MostRows)];
        ref T values = ref MemoryMarshal.GetArrayDataReference(_values);
        foreach (int row in rows)
        {
            Unsafe.Add(ref values, row) = Unsafe.AddByteOffset(ref Unsafe.AsRef(in first), (nint)row * rowBytes);
        }

        return new ColumnVector<T>(_values);
    }
}
