using DryadNet.Storage.Delta;
using DryadNet.Vertex;

namespace DryadNet.Storage.Untyped;

/// <summary>Untyped rows of one version of a Delta table, with the columns of its schema.</summary>
internal sealed record DeltaRowSource(DeltaTable Table) : RowSource
{
    public CellField[] Fields => TypeOf(Table.Schema, isNullable: false).Fields;

    public override SourceColumns Survey(VertexContext context, long rows = SampledRows) => new(Fields);

    protected override DataSource Typed(Type element) => Generics.New<DataSource>(typeof(DeltaSource<>), [element], Table);

    private static CellType TypeOf(DeltaType type, bool isNullable) =>
        type switch
        {
            StructType record => CellType.Struct(
                record.Fields.Select(field => new CellField(field.Name, TypeOf(field.Type, field.IsNullable))),
                isNullable
            ),
            ArrayType list => CellType.List(TypeOf(list.Element, list.ContainsNull), isNullable),
            MapType map => CellType.Map(TypeOf(map.Key, isNullable: false), TypeOf(map.Value, map.ValueContainsNull), isNullable),
            PrimitiveType { ClrType: { } scalar } => CellType.Of(scalar, isNullable),
            _ => CellType.Null,
        };
}
