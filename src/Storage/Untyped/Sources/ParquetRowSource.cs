using System.Buffers.Binary;
using DryadNet.Storage.Parquet;
using DryadNet.Vertex;
using Stored = DryadNet.Storage.Parquet.StoredType;

namespace DryadNet.Storage.Untyped;

/// <summary>Untyped rows of Parquet. Every file's footer is read. A column has nulls unless its statistics show that it has none.</summary>
internal sealed record ParquetRowSource(string Uri) : FileRowSource(Uri)
{
    protected override DataSource Typed(Type element) => Generics.New<DataSource>(typeof(ParquetSource<>), [element], Uri);

    protected override SourceColumns Survey(IReadOnlyList<InputFile> files, long rows, VertexContext context)
    {
        (CellType Row, bool IsEmpty)[] each = OfEach(files, RowOf, context);
        List<string> names = [];
        CellType all = CellType.None;

        // A file without rows often has no columns either, or not the ones that it should have.
        foreach (
            CellType row in (each.All(file => file.IsEmpty) ? each : each.Where(file => !file.IsEmpty)).Select(file => file.Row).Distinct()
        )
        {
            int[] places = Unite(names, Array.ConvertAll(row.Fields, field => field.Name));
            IEnumerable<CellField> renamed = row.Fields.Zip(places, (field, place) => field with { Name = names[place] });
            all = all.Widen(CellType.Struct(renamed.DistinctBy(field => field.Name)), isRow: true);
        }

        return new SourceColumns(all.Fields);
    }

    private static (CellType Row, bool IsEmpty) RowOf(InputFile file)
    {
        using var open = new ParquetFile(file);
        try
        {
            return (TypeOf(open.Root, 0, open.Footer), open.Footer.Rows == 0);
        }
        catch (Exception e) when (ParquetFile.IsFailure(e))
        {
            throw open.Unreadable(e);
        }
    }

    /// <summary>The level is the definition level at which its parent is there.</summary>
    private static CellType TypeOf(ParquetNode node, int level, FileFooter footer)
    {
        bool isOptional = node.Level > level;
        return node switch
        {
            LeafNode leaf => LeafType(leaf, isOptional, footer),
            ListNode { Item: StructNode { Names: ["Key", "Value"], Fields: [LeafNode key, var value] } } => CellType.Map(
                LeafType(key, isOptional: false, footer),
                TypeOf(value, node.Level + 1, footer),
                isOptional
            ),
            ListNode list => CellType.List(TypeOf(list.Item, node.Level + 1, footer), isOptional),
            _ => CellType.Struct(
                ((StructNode)node).Fields.Select(field => new CellField(field.Name, TypeOf(field, node.Level, footer))),
                isOptional
            ),
        };
    }

    private static CellType LeafType(LeafNode leaf, bool isOptional, FileFooter footer)
    {
        bool hasNulls = isOptional && footer.RowGroups.Any(group => group.Rows > 0 && group.Column(leaf.Column).NullCount != 0);
        bool isDuration = leaf.Type.Stored == Stored.Int64 && ArrowSchema.DurationUnitOf(footer, leaf.Column) is not null;
        Type scalar = isDuration ? typeof(TimeSpan) : ScalarOf(leaf.Type);
        bool fitsDouble = scalar == typeof(long) && footer.RowGroups.All(group => FitsDouble(group.Column(leaf.Column)));
        return leaf.Type.Annotation == Annotation.Null ? CellType.Null
            : fitsDouble ? CellType.Of(scalar, hasNulls)
            : CellType.Declared(scalar, hasNulls);
    }

    /// <summary>Whether the statistics show that a chunk of longs can share a column with another file's doubles.</summary>
    private static bool FitsDouble(ColumnChunk chunk) =>
        chunk.NullCount == chunk.Values
        || (
            chunk.Bounds is ({ Length: sizeof(long) } least, { Length: sizeof(long) } greatest)
            && NumberLosses.Of(BinaryPrimitives.ReadInt64LittleEndian(least.Span)) == NumberLoss.None
            && NumberLosses.Of(BinaryPrimitives.ReadInt64LittleEndian(greatest.Span)) == NumberLoss.None
        );

    public static Type ScalarOf(ColumnType type) =>
        (type.Stored, type.Annotation) switch
        {
            (_, Annotation.Decimal) => type.Precision <= Decimals.MostDigits ? typeof(decimal) : typeof(double),
            (Stored.Boolean, _) => typeof(bool),
            (Stored.Float, _) or (_, Annotation.Float16) => typeof(float),
            (Stored.Double, _) => typeof(double),
            (Stored.Int32, Annotation.Date) => typeof(DateOnly),
            (Stored.Int32 or Stored.Int64, Annotation.Time) => typeof(TimeOnly),
            (Stored.Int96, _) or (Stored.Int64, Annotation.Timestamp) => typeof(DateTime),
            (Stored.Int32, _) => type is { IsUnsigned: true, Bits: 32 } ? typeof(uint) : typeof(int),
            (Stored.Int64, _) => type.IsUnsigned ? typeof(ulong) : typeof(long),
            (Stored.ByteArray, Annotation.String or Annotation.Enum or Annotation.Json) => typeof(string),
            (_, Annotation.Uuid) => typeof(Guid),
            (_, Annotation.Interval) => typeof(TimeSpan),
            _ => typeof(byte[]),
        };
}
