namespace DryadNet;

/// <summary>
/// An output of your own, for WriteTo. It travels to the workers like a captured value, so on a cluster its methods run on copies of it.
/// Several threads may use one instance at once.
/// </summary>
/// <typeparam name="T">An element.</typeparam>
/// <typeparam name="TPart">Data that names what was staged for one partition, such as the path of a temporary file.</typeparam>
public interface IDryadSink<in T, TPart>
{
    /// <summary>
    /// Stores a partition where readers do not see it yet. It may run several times for one index, also at the same time, so each call
    /// must stage under a name of its own.
    /// </summary>
    TPart Stage(IEnumerable<T> partition, int index, CancellationToken cancellationToken);

    /// <summary>Shows the output. It runs at most once, and gets one part for each partition, in order.</summary>
    void Commit(IReadOnlyList<TPart> parts);

    /// <summary>Removes what was staged. It is called when the job fails or is cancelled, also if that happens during or after the commit.</summary>
    void Abort();
}
