using System.Text.Json;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>A stored table: a folder of parts in DryadNet's own format, whose manifest also says how they lie.</summary>
internal sealed record TableSink<T> : FileSink
{
    private readonly string _collation = TableInfo.CurrentCollation;

    public TableSink(string uri, WriteOptions write)
        : base(Uris.AsFolder(Uris.Resolve(uri)), write, typeof(T))
    {
        if (Shipping.Refusal(typeof(T)) is { } refusal)
        {
            throw new DryadPlanException($"The table '{Uri}' cannot store its elements: {refusal}. Select only data.");
        }
    }

    public override string Extension => TableInfo.Extension;

    public override CompressionKind Compression => CompressionKind.None;

    public override bool Concatenates => false;

    protected override string OperatorName => "ToDryadTable";

    public override FormatWriter<TElement> OpenFormat<TElement>(Stream stream, VertexContext context) => new TableWriter<TElement>(stream);

    public override JsonElement? Describe(Manifest? kept, int partitions)
    {
        StoredSchema schema = TableBinding<T>.Own.Schema;

        // Folders regroup each partition, and added parts start the order again.
        var info = new TableInfo(
            schema,
            partitions,
            Layout is not null && (Layout.PartitionCount == partitions || Layout.PartitionCount <= 0) ? [.. Layout.HashKeys] : [],
            Layout is not null && PartitionBy.Length == 0 && kept is null ? [.. Layout.Order] : [],
            StableHash.Version,
            _collation,
            Array.ConvertAll(PartitionBy, member => TableFolders.StoredMember(typeof(T), member))
        )
        {
            Ranges = Layout?.PartitionCount == partitions ? Layout.Ranges : null,
        };
        if (kept is null)
        {
            return info.ToJson();
        }

        TableInfo old = TableInfo.Of(kept).For(schema, _collation);
        try
        {
            if (TableBinding<T>.For(old.Schema.ToJson()).HasColumns != TableBinding<T>.Own.HasColumns)
            {
                throw new SchemaMismatchException($"its elements were stored as {old.Schema.Display(0)}");
            }
        }
        catch (SchemaMismatchException e)
        {
            throw new DryadException(
                $"Cannot add elements of {typeof(T).Display()} to the table '{Uri}': {e.Message}. Use that type, or Replace.",
                e
            );
        }

        info = info with { FolderMembers = [.. info.FolderMembers.Zip(old.FolderMembers, (own, before) => own == before ? own : "")] };
        info = old.Ranges == info.Ranges ? info : info with { Ranges = null };
        return (old.Partitions == partitions && old.HashKeys.SequenceEqual(info.HashKeys) ? info : info with { HashKeys = [] }).ToJson();
    }
}
