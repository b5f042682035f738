namespace DryadNet.Storage.Parquet;

/// <summary>How a table whose log says more than its files sees one of them.</summary>
internal abstract class ParquetView
{
    /// <summary>The file's fields under the names that the table gives them, at every depth, without those that it has dropped.</summary>
    public abstract StructNode Arrange(StructNode stored);

    /// <summary>The rows that are no longer in the table, ascending and counted from 0.</summary>
    public abstract long[] DeletedRows();
}
