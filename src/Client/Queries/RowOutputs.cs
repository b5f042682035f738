using System.Collections;
using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Jobs;
using DryadNet.Operators;
using DryadNet.Outputs;
using DryadNet.Planner.Expressions;
using DryadNet.Storage;
using DryadNet.Storage.Mapping;
using DryadNet.Storage.Untyped;
using DryadNet.Vertex;

namespace DryadNet.Queries;

/// <summary>
/// Turns outputs of <see cref="DryadRow"/> into outputs of an emitted class with a field for each column, since a header, a Parquet schema
/// or a table must be known before the first row is written. The plan tells the columns of rows that come from a source. Other rows are
/// materialized, so that the query runs once, and then looked through.
/// </summary>
/// <param name="provider">The context's provider.</param>
/// <param name="trustsSamples">
/// Whether to go by the types that a sample suggested, in which case a row that does not fit them fails the job with a
/// <see cref="BeyondSampleException"/>. The caller then starts again, so that is done only for a query that may run twice.
/// </param>
/// <param name="token">Cancels the jobs that find the columns.</param>
internal sealed class RowOutputs(QueryProvider provider, bool trustsSamples, CancellationToken token) : IDisposable
{
    private static readonly MethodInfo Written = typeof(DryadRow).GetMethod(nameof(DryadRow.Written), TypeFacts.DeclaredInstance)!;

    private readonly Dictionary<Expression, (DryadTable<DryadRow> Rows, CellType Type, string? Name)> _tables = [];

    /// <summary>JSON names the cells of each row, and a table or a sink of the user's takes the rows as they are.</summary>
    public static bool NeedsColumns(DryadOutput output) =>
        output.Source is IQueryable<DryadRow> or IQueryable<SqlChange<DryadRow>>
        && output.Target is CsvTarget or ParquetTarget or DeltaTarget or SqlTarget or JsonLinesTarget { Write.PartitionBy.Count: > 0 };

    public DryadOutput Typed(DryadOutput output)
    {
        OutputTarget target = output.Target;
        (Expression query, UpsertOptions<DryadRow>? upsert) = RowUpserts.Of(target, WrappedProvider.ExpressionOf(output.Source));
        (IQueryable<DryadRow> rows, Field[] fields) = ColumnsOf(provider.CreateQuery<DryadRow>(query));
        fields = target is DeltaTarget delta ? AsInTable(fields, delta) : fields;
        fields = fields.Length == 0 ? OfOtherPartitions(target) : fields;
        if (fields.Length == 0)
        {
            return Empty(target, rows);
        }

        // A format without nesting gets JSON text.
        IQueryable records = Select(
            rows,
            [
                .. fields.Select(field =>
                    target is CsvTarget or SqlTarget && field.Type.Kind != CellKind.Scalar ? field with { Type = CellType.Null } : field
                ),
            ]
        );
        return upsert is null ? new DryadOutput(records, target) : RowUpserts.Output(records, target, upsert);
    }

    /// <summary>A job that has started keeps the tables that it reads.</summary>
    public void Dispose() => _tables.Values.ToList().ForEach(table => table.Rows.Dispose());

    /// <summary>With no rows there are no columns to go by. What would be added to is left alone, and what is replaced becomes empty.</summary>
    private static DryadOutput Empty(OutputTarget target, IQueryable<DryadRow> rows)
    {
        WriteOptions? write = (target as CsvTarget)?.Write ?? (target as ParquetTarget)?.Write ?? (target as JsonLinesTarget)?.Write;
        if (write is null or { Mode: WriteMode.Append or WriteMode.ReplacePartitions, Partition: null })
        {
            return new DryadOutput(rows, new NowhereTarget());
        }

        // Parquet cannot do without a column.
        IEnumerable<Field> fields = write
            .PartitionBy.Append("Value")
            .Distinct()
            .Select(name => new Field(
                name,
                write.Partition?.GetValueOrDefault(name) is { } value ? CellType.Of(value.GetType()) : CellType.Null
            ));
        return new DryadOutput(
            Select(rows, [.. fields]),
            target is CsvTarget csv ? csv with { Options = csv.Options with { HasHeader = false } } : target
        );
    }

    private static IQueryable Select(IQueryable<DryadRow> rows, Field[] fields)
    {
        // Every column may hold nulls, so that rows with some can be added later.
        Type record = EmittedRecords.Of(fields.Select(field => (field.Name, EmittedRecords.FieldFor(WithNulls(field.Type)))));
        ParameterExpression row = Expression.Parameter(typeof(DryadRow), "row");
        LambdaExpression selector = Expression.Lambda(
            Expression.MemberInit(Expression.New(record), EmittedRecords.FieldsOf(record).Zip(fields, Bind)),
            row
        );
        return rows.Provider.CreateQuery(
            Expression.Call(
                typeof(Queryable),
                nameof(Queryable.Select),
                [typeof(DryadRow), record],
                rows.Expression,
                Expression.Quote(selector)
            )
        );

        MemberBinding Bind(FieldInfo member, Field field) =>
            Expression.Bind(
                member,
                Expression.Call(
                    row,
                    Written.MakeGenericMethod(member.FieldType),
                    Expression.Constant(field.Name),
                    Expression.Constant(field.IsSampled)
                )
            );
    }

