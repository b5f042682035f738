using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Sends a row to the range after the last boundary at or below it.</summary>
internal struct RangeRouter<T, TOps> : IRouter<T>
    where T : struct, IRow<T>
    where TOps : struct, IOrdering<T>
{
    private readonly RowList<Sample<T>> _boundaries;
    private readonly ulong[] _prefixes;
    private readonly bool _splitsTies;
    private TOps _ops;
    private long _partition;
    private long _position;

    public RangeRouter(StageProgram program, TOps ops, int boundaryInput, bool splitsTies)
    {
        (_ops, _splitsTies) = (ops, splitsTies);
        _boundaries = RangeBoundaries.ReadAll<T>(program, boundaryInput);
        _prefixes = new ulong[_boundaries.Count];
        for (int i = 0; i < _prefixes.Length; i++)
        {
            _prefixes[i] = _ops.Prefix(in _boundaries[i].Row);
        }
    }

    public void StartPartition(int partition) => (_partition, _position) = (partition, 0);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public int Route(in T row, int buckets)
    {
        _position++;
        ulong[] prefixes = _prefixes;
        if (prefixes.Length == 0)
        {
            return 0;
        }

        // Without branches, which a random key would mispredict at every other step.
        ulong prefix = _ops.Prefix(in row);
        int below = 0;
        for (int length = prefixes.Length, half; length > 1; length -= half)
        {
            half = length / 2;
            below += half & -Unsafe.BitCast<bool, byte>(prefixes[below + half - 1] < prefix);
        }

        below += Unsafe.BitCast<bool, byte>(prefixes[below] < prefix);
        return below < prefixes.Length && prefixes[below] == prefix ? RouteTie(in row, prefix, below) : below;
    }

    private int RouteTie(in T row, ulong prefix, int low)
    {
        for (int high = _prefixes.Length; low < high;)
        {
            int middle = (low + high) / 2;
            ref Sample<T> boundary = ref _boundaries[middle];
            int order = _prefixes[middle] > prefix ? 1 : _ops.Compare(in boundary.Row, in row);
            if (order == 0 && _splitsTies)
            {
                order =
                    boundary.Partition != _partition
                        ? boundary.Partition.CompareTo(_partition)
                        : boundary.Position.CompareTo(_position - 1);
            }

            (low, high) = order <= 0 ? (middle + 1, high) : (low, middle);
        }

        return low;
    }
}
