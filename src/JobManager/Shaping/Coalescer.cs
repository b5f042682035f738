namespace DryadNet.Scheduling.Model;

/// <summary>Gathers consecutive partitions into vertices of about equal size. An empty partition goes with a neighbour.</summary>
internal sealed class Coalescer
{
    /// <summary>Below this, handing out the work costs more than doing it.</summary>
    public const long TinyBytes = 64 << 10;

    private const long LargestVertexBytes = 256 << 20;
    private const long LargestOrderedVertexBytes = 32 << 20;

    private readonly double[] _weights;
    private readonly int _slots;
    private readonly long? _partitionBytes;
    private readonly int _nonEmpty;

    public Coalescer(double[] weights, int slots, long? partitionBytes)
    {
        (_weights, _slots, _partitionBytes) = (weights, slots, partitionBytes);
        foreach (double weight in weights)
        {
            Total += weight;
            _nonEmpty += weight > 0 ? 1 : 0;
        }
    }

    public double Total { get; }

    /// <summary>
    /// How many vertices to aim for. Several for each slot even out the load, but each one aggregates and fills buckets of its own,
    /// so a stage gets them only as it grows.
    /// </summary>
    /// <param name="spreads">Whether the stage may need much time for few bytes.</param>
    /// <param name="isCluster">Whether slots may differ in speed.</param>
    public int VertexCount(bool spreads, bool isCluster)
    {
        double slotBytes = Total / _slots;
        int perSlot =
            slotBytes >= (isCluster ? 16 << 20 : 128 << 20) ? 4
            : slotBytes >= 1 << 20 || (spreads && isCluster) ? 2
            : 1;
        double count = spreads ? _slots * perSlot : Math.Min(_slots * perSlot, Math.Ceiling(Total / TinyBytes));
        double forSize = _partitionBytes is { } bytes ? Math.Ceiling(Total / bytes) : Math.Ceiling(slotBytes / LargestVertexBytes) * _slots;
        bool isBound = _partitionBytes is not null || Total > count * LargestVertexBytes;
        return (int)Math.Clamp(isBound ? Math.Max(count, forSize) : count, 1, 1 << 30);
    }

    /// <param name="stage">Whose vertices they are.</param>
    /// <param name="count">How many to aim for.</param>
    /// <param name="startsSmall">
    /// Whether the first rows may be all that is wanted, so that sizes start small and grow with each wave.
    /// </param>
    public List<Vertex> Cut(Stage stage, int count, bool startsSmall)
    {
        var vertices = new List<Vertex>();
        double left = Total;
        int nonEmptyLeft = _nonEmpty;
        double cap =
            stage.Role == Jobs.StageRole.Commit
                ? double.MaxValue
                : _partitionBytes ?? (startsSmall ? LargestOrderedVertexBytes : LargestVertexBytes);
        for (int first = 0, end = 0; first < _weights.Length; first = end)
        {
            int verticesLeft = Math.Max(count - vertices.Count, 1);
            double limit = startsSmall ? Math.Min(cap, Math.ScaleB(TinyBytes, 2 * (vertices.Count / _slots))) : cap;
            double target = !startsSmall ? left / verticesLeft : Total / count,
                bytes = 0;
            for (; end < _weights.Length; end++)
            {
                double weight = _weights[end];
                bool isFull =
                    bytes + weight > limit
                    || (verticesLeft > 1 && nonEmptyLeft < verticesLeft)
                    || ((verticesLeft > 1 || startsSmall) && bytes + (weight / 2) > target);
                if (weight > 0 && bytes > 0 && isFull)
                {
                    break;
                }

                bytes += weight;
                nonEmptyLeft -= weight > 0 ? 1 : 0;
            }

            left -= bytes;
            vertices.Add(new Vertex(stage, first, end - first, bytes));
        }

        return vertices;
    }
}
