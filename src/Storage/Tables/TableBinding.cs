using System.Collections.Concurrent;
using System.Reflection;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>
/// The codecs between the columns of one schema and elements of <typeparamref name="T"/>. Column 0 holds the elements themselves,
/// unless they are objects: then each member has a column after it, and column 0 holds only the elements that are not plain.
/// </summary>
internal sealed class TableBinding<T>
{
    private static readonly ConcurrentDictionary<string, TableBinding<T>> Known = new();

    private TableBinding(string schemaJson)
    {
        SchemaJson = schemaJson;
        Schema = StoredSchema.Parse(schemaJson);
        var binder = new SchemaBinder(Schema);
        string name = typeof(T).Display();
        Element = (StoredCodec<T>)binder.Declared(0, typeof(T), name);
        if (Schema.Columns is { } columns)
        {
            Members =
                (binder.Exact(Schema.Inside(0), typeof(T), name) as StoredObject<T>)?.Members
                ?? throw new SchemaMismatchException($"its elements were stored as {Schema.Display(0)}");
            Fields = SchemaBinder.Match(columns, typeof(T));
            FieldCodecs =
            [
                .. columns.Zip(Fields, (column, field) => field is null ? null : binder.Declared(column.Type, field.FieldType, name)),
            ];
        }
    }

    public static TableBinding<T> Own => field ??= For(SchemaBuilder.Of(typeof(T)).ToJson());

    public string SchemaJson { get; }

    public StoredSchema Schema { get; }

    public StoredCodec<T> Element { get; }

    public bool HasColumns => Schema.Columns is not null;

    /// <summary>Whether each element starts in column 0 with 1 if it is in the member columns, or with 0 if it follows there.</summary>
    public bool IsMarked => HasColumns && Element is IStoredReference;

    public MemberCodec<T>[] Members { get; } = [];

    /// <summary>For each member column, the field that it fills, if any.</summary>
    public FieldInfo?[] Fields { get; } = [];

    public StoredCodec?[] FieldCodecs { get; } = [];

    public int ColumnCount => 1 + Members.Length;

    /// <summary>It throws <see cref="SchemaMismatchException"/> if they do not fit.</summary>
    public static TableBinding<T> For(string schemaJson) => Known.GetOrAdd(schemaJson, json => new TableBinding<T>(json));
}
