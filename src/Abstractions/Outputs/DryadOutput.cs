using DryadNet.Outputs;

namespace DryadNet;

/// <summary>
/// A query and where it goes, for Submit. A uri ending in / is a folder with a file for each partition; any other is one file.
/// </summary>
public sealed partial class DryadOutput
{
    private DryadOutput(IQueryable source, OutputTarget target)
    {
        ArgumentNullException.ThrowIfNull(source);
        Source = source;
        Target = target;
    }

    internal IQueryable Source { get; }

    internal OutputTarget Target { get; }

    /// <summary>A stored table, which remembers its schema, partitioning and order. It is always a folder.</summary>
    public static DryadOutput Table<T>(IQueryable<T> source, string uri, WriteOptions? write = null) =>
        new(source, new TableTarget(uri, write ?? new()));

    /// <summary>UTF-8 text, one line for each element.</summary>
    public static DryadOutput Lines(IQueryable<string> source, string uri, WriteOptions? write = null) =>
        new(source, new LinesTarget(uri, write ?? new()));

    /// <summary>Fixed-size binary records: each element's bytes.</summary>
    public static DryadOutput Records<T>(IQueryable<T> source, string uri, WriteOptions? write = null)
        where T : unmanaged => new(source, new RecordsTarget(uri, write ?? new()));
}
