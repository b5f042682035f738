using System.Runtime.CompilerServices;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>Fills one member, batch by batch.</summary>
internal abstract class ParquetColumn : IDisposable
{
    /// <summary>The first row of the batch that was asked for and cannot have a value, and the reason.</summary>
    public (int Row, Exception Cause)? Misfit { get; protected set; }

    /// <param name="member">The member.</param>
    /// <param name="node">Its column.</param>
    /// <param name="file">The file.</param>
    /// <param name="batchBytes">About how large the values that are made for one batch may be.</param>
    public static ParquetColumn For(Member member, ParquetNode node, ParquetFile file, long batchBytes)
    {
        // Kinds that vary are recorded by the position of each value, so none can be left out.
        bool isFlat =
            node is LeafNode leaf
            && Types.IsScalar(member.Type)
            && !(member.ValueType == typeof(DateTime) && file.HasMixedKinds(leaf.Column));
        return isFlat
            ? Generics.New<ParquetColumn>(typeof(FlatColumn<>), [member.FieldType], member, node, file, batchBytes)
            : Generics.New<ParquetColumn>(typeof(NestedColumn<>), [member.FieldType], member, node, file, batchBytes);
    }

    /// <summary>A member that the file has no column for. The value is of the member's type.</summary>
    public static ParquetColumn Constant(Member member, object? value) =>
        Generics.New<ParquetColumn>(typeof(ConstantColumn<>), [member.FieldType], value);

    public abstract void Open(RowGroupFooter group);

    /// <summary>
    /// Starts a batch at a row of the row group, later than the last one, and returns how many of the rows wanted it can have. That is zero
    /// only if there is a <see cref="Misfit"/>.
    /// </summary>
    public abstract int Start(long row, int wanted);

    public abstract void Dispose();

    private sealed class ConstantColumn<T> : ParquetColumn<T>
    {
        private static readonly int[] Codes = new int[Selection.MostRows];

        private readonly TextArena _arena = new();
        private readonly T[] _entries;

        public ConstantColumn(object? value) =>
            _entries = [
                typeof(T) == typeof(Utf8Text) && value is string text ? Unsafe.BitCast<Utf8Text, T>(_arena.Add(text))
                : value is null ? default!
                : (T)value,
            ];

        public override void Open(RowGroupFooter group) { }

        public override int Start(long row, int wanted) => wanted;

        public override ColumnVector<T> Vector(Selection rows) => new(_entries, Codes, _entries);

        public override void Dispose() => _arena.Dispose();
    }
}

internal abstract class ParquetColumn<T> : ParquetColumn
{
    private T[]? _expanded;
    private long _expandedBatch = -1;

    /// <summary>The values of some rows, of which there is at least one. If it sets <see cref="ParquetColumn.Misfit"/>, the selection ends there.</summary>
    public abstract ColumnVector<T> Vector(Selection rows);

    /// <summary>A value for each row, from this column's vector for all the rows of the batch with this number.</summary>
    public ReadOnlySpan<T> Expand(ColumnVector<T> vector, int rows, long batch)
    {
        if (vector.Dictionary is null)
        {
            return vector.Values[..rows];
        }

        _expanded ??= new T[Selection.MostRows];
        for (int row = _expandedBatch == batch ? rows : 0; row < rows; row++)
        {
            _expanded[row] = vector[row];
        }

        _expandedBatch = batch;
        return _expanded.AsSpan(0, rows);
    }
}
