using System.Linq.Expressions;
using DryadNet.Operators;
using DryadNet.Storage.Untyped;

namespace DryadNet;

/// <summary>Ways to take a first look at data.</summary>
public static class DryadInspection
{
    /// <summary>The columns of a source of untyped rows, with the types that its files declare or that a sample suggests.</summary>
    /// <remarks>A value type is nullable if the column has nulls. For rows that the program builds, it runs the query for its first rows.</remarks>
    public static IReadOnlyList<(string Name, Type Type)> Describe(this IQueryable<DryadRow> source)
    {
        ArgumentNullException.ThrowIfNull(source);
        IEnumerable<CellField> fields =
            KnownColumns(source)?.All.Select(column => new CellField(column.Name, column.Type!))
            ?? CellType.OfRows(source.Take(RowSource.SampledRows), 0).Single().Fields;
        return [.. fields.Select(field => (field.Name, field.Type.ValueType))];
    }

    /// <summary>Prints the first elements as a table, with a column for each member or cell. Long values are cut short.</summary>
    /// <param name="source">The query.</param>
    /// <param name="count">The most elements to print.</param>
    /// <param name="writer">Default: the console.</param>
    public static void Show<T>(this IQueryable<T> source, int count = 20, TextWriter? writer = null)
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentOutOfRangeException.ThrowIfNegative(count);
        object?[] elements = [.. source.Take(count).AsEnumerable().Cast<object?>()];
        IEnumerable<string> columns =
            elements.Length == 0 && source is IQueryable<DryadRow> rows ? KnownColumns(rows)?.Names ?? [] : RowTable.ColumnsOf(typeof(T));
        RowTable.Print(elements, columns, writer ?? Console.Out);
    }

    private static RowColumns? KnownColumns(IQueryable<DryadRow> source)
    {
        Expression query = WrappedProvider.ExpressionOf(source),
            root = query;
        while (root is MethodCallExpression { Object: null, Arguments: [var input, ..] })
        {
            root = input;
        }

        return ((root as QueryRoot)?.Owner as QueryProvider)?.ColumnsOf(query, CancellationToken.None);
    }
}
