using DryadNet.Operators;

namespace DryadNet.Queries;

/// <summary>A table of twins, as one of the emitted type that the program knows.</summary>
internal sealed class TwinTable<T, TTwin>(DryadTable<TTwin> table) : DryadTable<T>(table.PartitionCount, table.RecordCount)
{
    private protected override IQueryable<T> Query { get; } = Retype((QueryRoot)table.Expression);

    private protected override void Free() => table.Dispose();

    private static IQueryable<T> Retype(QueryRoot root) => root.Owner.CreateQuery<T>(new QueryRoot(root.Owner, root.Source, typeof(T)));
}
