using System.Linq.Expressions;
using System.Runtime.ExceptionServices;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Reads a source that the user wrote.</summary>
internal sealed record OwnSource<T, TSplit>(IDryadSource<T, TSplit> Source) : DataSource, IWrapsUserValue
{
    private const int MostSplits = 1 << 20;
    private const int SplitsForEachSlot = 4;
    private const int MostBatchRows = 256;

    // Nothing tells how large a split is. Taken to be large, it gets a vertex to itself and is not broadcast on a guess.
    private const long AssumedSplitBytes = 256L << 20;
    private const long MostAssumedBytes = 1024 * AssumedSplitBytes;

    public object UserValue => Source;

    public override SourceSchema Schema()
    {
        ParameterExpression element = Expression.Parameter(typeof(T), "element");
        return new SourceSchema(Expression.Lambda(element, element));
    }

    public override IReadOnlyList<Split> List(ScanRequest request, VertexContext context)
    {
        IEnumerable<TSplit> listed = Source.Split(SplitsForEachSlot * context.Job.Slots) ?? throw ReturnedNull(nameof(Source.Split));
        TSplit[] splits = [.. Operators.InMemoryOperators.Watch(listed, context.Cancellation).Take(MostSplits + 1)];
        if (splits.Length > MostSplits)
        {
            throw new DryadException($"{this} has more than {MostSplits} splits, which is the limit. Make each split larger.");
        }

        long bytes = context.Job.Settings.PartitionBytes ?? Math.Min(AssumedSplitBytes, MostAssumedBytes / Math.Max(splits.Length, 1));
        return
        [
            .. splits.Select(
                (split, index) => new Piece(bytes, UserValues.Travelling(split, $"A split of {this}"), index) { Workers = WorkersOf(split) }
            ),
        ];
    }

    public override SplitReader Open(Split split, ScanRequest request, VertexContext context) =>
        new Reader(
            ReusedObjects
                .Guard(Source.Read(((Piece)split).Own, context.Cancellation) ?? throw ReturnedNull(nameof(Source.Read)))
                .GetEnumerator(),
            split
        );

    public override string ToString() => $"ReadFrom({Types.Name(Source.GetType())})";

    private string[]? WorkersOf(TSplit split)
    {
        string[] names =
        [
            .. (Source.Locations(split) ?? throw ReturnedNull(nameof(Source.Locations))).Distinct().Order(StringComparer.Ordinal),
        ];
        return names.Any(string.IsNullOrEmpty)
                ? throw new DryadException($"{this} has a location that is no worker's name, but null or empty.")
            : names.Length == 0 ? null
            : names;
    }

    private DryadException ReturnedNull(string method) => new($"{method} of {this} returned null. Return an empty sequence instead.");

    private sealed record Piece(long Bytes, TSplit Own, int Index) : Split(Bytes)
    {
        // This goes into the job's log, and the user's split may hold a secret.
        public override string ToString() => FormattableString.Invariant($"split {Index}");
    }

    private sealed class Reader(IEnumerator<T> elements, Split split) : SplitReader
    {
        private readonly T[] _batch = new T[MostBatchRows];
        private ExceptionDispatchInfo? _error;
        private int _rows;
        private bool _ended;

        public override double Progress => _ended ? 1 : 0;

        public override int Read()
        {
            // Batches start small, so that a query which wants few elements of a slow source waits for few.
            int wanted = Math.Clamp(2 * _rows, 1, MostBatchRows);
            _rows = 0;
            _error?.Throw();
            try
            {
                while (_rows < wanted && !(_ended = _ended || !elements.MoveNext()))
                {
                    _batch[_rows] = elements.Current;
                    _rows++;
                }
            }
            catch (Exception error) when (_rows > 0)
            {
                // The elements before it come first, and may be all that is wanted.
                _error = ExceptionDispatchInfo.Capture(error);
            }

            return _rows;
        }

        public override ReadOnlySpan<TField> Column<TField>(int index) => new((TField[])(object)_batch, 0, _rows);

        public override string Locate(int row) => split.ToString();

        public override void Dispose() => elements.Dispose();
    }
}
