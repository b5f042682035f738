using DryadNet.Storage.Delta;

namespace DryadNet;

public sealed partial class DryadContext
{
    /// <summary>
    /// The rows of a Delta Lake table as it is when this is called, or at an earlier version. Only the columns that the query uses are
    /// read, and its conditions skip files by their partition values and statistics.
    /// </summary>
    /// <param name="uri">The table's folder, which this process must be able to read too.</param>
    /// <param name="version">Default: the latest.</param>
    public IQueryable<T> ReadDelta<T>(string uri, long? version = null)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(version ?? 0, nameof(version));
        DeltaTable table = Provider.OpenDelta(uri, version);
        return Source<T>(new DeltaSource<T>(table), () => new Storage.Untyped.DeltaRowSource(table));
    }
}
