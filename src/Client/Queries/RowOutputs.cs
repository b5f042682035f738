using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Operators;
using DryadNet.Outputs;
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
/// <see cref="BeyondSampleException"/>.
/// </param>
/// <param name="token">Cancels the jobs that find the columns.</param>
internal sealed class RowOutputs(QueryProvider provider, bool trustsSamples, CancellationToken token) : IDisposable
{
    private readonly Dictionary<Expression, (DryadTable<DryadRow> Rows, CellType Type)> _tables = [];

    /// <summary>JSON names the cells of each row, and a table or a sink of the user's takes the rows as they are.</summary>
    public static bool NeedsColumns(DryadOutput output) =>
        output.Source.ElementType == typeof(DryadRow)
        && output.Target is CsvTarget or ParquetTarget or SqlTarget or JsonLinesTarget { Write.PartitionBy.Count: > 0 };

    public DryadOutput Typed(DryadOutput output)
    {
        IQueryable<DryadRow> rows = provider.CreateQuery<DryadRow>(WrappedProvider.ExpressionOf(output.Source));
        RowColumns? known = provider.ColumnsOf(rows.Expression, token);
        CellField[] fields;
        bool isStrict = known is not null && (known.IsOpen || known.All.Any(column => !column.IsSure));
        if (
            known is not null
            && (!isStrict || (trustsSamples && known.All.All(column => column.IsSure || column.Type!.Kind == CellKind.Scalar)))
        )
        {
            fields = [.. known.All.Select(column => new CellField(column.Name, column.Type!))];
            rows = known.IsOpen ? rows.Where(HasAtMost(fields.Length)) : rows;
        }
        else
        {
            (rows, CellType type) = Surveyed(rows);
            (fields, isStrict) = (
                type.Kind == CellKind.Unknown && known is not null
                    ? [.. known.All.Select(column => new CellField(column.Name, column.Type!))]
                    : type.Fields,
                false
            );
        }

        return fields.Length == 0
            ? Empty(output.Target, rows)
            : new DryadOutput(Select(rows, fields, output.Target is CsvTarget or SqlTarget, isStrict), output.Target);
    }

    /// <summary>A job that has started keeps the tables that it reads.</summary>
    public void Dispose() => _tables.Values.ToList().ForEach(table => table.Rows.Dispose());

    /// <summary>With no rows there are no columns to go by. What would be added to is left alone, and what is replaced becomes empty.</summary>
    private static DryadOutput Empty(OutputTarget target, IQueryable<DryadRow> rows)
    {
        // Parquet cannot do without a column.
        WriteOptions? write = (target as CsvTarget)?.Write ?? (target as ParquetTarget)?.Write ?? (target as JsonLinesTarget)?.Write;
        IEnumerable<string> names = (write?.PartitionBy ?? []).Append("Value").Distinct();
        return write is null or { Mode: WriteMode.Append or WriteMode.ReplacePartitions }
            ? new DryadOutput(rows, new NowhereTarget())
            : new DryadOutput(
                Select(rows, [.. names.Select(name => new CellField(name, CellType.Null))], isFlat: true, isStrict: false),
                target is CsvTarget csv ? csv with { Options = csv.Options with { HasHeader = false } } : target
            );
    }

    private static Expression<Func<DryadRow, bool>> HasAtMost(int columns) => row => row.HasAtMost(columns);

    private static IQueryable Select(IQueryable<DryadRow> rows, CellField[] fields, bool isFlat, bool isStrict)
    {
        // Every column may hold nulls, so that rows with some can be added later. A format without nesting gets JSON text.
        Type record = EmittedRecords.Of(
            fields.Select(field =>
                (field.Name, isFlat && field.Type.Kind != CellKind.Scalar ? typeof(string) : EmittedRecords.FieldFor(WithNulls(field.Type)))
            )
        );
        ParameterExpression row = Expression.Parameter(typeof(DryadRow), "row");
        MethodInfo written = typeof(DryadRow).GetMethod(nameof(DryadRow.Written), TypeFacts.DeclaredInstance)!;
        IEnumerable<MemberBinding> bindings = EmittedRecords
            .FieldsOf(record)
            .Zip(
                fields,
                (member, field) =>
                    Expression.Bind(
                        member,
                        Expression.Call(
                            row,
                            written.MakeGenericMethod(member.FieldType),
                            Expression.Constant(field.Name),
                            Expression.Constant(isStrict)
                        )
                    )
            );
        LambdaExpression selector = Expression.Lambda(Expression.MemberInit(Expression.New(record), bindings), row);
        return rows.Provider.CreateQuery(
            Expression.Call(
                typeof(Queryable),
                nameof(Queryable.Select),
                [typeof(DryadRow), record],
                rows.Expression,
                Expression.Quote(selector)
            )
        );
    }

    private static CellType WithNulls(CellType type) =>
        type with
        {
            HasNulls = true,
            Fields = Array.ConvertAll(type.Fields, field => field with { Type = WithNulls(field.Type) }),
        };

    private (IQueryable<DryadRow> Rows, CellType Type) Surveyed(IQueryable<DryadRow> rows)
    {
        if (!_tables.TryGetValue(rows.Expression, out (DryadTable<DryadRow> Rows, CellType Type) table))
        {
            _tables[rows.Expression] = table = (rows.Materialize(token), CellType.None);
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

        return table;
    }
}
