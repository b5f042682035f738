using System.Collections;
using System.Linq.Expressions;

namespace DryadNet;

/// <summary>A partitioned dataset that remembers its schema, partitioning and order.</summary>
public abstract class DryadTable<T> : IQueryable<T>, IDisposable
{
    private protected DryadTable(int partitionCount, long recordCount)
    {
        PartitionCount = partitionCount;
        RecordCount = recordCount;
    }

    /// <summary>How many partitions the table has.</summary>
    public int PartitionCount { get; }

    /// <summary>How many elements the table has.</summary>
    public long RecordCount { get; }

    /// <inheritdoc />
    public Type ElementType => typeof(T);

    /// <inheritdoc />
    public Expression Expression => Query.Expression;

    /// <inheritdoc />
    public IQueryProvider Provider => Query.Provider;

    /// <summary>The query that reads the table.</summary>
    private protected abstract IQueryable<T> Query { get; }

    /// <inheritdoc />
    public IEnumerator<T> GetEnumerator() => Query.GetEnumerator();

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    /// <summary>Frees a materialized table. A stored table is left as it is.</summary>
    public void Dispose()
    {
        Free();
        GC.SuppressFinalize(this);
    }

    private protected abstract void Free();
}
