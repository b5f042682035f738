using System.Linq.Expressions;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Delta;

/// <summary>A Delta table: Parquet files in the table's own columns, which count once a commit in its log lists them.</summary>
internal sealed record DeltaSink : FileSink
{
    private readonly string[] _ignored;

    public DeltaSink(DeltaWrite write, Type elementType)
        : base(write.Uri, write.OptionsFor(elementType), elementType, hasLog: true)
    {
        (Old, _ignored, IsUpsert) = (write.Old, write.Ignored, write.Keys is not null);
        (Table, Unfilled) = write.TableFor(elementType, PartitionBy);
        FolderNames = Array.ConvertAll(Table.PartitionFields, column => column.PhysicalName);
    }

    /// <summary>The version that the client found, or null if there was no table.</summary>
    public DeltaTable? Old { get; }

    /// <summary>The same with the schema and the protocol that the new files need.</summary>
    public DeltaTable Table { get; }

    /// <summary>The columns that no member fills. They are null in a new row, and keep their values in one that an upsert updates.</summary>
    public string[] Unfilled { get; }

    public bool IsUpsert { get; }

    public override CompressionKind Compression => CompressionKind.None;

    public override string Extension => ".snappy.parquet";

    public override bool Concatenates => false;

    protected override string OperatorName => IsUpsert ? "UpsertDelta" : "WriteDelta";

    public override FormatWriter<T> OpenFormat<T>(Stream stream, VertexContext context)
    {
        Delegate convert = context.Job.Share(
            $"rows of {typeof(T).TypeHandle.Value} for {Uri}",
            () =>
                StoredRows.Compile(
                    typeof(T),
                    DeltaWrite.Members(typeof(T), [.. _ignored, .. PartitionBy]),
                    new StructType([.. Table.Schema.Fields.Except(Table.PartitionFields)])
                )
        );
        return Generics.New<FormatWriter<T>>(
            typeof(DataFileWriter<,>),
            [typeof(T), convert.GetType().GenericTypeArguments[^1]],
            Table,
            convert,
            stream,
            FilesAtOnce,
            context
        );
    }

    public override Func<object?, string?> FolderSpelling(int level, Type member)
    {
        DeltaField column = Table.PartitionFields[level];
        var type = (PrimitiveType)column.Type;
        ParameterExpression boxed = Expression.Parameter(typeof(object));
        Func<object, object> stored = Expression
            .Lambda<Func<object, object>>(
                Expression.Convert(StoredRows.Scalar(Expression.Convert(boxed, member), type, column.Name), typeof(object)),
                boxed
            )
            .Compile();
        return value =>
            (value is null ? null : LoggedValues.Spell(type, stored(value))) switch
            {
                "" => throw new DryadException(
                    $"Cannot write an empty text to the partition column '{column.Name}', because Delta Lake would read it as null. Replace it, or make it null."
                ),
                null when !column.IsNullable => throw new DryadException(
                    $"Cannot write a null to '{column.Name}', which the Delta table declares NOT NULL. Filter it out."
                ),
                var text => text,
            };
    }

    protected override StagedOutput CreateOutput(string token) => new DeltaOutput(this, token);
}
