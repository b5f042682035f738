using DryadNet.Operators;
using DryadNet.Outputs;
using DryadNet.Storage;
using DryadNet.Storage.Delta;
using DryadNet.Vertex;

namespace DryadNet;

// The client reads a Delta table's log, so that a job is planned for one version and one schema.
internal abstract partial class QueryProvider
{
    public DeltaTable OpenDelta(string uri, long? version)
    {
        using var stores = StoreScope.Enter(StoreSettings.Of(Options), CancellationToken.None);
        return DeltaTable.Open(Uris.AsFolder(Uris.Resolve(uri)), version);
    }

    public DeltaTable? TryOpenDelta(string uri, CancellationToken cancellationToken)
    {
        using var stores = StoreScope.Enter(StoreSettings.Of(Options), cancellationToken);
        return DeltaTable.TryOpen(Uris.AsFolder(Uris.Resolve(uri)));
    }

    private DryadOutput OpenDelta(DryadOutput output, DeltaTarget target, CancellationToken cancellationToken)
    {
        using var stores = StoreScope.Enter(StoreSettings.Of(Options), cancellationToken);
        var write = DeltaWrite.Open(target.Uri, target.Write);
        IQueryable rows = output.Source;
        if (target.Upsert is { } upsert)
        {
            (rows, write) = Generics.Call<(IQueryable, DeltaWrite)>(
                typeof(UpsertQuery),
                nameof(UpsertQuery.Of),
                upsert.GetType().GenericTypeArguments,
                this,
                WrappedProvider.ExpressionOf(rows),
                write,
                upsert
            );
        }

        return output.From(rows, write);
    }
}
