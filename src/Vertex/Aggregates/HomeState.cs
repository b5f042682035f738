namespace DryadNet.Vertex;

/// <summary>Checks the promise of AssumePartitionedBy for one key: all its rows come from one partition.</summary>
internal struct HomeState
{
    public bool Has;
    private int _partition;

    public void Add(int partition, object?[] key)
    {
        if (Has && partition != _partition)
        {
            throw new DryadException(
                $"AssumePartitionedBy does not hold: the key '{string.Join(", ", key)}' is in more than one partition or file. Leave it out, or use HashPartition."
            );
        }

        (Has, _partition) = (true, partition);
    }
}
