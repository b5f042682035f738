using DryadNet.Storage.Mapping;
using DryadNet.Storage.Sql;
using DryadNet.Vertex;

namespace DryadNet.Storage.Untyped;

/// <summary>Untyped rows of a table: the columns of all its databases, with the types that the provider gives them.</summary>
internal sealed record SqlRowSource(SqlAddress Table) : RowSource, IHoldsCredentials
{
    public override SourceColumns Survey(VertexContext context, long rows = SampledRows)
    {
        CellType all = Enumerable
            .Range(0, Table.Databases)
            .Select(index => SqlDatabase.Guard("read", Table, index, () => RowOf(index, context)))
            .Aggregate((first, second) => first.Widen(second, isRow: true));
        return new SourceColumns(all.Fields);
    }

    public override object? WithSource<T>() => null;

    public object WithoutCredentials(Func<string, string> variableFor) => this with { Table = Table.WithoutCredentials(variableFor) };

    protected override DataSource Typed(Type element) => Generics.New<DataSource>(typeof(SqlSource<>), [element], Table);

    private CellType RowOf(int index, VertexContext context)
    {
        Table.RequireReachable(index, context.Job);
        using var database = new SqlDatabase(Table, index, context.Cancellation);
        return CellType.Struct(
            database.Columns(database.Table).Select(column => new CellField(column.Name, CellType.Of(TypeOf(column), hasNulls: true)))
        );
    }

    /// <summary>SQLite's provider gives a column of no declared type as bytes. Any value there can be read as text.</summary>
    private static Type TypeOf(SqlColumn column) => Types.IsScalar(column.Type) ? column.Type : typeof(string);
}
