using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// Fills one member for the rows of a batch. What does not fit the member throws what <see cref="Conversion.IsMisfit"/> accepts.
/// </summary>
internal abstract class ParquetColumn
{
    public static ParquetColumn For(Member member, ParquetNode node) =>
        node is not LeafNode || !Types.IsScalar(member.Type) ? Generics.New<ParquetColumn>(typeof(NestedColumn<>), [member.Type], node)
        : member.Type != member.ValueType ? Generics.New<ParquetColumn>(typeof(NullableColumn<>), [member.ValueType], node)
        : Generics.New<ParquetColumn>(typeof(PlainColumn<>), [member.FieldType], node);

    public abstract void Open(RowGroupColumns columns);

    public abstract void Read(int rows);

    private abstract class FlatColumn<T>(LeafNode leaf) : ParquetColumn
    {
        private LeafDecoder<T>? _decoder;
        private ColumnReader? _reader;

        protected T[] Packed { get; } = new T[BatchColumn.Rows];

        protected short[] Levels { get; } = new short[BatchColumn.Rows];

        public override void Open(RowGroupColumns columns) =>
            (_decoder, _reader) = (_decoder ?? columns.Decoder<T>(leaf), columns.Open(leaf));

        /// <summary>Returns how many of the rows are not null.</summary>
        protected int ReadPacked(int rows)
        {
            int values = 0;
            for (int row = 0; row < rows;)
            {
                (int levels, int read) = _decoder!.Read(_reader!, Levels.AsSpan(row, rows - row), default, Packed.AsSpan(values));
                (row, values) =
                    levels > 0 || _reader!.HasNext ? (row + levels, values + read) : throw new InvalidDataException("A column ends early.");
            }

            return values;
        }
    }

    private sealed class PlainColumn<T>(LeafNode leaf) : FlatColumn<T>(leaf), IBatchColumn<T>
    {
        public T[] Values => Packed;

        public override void Read(int rows)
        {
            int values = ReadPacked(rows);
            if (values < rows && typeof(T).IsValueType && typeof(T) != typeof(Utf8Text))
            {
                throw Conversion.NullFor(typeof(T));
            }

            for (int row = rows - 1; row >= values; row--)
            {
                Packed[row] = Levels[row] > 0 ? Packed[--values] : default!;
            }
        }
    }

    private sealed class NullableColumn<T>(LeafNode leaf) : FlatColumn<T>(leaf), IBatchColumn<T?>
        where T : struct
    {
        public T?[] Values { get; } = new T?[BatchColumn.Rows];

        public override void Read(int rows)
        {
            bool noNulls = ReadPacked(rows) == rows;
            (T?[] values, T[] packed, short[] levels) = (Values, Packed, Levels);
            for (int row = 0, next = 0; row < rows; row++)
            {
                values[row] = noNulls || levels[row] > 0 ? packed[next++] : null;
            }
        }
    }

    private sealed class NestedColumn<T>(ParquetNode node) : ParquetColumn, IBatchColumn<T>
    {
        private Assembler<T>? _assembler;

        public T[] Values { get; } = new T[BatchColumn.Rows];

        public override void Open(RowGroupColumns columns) => _assembler = Assembler.For<T>(node, columns);

        public override void Read(int rows)
        {
            for (int row = 0; row < rows; row++)
            {
                Values[row] = _assembler!.Read();
            }
        }
    }
}
