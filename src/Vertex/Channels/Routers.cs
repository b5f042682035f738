namespace DryadNet.Vertex;

/// <summary>Chooses the bucket of each row of a shuffle.</summary>
internal interface IRouter<T>
{
    void StartPartition(int partition);

    int Route(in T row, int buckets);
}

/// <summary>A router that goes by a hash of a key.</summary>
internal interface IKeyRouter<T> : IRouter<T>
{
    /// <summary>The values of the key's columns.</summary>
    object?[] KeyOf(in T row);
}

/// <summary>Deals the rows out in turn. Each partition starts at another bucket, so that short ones spread too.</summary>
internal struct RoundRobinRouter<T> : IRouter<T>
{
    private uint _next;

    public void StartPartition(int partition) => _next = (uint)partition;

    public int Route(in T row, int buckets) => (int)(_next++ % (uint)buckets);
}
