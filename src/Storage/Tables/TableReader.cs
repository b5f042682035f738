using System.Reflection;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Reads a piece of a table's part, a block to a batch, under the schema that the part was written with.</summary>
internal sealed class TableReader<T> : PieceReader
{
    private readonly FilePiece _piece;
    private readonly PartFileReader _file;
    private readonly VertexContext _context;
    private readonly TableBinding<T> _binding;
    private readonly Field[] _fields;

    // Reading the columns in the order in which they lie keeps a remote store streaming.
    private readonly Field[] _inStoredOrder;
    private long _countedBytes;
    private long _rowsBefore;
    private int _blockRows;
    private int _first;
    private int _rows;

    /// <param name="piece">What to read.</param>
    /// <param name="requested">The request's fields.</param>
    /// <param name="members">What each field of the source is, or null if the element is the only one.</param>
    /// <param name="asText">Whether strings are delivered as <see cref="Utf8Text"/>.</param>
    /// <param name="context">The attempt.</param>
    public TableReader(FilePiece piece, int[] requested, FieldInfo[]? members, bool asText, VertexContext context)
    {
        (_piece, _context) = (piece, context);
        _file = new PartFileReader(piece);
        try
        {
            _binding = TableBinding<T>.For(_file.SchemaJson);
            _fields = Array.ConvertAll(
                requested,
                field =>
                    members is not null ? Member(members[field])
                    : _binding.HasColumns ? new Assembled(_binding)
                    : asText ? new Decoded<Utf8Text>(0, new StoredUtf8())
                    : new Decoded<T>(0, _binding.Element)
            );
            _inStoredOrder = [.. _fields.OrderBy(field => field.Column)];
        }
        catch (SchemaMismatchException e)
        {
            _file.Dispose();
            throw new DryadException(TableSource<T>.Mismatch(piece.File.Uri, e), e);
        }
    }

    public override double Progress => _file.Progress;

    public override int Read()
    {
        (_rowsBefore, _first) = (_rowsBefore + _rows, _first + _rows);
        try
        {
            if (_first == _blockRows)
            {
                (_first, _blockRows) = (0, _file.NextBlock(_binding.ColumnCount));
                foreach (Field field in _blockRows > 0 ? _inStoredOrder : [])
                {
                    field.Read(_file, _blockRows);
                }
            }
        }
        catch (Exception e) when (e is SchemaMismatchException or InvalidDataException)
        {
            throw e is SchemaMismatchException mismatch
                ? new DryadException(TableSource<T>.Mismatch(_piece.File.Uri, mismatch), e)
                : _file.Damaged(e);
        }

        _context.BytesRead += _file.BytesRead - _countedBytes;
        _countedBytes = _file.BytesRead;
        return _rows = Math.Min(_blockRows - _first, Selection.MostRows);
    }

    public override ReadOnlySpan<TField> Column<TField>(int index) => new(((Field<TField>)_fields[index]).Values, _first, _rows);

    public override long Position(int row) => throw new NotSupportedException();

    public override string? Locate(int row) => _piece.Start == 0 ? $"{_piece.File.Uri}, row {_rowsBefore + row + 1}" : null;

    public override void Dispose() => _file.Dispose();

    private Field Member(FieldInfo member)
    {
        int stored = Array.IndexOf(_binding.Fields, member);
        StoredCodec? codec =
            stored < 0 ? null
            : member.FieldType == typeof(string) ? new StoredUtf8()
            : _binding.FieldCodecs[stored];
        return Generics.New<Field>(typeof(TableReader<>.Decoded<>), [typeof(T), SourceFields.TypeFor(member.FieldType)], stored + 1, codec);
    }

    private abstract class Field(int column)
    {
        public int Column => column;

        public abstract void Read(PartFileReader file, int rows);
    }

    private abstract class Field<TField>(int column) : Field(column)
    {
        public TField[] Values { get; private set; } = [];

        protected Span<TField> Room(int rows) => (Values = Values.Length < rows ? new TField[rows] : Values).AsSpan(0, rows);
    }

    /// <summary>With no codec, a member that the type has gained, whose values stay default.</summary>
    private sealed class Decoded<TField>(int column, StoredCodec<TField>? codec) : Field<TField>(column)
    {
        public override void Read(PartFileReader file, int rows)
        {
            Span<TField> values = Room(rows);
            codec?.ReadAll(file.Column(Column), values);
        }
    }

    private sealed class Assembled(TableBinding<T> binding) : Field<T>(0)
    {
        public override void Read(PartFileReader file, int rows)
        {
            ColumnCursor? marks = binding.IsMarked ? file.Column(0) : null;
            ColumnCursor?[] columns = [.. binding.Fields.Select((field, i) => field is null ? null : file.Column(i + 1))];
            foreach (ref T element in Room(rows))
            {
                if (marks?.ReadNumber() == 0)
                {
                    element = binding.Element.Read(marks);
                    continue;
                }

                element = StoredObject<T>.Blank();
                for (int i = 0; i < columns.Length; i++)
                {
                    if (columns[i] is { } column)
                    {
                        binding.Members[i].Read(column, ref element);
                    }
                }
            }
        }
    }
}
