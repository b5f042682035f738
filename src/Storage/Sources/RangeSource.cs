using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Consecutive numbers.</summary>
internal sealed record RangeSource(long Start, long Count, int? Partitions) : DataSource
{
    public const int MostPartitions = 1 << 16;
    private const int BatchRows = 1024;

    // Each number usually stands for far more work than its eight bytes, so ranges are cut as if it were larger.
    private const int AssumedRowBytes = 64;

    public override bool CanSample => true;

    public override SourceSchema Schema() => new(SourceFields.Whole(typeof(long), "number"));

    public override IReadOnlyList<Split> List(ScanRequest request, VertexContext context)
    {
        long bytes = Weigh(Count, context.Job.Settings.PartitionBytes is null ? AssumedRowBytes : sizeof(long));
        int count =
            Partitions
            ?? (int)Math.Clamp(((bytes - 1) / FileSource.SplitBytes(bytes, context)) + 1, 1, Math.Clamp(Count, 1, MostPartitions));
        var splits = new Split[count];
        for (int i = 0; i < count; i++)
        {
            long first = (long)((Int128)Count * i / count);
            splits[i] = new Numbers(Start + first, (long)((Int128)Count * (i + 1) / count) - first, 1);
        }

        return splits;
    }

    public override SplitReader Open(Split split, ScanRequest request, VertexContext context) => new Reader((Numbers)split);

    public override IReadOnlyList<Split> Sample(Split split, int rows)
    {
        var numbers = (Numbers)split;

        // An odd step keeps keys such as n % 1024 from all looking alike.
        long step = (numbers.Count / Math.Max(rows, 1)) | 1;
        return [new Numbers(numbers.First + (step / 2), numbers.Count / step, step)];
    }

    public override string ToString() => FormattableString.Invariant($"Range({Start}, {Count})");

    private static long Weigh(long count, int rowBytes) => Math.Min(count, long.MaxValue / MostPartitions / AssumedRowBytes) * rowBytes;

    private sealed record Numbers(long First, long Count, long Step) : Split(Weigh(Count, AssumedRowBytes))
    {
        public override string ToString() => FormattableString.Invariant($"{Count} numbers from {First}");
    }

    private sealed class Reader(Numbers numbers) : SplitReader
    {
        private readonly long[] _batch = new long[Math.Min(numbers.Count, BatchRows)];
        private long _done;
        private int _rows;

        public override double Progress => numbers.Count == 0 ? 1 : (double)_done / numbers.Count;

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public override int Read()
        {
            _rows = (int)Math.Min(numbers.Count - _done, _batch.Length);
            long step = numbers.Step;
            long next = numbers.First + (_done * step);
            foreach (ref long number in _batch.AsSpan(0, _rows))
            {
                number = next;
                next += step;
            }

            _done += _rows;
            return _rows;
        }

        public override ReadOnlySpan<T> Column<T>(int index) =>
            MemoryMarshal.CreateReadOnlySpan(ref Unsafe.As<long, T>(ref MemoryMarshal.GetArrayDataReference(_batch)), _rows);

        public override void Dispose() { }
    }
}
