using System.Globalization;
using DryadNet.Outputs;
using DryadNet.Storage.Mapping;
using DryadNet.Storage.Parquet;

namespace DryadNet.Storage.Delta;

/// <summary>A write to a Delta table, with the version that the client found there.</summary>
/// <param name="Uri">The table's folder.</param>
/// <param name="Old">Null if there is no table yet.</param>
/// <param name="Options">For an upsert, Append.</param>
internal sealed record DeltaWrite(string Uri, DeltaTable? Old, WriteOptions Options) : OutputTarget
{
    private const string LastIdProperty = "delta.columnMapping.maxColumnId";

    /// <summary>For an upsert, the members that are its keys.</summary>
    public string[]? Keys { get; init; }

    /// <summary>Members that are not written.</summary>
    public string[] Ignored { get; init; } = [];

    public bool ReplacesAll => Options is { Mode: WriteMode.Replace, Partition: null };

    public static DeltaWrite Open(string uri, WriteOptions options)
    {
        uri = Uris.AsFolder(Uris.Resolve(uri));
        return new DeltaWrite(uri, DeltaTable.TryOpen(uri), options);
    }

    public DataSink Sink(Type elementType) =>
        Keys is null
            ? new DeltaSink(this, elementType)
            : Vertex.Generics.New<DataSink>(
                typeof(UpsertSink<>),
                elementType.GenericTypeArguments,
                new DeltaSink(this, elementType.GenericTypeArguments[0]),
                Keys
            );

    /// <summary>The members that go into the table, less those that are named.</summary>
    public static Member[] Members(Type element, string[] without) => NestedTypes.Written(element, without);

    /// <summary>The options, with the table's own partitioning if they name none.</summary>
    public WriteOptions OptionsFor(Type element)
    {
        Member[] members = Members(element, Ignored);
        int[] found = ColumnNames.Find(members.Select(member => member.Column), Old?.Schema.Names ?? []);
        int[] own = [.. (Old?.PartitionFields ?? []).Select(column => Array.IndexOf(found, Array.IndexOf(Old!.Schema.Fields, column)))];
        return Options.PartitionBy.Count > 0 || (own.Contains(-1) && ReplacesAll) ? Options
            : own.Contains(-1)
                ? throw Misfit(element, $"no member fills its partition column '{Old!.PartitionFields[Array.IndexOf(own, -1)].Name}'")
            : Options with { PartitionBy = Array.ConvertAll(own, member => members[member].Name) };
    }

    /// <summary>
    /// The table as the write leaves it, apart from its files and its version, and its columns that no member fills. It throws if the write
    /// is not allowed.
    /// </summary>
    public (DeltaTable Table, string[] Unfilled) TableFor(Type element, string[] partitionBy)
    {
        NestedTypes.CheckWritable(element, Ignored);
        _ = Members(element, [.. Ignored, .. partitionBy]);
        CheckAllowed();
        Member[] members = Members(element, Ignored);
        int? lastId = Old is { ColumnMapping: not "none" }
            ? Math.Max(
                int.TryParse(Old.Property(LastIdProperty), CultureInfo.InvariantCulture, out int known) ? known : 0,
                Old.Schema.AllFields().Max(field => field.Id)
            )
            : null;
        var fit = new SchemaFit(lastId);
        StructType schema = fit.Fit(members, Old?.Schema);

        // A table whose columns are just the members keeps its types and comments.
        if (Old is not null && ReplacesAll && (fit.Problem is not null || fit.Unfilled.Count > 0))
        {
            schema = (fit = new SchemaFit(lastId)).Fit(members, existing: null);
        }

        string? problem =
            fit.Problem
            ?? (
                Keys is not null && fit.Unfilled.Find(each => each.Path.Length > 0) is ({ } path, var field)
                    ? $"an upsert replaces a nested value whole, and no member fills '{path}{field}'"
                    : null
            );
        if (problem is not null)
        {
            throw Misfit(element, problem);
        }

        int[] found = ColumnNames.Find(members.Select(member => member.Column), schema.Names);
        string[] partitions = Array.ConvertAll(
            partitionBy,
            name => schema.Names[found[Array.FindIndex(members, member => member.Name == name)]]
        );
        string[] before = [.. Old?.PartitionFields.Select(column => column.Name) ?? partitions];
        if (!partitions.SequenceEqual(before) && (!ReplacesAll || Old!.IsClustered))
        {
            throw new DryadPlanException(
                $"Cannot write rows partitioned by [{string.Join(", ", partitions)}] to the Delta table '{Uri}', which is partitioned by "
                    + $"[{string.Join(", ", before)}]. Leave PartitionBy out{(ReplacesAll ? ", since the table is clustered" : ", or use Replace")}."
            );
        }

        return (WithSchema(schema, partitions, fit.LastId), [.. fit.Unfilled.Select(each => each.Path + each.Name)]);
    }

    private DeltaTable WithSchema(StructType schema, string[] partitions, int? lastId)
    {
        string json = schema.ToJson().ToJsonString();
        if (
            Old is not null
            && json == Old.Schema.ToJson().ToJsonString()
            && partitions.SequenceEqual(Old.PartitionFields.Select(column => column.Name))
        )
        {
            return Old;
        }

        TableMetadata metadata =
            Old?.Metadata
            ?? new TableMetadata(
                $"{Guid.NewGuid()}",
                json,
                Format: new("parquet", []),
                CreatedTime: DateTimeOffset.UtcNow.ToUnixTimeMilliseconds()
            );
        Dictionary<string, string?> properties = new(metadata.Configuration ?? []);
        if (lastId is int id)
        {
            properties[LastIdProperty] = id.ToString(CultureInfo.InvariantCulture);
        }

        return new DeltaTable(
            Uri,
            Old?.Version ?? -1,
            TableFeatures.For(Old?.Protocol ?? TableFeatures.Oldest, schema),
            metadata with
            {
                SchemaString = json,
                PartitionColumns = partitions,
                Configuration = properties,
            }
        );
    }

    private void CheckAllowed()
    {
        if (Old is null)
        {
            return;
        }

        if (Options is { Mode: WriteMode.ErrorIfExists, Partition: null })
        {
            throw StagedOutput.AlreadyExists(Uri);
        }

        TableFeatures.CheckWritable(Old);
        if (Keys is not null && Old.IsOn(TableFeatures.ChangeDataFeed))
        {
            throw TableFeatures.Unwritable(Old, "the writer feature changeDataFeed for an upsert");
        }
    }

    private DryadPlanException Misfit(Type element, string problem) =>
        new(
            $"Cannot write rows of {Types.Name(element)} to the Delta table '{Uri}': {problem}. "
                + (
                    Old is null || ReplacesAll
                        ? "Change the member."
                        : "Write the table's own columns, to which you may add nullable members, or use Replace."
                )
        );
}
