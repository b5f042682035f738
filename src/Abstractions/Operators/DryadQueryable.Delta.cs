namespace DryadNet;

public static partial class DryadQueryable
{
    /// <summary>Writes one new version of a Delta Lake table, which is created if there is none, and waits.</summary>
    public static JobStatus WriteDelta<T>(
        this IQueryable<T> source,
        string uri,
        WriteOptions? write = null,
        CancellationToken cancellationToken = default
    ) => Write(DryadOutput.Delta(source, uri, write), cancellationToken);

    /// <summary>
    /// Inserts into a Delta Lake table, or updates the row with the same keys, and waits. Of several elements with one key the last counts.
    /// Only the files that hold changed keys are rewritten.
    /// </summary>
    public static JobStatus UpsertDelta<T>(
        this IQueryable<T> source,
        string uri,
        UpsertOptions<T> upsert,
        CancellationToken cancellationToken = default
    ) => Write(DryadOutput.UpsertDelta(source, uri, upsert), cancellationToken);
}
