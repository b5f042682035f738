namespace DryadNet.Cluster.Tests;

/// <summary>Three workers for the tests that do them no harm.</summary>
[CollectionDefinition(nameof(SharedCluster))]
public sealed class SharedCluster : ICollectionFixture<SharedCluster>, IDisposable
{
    private DryadContext _context;

    public DryadContext Context => _context ??= Cluster.Connect(TestCluster.Predictable with { PartitionBytes = null });

    internal TestCluster Cluster { get; } = new(workers: 3);

    public void Dispose()
    {
        _context?.Dispose();
        Cluster.Dispose();
    }
}

/// <summary>For the tests that kill, stop and add workers. Each begins with <see cref="TestCluster.With"/>.</summary>
[CollectionDefinition(nameof(ExpendableCluster))]
public sealed class ExpendableCluster : ICollectionFixture<ExpendableCluster>, IDisposable
{
    internal TestCluster Cluster { get; } = new(workers: 0);

    public void Dispose() => Cluster.Dispose();
}

/// <summary>The same with a short lease, for the tests that wait one out.</summary>
[CollectionDefinition(nameof(ImpatientCluster))]
public sealed class ImpatientCluster : ICollectionFixture<ImpatientCluster>, IDisposable
{
    internal TestCluster Cluster { get; } = new(workers: 0, lease: "5s");

    public void Dispose() => Cluster.Dispose();
}
