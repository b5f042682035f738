using DryadNet.Storage;

namespace DryadNet;

public sealed partial class DryadContext
{
    /// <summary>The elements of a source of your own: those of its first split, then those of its second, and so on.</summary>
    public IQueryable<T> ReadFrom<T, TSplit>(IDryadSource<T, TSplit> source)
    {
        ArgumentNullException.ThrowIfNull(source);
        return Source<T>(new OwnSource<T, TSplit>(source));
    }
}
