namespace DryadNet.Storage.Delta;

/// <summary>Which parts of the protocol DryadNet has, and the oldest protocol that a schema needs.</summary>
internal static class TableFeatures
{
    public const string ColumnMapping = "columnMapping";
    public const string ChangeDataFeed = "delta.enableChangeDataFeed";
    private const string TimestampNtz = "timestampNtz";
    private const int ReaderWithFeatures = 3;
    private const int WriterWithFeatures = 7;

    // A table may list the variant features and have no such column. One that it has is refused when a member names it.
    private static readonly string[] Readable =
    [
        ColumnMapping,
        TimestampNtz,
        "deletionVectors",
        "v2Checkpoint",
        "vacuumProtocolCheck",
        "typeWidening",
        "typeWidening-preview",
        "variantType",
        "variantType-preview",
        "variantShredding",
        "variantShredding-preview",
    ];

    // What each writer version added before features had names. Tables often list these and use none.
    private static readonly (int Version, string Name)[] Numbered =
    [
        (2, "appendOnly"),
        (2, "invariants"),
        (3, "checkConstraints"),
        (4, "changeDataFeed"),
        (4, "generatedColumns"),
        (5, ColumnMapping),
        (6, "identityColumns"),
    ];

    private static readonly string[] Writable =
    [
        .. Readable,
        .. Numbered.Select(feature => feature.Name),
        "allowColumnDefaults",
        "domainMetadata",
        "inCommitTimestamp",
        "clustering",
    ];

    // These hold SQL, or ask the writer to make values.
    private static readonly (string Key, string Feature)[] ColumnRules =
    [
        ("delta.invariants", "invariants"),
        ("delta.generationExpression", "generatedColumns"),
        ("delta.identity.start", "identityColumns"),
    ];

    public static TableProtocol Oldest => new(1, 2);

    public static void CheckReadable(DeltaTable table)
    {
        string? needs =
            table.Protocol.MinReaderVersion > ReaderWithFeatures ? $"reader version {table.Protocol.MinReaderVersion}"
            : Lacking(table.Protocol.ReaderFeatures, Readable) is { } features ? $"the reader {features}"
            : table.Metadata.Format is { Provider: not "parquet" } format ? $"the file format '{format.Provider}'"
            : table.ColumnMapping is not ("none" or "name" or "id") ? $"the column mapping mode '{table.ColumnMapping}'"
            : null;
        if (needs is not null)
        {
            throw new DryadPlanException(
                $"The Delta table '{table.Uri}' needs {needs}, which DryadNet lacks. "
                    + "Drop that from the table, or copy its rows to another, with the tool that wrote it."
            );
        }

        _ = table.PartitionFields;
        _ = table.Schema;
    }

    public static void CheckWritable(DeltaTable table)
    {
        CheckReadable(table);
        string? needs =
            table.Protocol.MinWriterVersion > WriterWithFeatures ? $"writer version {table.Protocol.MinWriterVersion}"
            : Lacking(table.Protocol.WriterFeatures, Writable) is { } features ? $"the writer {features}"
            : table.Metadata.Configuration?.Keys.FirstOrDefault(key => key.StartsWith("delta.constraints.", StringComparison.Ordinal))
                is { } constraint
                ? $"the writer feature checkConstraints (for {constraint})"
            : (
                from field in table.Schema.AllFields()
                from rule in ColumnRules
                where field.Metadata.ContainsKey(rule.Key)
                select $"the writer feature {rule.Feature} (for its column '{field.Name}')"
            ).FirstOrDefault();
        if (needs is not null)
        {
            throw Unwritable(table, needs);
        }
    }

    public static DryadPlanException Unwritable(DeltaTable table, string needs) =>
        new(
            $"Cannot write the Delta table '{table.Uri}': it needs {needs}, which DryadNet lacks. "
                + "Write another table, and merge that into this one with the tool that made it."
        );

    /// <summary>The protocol itself if it serves the schema, and otherwise the least upgrade.</summary>
    public static TableProtocol For(TableProtocol protocol, StructType schema)
    {
        if (
            protocol.ReaderFeatures?.Contains(TimestampNtz) == true
            || !schema.All().Contains(new PrimitiveType(PrimitiveType.TimestampNtz))
        )
        {
            return protocol;
        }

        string[] readers = protocol.ReaderFeatures ?? (protocol.MinReaderVersion == 2 ? [ColumnMapping] : []);
        IEnumerable<string> writers =
            protocol.WriterFeatures
            ?? Numbered
                .Where(feature => feature.Version <= protocol.MinWriterVersion && feature.Name != ColumnMapping)
                .Select(feature => feature.Name);
        return new TableProtocol(
            ReaderWithFeatures,
            WriterWithFeatures,
            [.. readers, TimestampNtz],
            [.. writers.Union([.. readers, TimestampNtz])]
        );
    }

    private static string? Lacking(string[]? needed, string[] known) =>
        (needed ?? []).Except(known).ToArray() switch
        {
            [] => null,
            [var only] => $"feature {only}",
            var several => $"features {string.Join(", ", several)}",
        };
}
