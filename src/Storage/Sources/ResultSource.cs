using System.Linq.Expressions;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>A bad record, and how many of its batch's good rows come before it.</summary>
internal readonly record struct Reject(int RowsBefore, ReadError Error);

/// <summary>A source of files that can go on after a bad record.</summary>
internal interface IRejectingSource
{
    /// <summary>
    /// A reader that adds the bad records to the list, in order. Its Read also returns, perhaps with no rows, when it has added some.
    /// </summary>
    PieceReader OpenPiece(FilePiece piece, ScanRequest request, VertexContext context, List<Reject> rejects);
}

/// <summary>
/// The records of a file source as <see cref="ReadResult{T}"/>. A reject is a row like any other, so it is written exactly once however
/// often its split is read. After the source's own fields come two flags and the members of the error.
/// </summary>
/// <param name="Inner">An <see cref="IRejectingSource"/>.</param>
/// <param name="GoodField">The number of its fields.</param>
internal sealed record ResultSource<T>(FileSource Inner, int GoodField) : DataSource
{
    private enum Extra
    {
        IsGood,
        IsBad,
        Uri,
        Line,
        Column,
        Text,
        Message,
    }

    public override SourceSchema Schema()
    {
        LambdaExpression value = Inner.ElementSchema().Shape;
        ParameterExpression[] extras = Array.ConvertAll(Enum.GetValues<Extra>(), extra => Expression.Parameter(TypeOf(extra), $"{extra}"));
        Expression error = Expression.New(typeof(ReadError).GetConstructors()[0], extras[(int)Extra.Uri..].Select(SourceFields.ValueOf));
        Expression result = Expression.New(
            typeof(ReadResult<T>).GetConstructors()[0],
            Expression.Condition(extras[(int)Extra.IsGood], value.Body, Expression.Default(typeof(T))),
            Expression.Condition(extras[(int)Extra.IsBad], error, Expression.Default(typeof(ReadError)))
        );
        return new SourceSchema(Expression.Lambda(result, [.. value.Parameters, .. extras]));
    }

    // Counting the lines while listing spares each piece with a reject from counting all those before it.
    public override IReadOnlyList<Split> List(ScanRequest request, VertexContext context) =>
        (Inner with { NumbersRows = true }).List(Narrow(request), context);

    public override SplitReader Open(Split split, ScanRequest request, VertexContext context) =>
        new FileSplitReader(
            (FileSplit)split,
            piece =>
            {
                List<Reject> rejects = [];
                return new Reader(
                    ((IRejectingSource)Inner).OpenPiece(piece, Narrow(request), context, rejects),
                    rejects,
                    request,
                    GoodField
                );
            }
        );

    public override string ToString() => $"{Inner}.WithErrors()";

    private static Type TypeOf(Extra extra) =>
        extra switch
        {
            Extra.IsGood or Extra.IsBad => typeof(bool),
            Extra.Line => typeof(long),
            _ => typeof(Utf8Text),
        };

    // A condition says nothing of a reject's fields, which are zero.
    private ScanRequest Narrow(ScanRequest request) =>
        request with
        {
            Fields = Array.FindAll(request.Fields, field => field < GoodField),
            Conditions = [],
        };

    /// <summary>Each batch is a run of good rows or a run of rejects.</summary>
    private sealed class Reader(PieceReader inner, List<Reject> rejects, ScanRequest request, int goodField) : PieceReader
    {
        private readonly int[] _innerIndexes =
        [
            .. request.Fields.Select((_, index) => request.Fields.Take(index).Count(field => field < goodField)),
        ];
        private readonly TextArena _texts = new();
        private readonly object?[] _own = new object?[request.Fields.Length];
        private int _innerRows;
        private int _nextRow;
        private int _nextReject;
        private int _first;
        private int _rows;
        private bool _isGood;

        public override double Progress => inner.Progress;

        public override int Read()
        {
            _texts.Clear();
            if (_nextRow == _innerRows && _nextReject == rejects.Count)
            {
                rejects.Clear();
                (_innerRows, _nextRow, _nextReject) = (inner.Read(), 0, 0);
            }

            _isGood = IsGoodNext();
            (_first, _nextRow) = _isGood ? (_nextRow, GoodEnd()) : (_nextReject, _nextRow);
            while (!_isGood && _nextReject < Math.Min(rejects.Count, _first + BatchColumn.Rows) && !IsGoodNext())
            {
                _nextReject++;
            }

            return _rows = (_isGood ? _nextRow : _nextReject) - _first;
        }

        public override ReadOnlySpan<TField> Column<TField>(int index)
        {
            var extra = (Extra)(request.Fields[index] - goodField);
            if (extra < 0 && _isGood)
            {
                return inner.Column<TField>(_innerIndexes[index]).Slice(_first, _rows);
            }

            var values = (TField[])(_own[index] ??= new TField[BatchColumn.Rows]);
            if (values is bool[] flags && extra >= 0)
            {
                flags.AsSpan(0, _rows).Fill(_isGood == (extra == Extra.IsGood));
            }
            else if (_isGood)
            {
                Array.Clear(values, 0, _rows);
            }
            else if (extra >= 0)
            {
                Fill(values, extra);
            }

            return values.AsSpan(0, _rows);
        }

        public override long Position(int row) => _isGood ? inner.Position(_first + row) : rejects[_first + row].Error.Line;

        public override string? Locate(int row) =>
            _isGood ? inner.Locate(_first + row) : $"{rejects[_first + row].Error.Uri}, line {Position(row)}";

        public override void Dispose()
        {
            inner.Dispose();
            _texts.Dispose();
        }

        private int GoodEnd() => _nextReject < rejects.Count ? rejects[_nextReject].RowsBefore : _innerRows;

        private bool IsGoodNext() => _nextRow < GoodEnd();

        private void Fill(Array values, Extra extra)
        {
            for (int row = 0; row < _rows; row++)
            {
                ReadError error = rejects[_first + row].Error;
                if (values is long[] lines)
                {
                    lines[row] = error.Line;
                    continue;
                }

                string? text = extra switch
                {
                    Extra.Uri => error.Uri,
                    Extra.Column => error.Column,
                    Extra.Text => error.Text,
                    _ => error.Message,
                };

                // A message may quote text that was cut between the halves of a surrogate pair, which the encoder replaces.
                ((Utf8Text[])values)[row] = text is null ? default : _texts.Add(System.Text.Encoding.UTF8.GetBytes(text));
            }
        }
    }
}
