namespace DryadNet;

/// <summary>
/// A source of your own, for ReadFrom. It travels to the workers like a captured value, and so do its splits. Several threads may use
/// one instance at once.
/// </summary>
/// <typeparam name="T">An element.</typeparam>
/// <typeparam name="TSplit">Data that names a piece of the source, such as a path or a range of keys.</typeparam>
public interface IDryadSource<out T, TSplit>
{
    /// <summary>The pieces of the source, in its order. Each becomes a partition. It may be called more than once for a job.</summary>
    /// <param name="wanted">About how many would keep the job's cores busy. Any other number will do.</param>
    IEnumerable<TSplit> Split(int wanted);

    /// <summary>The elements of one piece. It may be called several times for a piece, and should give the same elements each time.</summary>
    IEnumerable<T> Read(TSplit split, CancellationToken cancellationToken);

    /// <summary>
    /// The names of the workers on whose own disks the split lies. If any are named, only they read it. A local or debug context has no
    /// workers, and reads every split itself.
    /// </summary>
    IEnumerable<string> Locations(TSplit split) => [];
}