    private static CellType WithNulls(CellType type) =>
        type with
        {
            HasNulls = true,
            Fields = Array.ConvertAll(type.Fields, field => field with { Type = WithNulls(field.Type) }),
        };

    /// <summary>The rows to write, which may have been materialized, and their columns.</summary>
    private (IQueryable<DryadRow> Rows, Field[] Fields) ColumnsOf(IQueryable<DryadRow> rows)
    {
        RowColumns? known = provider.ColumnsOf(rows.Expression, token);
        Field[] planned = [.. known?.All.Select(column => new Field(column.Name, column.Type!, IsSampled: !column.IsSure)) ?? []];
        if (
            known is not null
            && (
                trustsSamples && MayRunTwice(rows.Expression)
                    ? planned.All(field => !field.IsSampled || field.Type.Kind == CellKind.Scalar)
                    : !known.IsOpen && !planned.Any(field => field.IsSampled)
            )
        )
        {
            int count = planned.Length;
            return (known.IsOpen ? rows.Where(row => row.HasAtMost(count)) : rows, planned);
        }

        (rows, CellType type) = Surveyed(rows);
        return (rows, type.Kind == CellKind.Unknown ? planned : Array.ConvertAll(type.Fields, field => new Field(field.Name, field.Type)));
    }

    /// <summary>Whether nobody could tell: it calls no code of the user's, and reads no sequence that may give its elements only once.</summary>
    private bool MayRunTwice(Expression query) =>
        !PreparedQueries
            .Of(provider, query)
            .Queries[0]
            .Contains(node =>
                node
                    is QueryRoot { Source: CollectionSource { Items: not ICollection } or IWrapsUserValue }
                        or ConstantExpression { Value: Delegate }
                || (node is LambdaExpression lambda && Effects.MayAct(lambda.Body))
            );

    /// <summary>The columns of a folder of which one partition is replaced, since the new rows must fit the others.</summary>
    private Field[] OfOtherPartitions(OutputTarget target)
    {
        RowSource? folder = target switch
        {
            CsvTarget { Write.Partition: not null } csv => new CsvRowSource(csv.Uri, csv.Options),
            ParquetTarget { Write.Partition: not null } parquet => new ParquetRowSource(parquet.Uri),
            JsonLinesTarget { Write.Partition: not null } json => new JsonRowSource(json.Uri, json.Options, isArray: false),
            _ => null,
        };
        try
        {
            RowColumns? columns = folder is null ? null : provider.ColumnsOf(provider.Root<DryadRow>(folder).Expression, token);
            return [.. columns?.All.Select(column => new Field(column.Name, column.Type!)) ?? []];
        }
        catch (DryadException)
        {
            // There is no folder yet. Any other fault is reported by the job that writes it.
            return [];
        }
    }

    /// <summary>A table's own type of single value is better than one that was suggested. With no columns, it has the table's.</summary>
    private Field[] AsInTable(Field[] fields, DeltaTarget target)
    {
        CellField[] stored = provider.TryOpenDelta(target.Uri, token) is { } table ? new DeltaRowSource(table).Fields : [];
        int[] places = ColumnNames.Find(fields.Select(field => field.Name), Array.ConvertAll(stored, column => column.Name));
        return fields.Length == 0
            ? Array.ConvertAll(stored, column => new Field(column.Name, column.Type))
            :
            [
                .. fields.Zip(
                    places,
                    (field, place) =>
                        place >= 0 && (stored[place].Type.Kind == CellKind.Scalar || field.Type.Kind == CellKind.Unknown)
                            ? new Field(field.Name, stored[place].Type)
                            : field
                ),
            ];
    }

    private (IQueryable<DryadRow> Rows, CellType Type) Surveyed(IQueryable<DryadRow> rows)
    {
        if (!_tables.TryGetValue(rows.Expression, out (DryadTable<DryadRow> Rows, CellType Type, string? Name) table))
        {
            string? name = PreparedQueries.Of(provider, rows.Expression).Name;
            _tables[rows.Expression] = table = (rows.Materialize(token), CellType.None, name);
            using QueryScope.Exit helper = (QueryScope.Current with { Name = name, Purpose = JobPurpose.Columns }).Enter();
            using IEnumerator<CellType> parts = ((IDryadProvider)provider).Enumerate<CellType>(
                table.Rows.ApplyPerPartition(CellType.OfRows).Expression,
                token
            );
            while (parts.MoveNext())
            {
                table.Type = table.Type.Widen(parts.Current, isRow: true);
            }

            _tables[rows.Expression] = table;
        }

        return (table.Rows.NamedAs(table.Name), table.Type);
    }

    /// <summary>A column to write. A sampled one has the type that a sample suggested, which a value may not be of.</summary>
    private sealed record Field(string Name, CellType Type, bool IsSampled = false);
}
