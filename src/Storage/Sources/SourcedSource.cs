using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>A file source with two more fields after its own: each row's file, and its position there.</summary>
/// <param name="Inner">The source of the values.</param>
/// <param name="UriField">The number of its fields.</param>
internal sealed record SourcedSource<T>(FileSource Inner, int UriField) : DataSource
{
    private int PositionField => UriField + 1;

    public override bool HasDictionaries => Inner.HasDictionaries;

    public override SourceSchema Schema()
    {
        LambdaExpression value = Inner.ElementSchema().Shape;
        ParameterExpression uri = Expression.Parameter(typeof(Utf8Text), "Uri");
        ParameterExpression position = Expression.Parameter(typeof(long), "Position");
        Expression sourced = Expression.New(typeof(Sourced<T>).GetConstructors()[0], value.Body, SourceFields.ValueOf(uri), position);
        return new SourceSchema(Expression.Lambda(sourced, [.. value.Parameters, uri, position]));
    }

    public override IReadOnlyList<Split> List(ScanRequest request, VertexContext context) => For(request).List(Narrow(request), context);

    public override SplitReader Open(Split split, ScanRequest request, VertexContext context) =>
        new Reader((FileSplitReader)For(request).Open(split, Narrow(request), context), request.Fields, UriField);

    public override string ToString() => $"{Inner}.WithSource()";

    private FileSource For(ScanRequest request) => Inner with { NumbersRows = request.Fields.Contains(PositionField) };

    private ScanRequest Narrow(ScanRequest request) =>
        request with
        {
            Fields = Array.FindAll(request.Fields, field => field < UriField),
            Conditions = Array.FindAll(request.Conditions, IsInner),
        };

    private bool IsInner(ScanCondition condition) =>
        condition switch
        {
            FieldComparison comparison => comparison.Field < UriField,
            OneOf set => set.Field < UriField,
            AllOf all => IsInner(all.Left) && IsInner(all.Right),
            AnyOf any => IsInner(any.Left) && IsInner(any.Right),
            _ => false,
        };

    private sealed class Reader(FileSplitReader inner, int[] fields, int uriField) : SplitReader
    {
        private readonly TextArena _arena = new();
        private Utf8Text[] _uris = [];
        private long[] _positions = [];
        private int _rows;

        public override double Progress => inner.Progress;

        public override int Read() => _rows = inner.Read();

        public override ReadOnlySpan<TField> Column<TField>(int index)
        {
            if (fields[index] < uriField)
            {
                return inner.Column<TField>(InnerIndex(index));
            }

            if (_positions.Length < _rows)
            {
                (_uris, _positions) = (new Utf8Text[2 * _rows], new long[2 * _rows]);
            }

            if (fields[index] == uriField)
            {
                _arena.Clear();
                _uris.AsSpan(0, _rows).Fill(_arena.Add(inner.File.Uri));
                return MemoryMarshal.CreateReadOnlySpan(ref Unsafe.As<Utf8Text, TField>(ref _uris[0]), _rows);
            }

            for (int row = 0; row < _rows; row++)
            {
                _positions[row] = inner.Position(row);
            }

            return MemoryMarshal.CreateReadOnlySpan(ref Unsafe.As<long, TField>(ref _positions[0]), _rows);
        }

        public override ColumnVector<TField> Vector<TField>(int index, Selection rows) =>
            fields[index] < uriField ? inner.Vector<TField>(InnerIndex(index), rows) : base.Vector<TField>(index, rows);

        private int InnerIndex(int index) => index - fields.AsSpan(0, index).Count(uriField) - fields.AsSpan(0, index).Count(uriField + 1);

        public override string? Locate(int row) => inner.Locate(row);

        public override void Dispose()
        {
            inner.Dispose();
            _arena.Dispose();
        }
    }
}
