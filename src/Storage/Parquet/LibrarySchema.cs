using ParquetSharp;
using ParquetSharp.Schema;

namespace DryadNet.Storage.Parquet;

/// <summary>A file's schema as the library that writes wants it.</summary>
internal static class LibrarySchema
{
    public static GroupNode Of(FileFooter footer)
    {
        int next = 0;
        return (GroupNode)Node();

        Node Node()
        {
            SchemaElement element = footer.Schema[next++];
            using LogicalType logical = LogicalTypeOf(element.Type);
            (var repetition, int id) = ((Repetition)element.Repetition, element.FieldId ?? -1);
            if (element.IsLeaf && next > 1)
            {
                int length = element.Type.Stored == StoredType.FixedLenByteArray ? element.Type.Length : -1;
                return new PrimitiveNode(element.Name, repetition, logical, (PhysicalType)element.Type.Stored, length, id);
            }

            Node[] fields = [.. Enumerable.Range(0, element.Children).Select(_ => Node())];
            var group = new GroupNode(element.Name, repetition, fields, logical is NoneLogicalType ? null : logical, id);
            Array.ForEach(fields, field => field.Dispose());
            return group;
        }
    }

    private static LogicalType LogicalTypeOf(ColumnType type) =>
        type.Annotation switch
        {
            Annotation.String => LogicalType.String(),
            Annotation.Map => LogicalType.Map(),
            Annotation.List => LogicalType.List(),
            Annotation.Enum => LogicalType.Enum(),
            Annotation.Decimal => LogicalType.Decimal(type.Precision, type.Scale),
            Annotation.Date => LogicalType.Date(),
            Annotation.Time => LogicalType.Time(type.IsUtc, (TimeUnit)type.Unit),
            Annotation.Timestamp => LogicalType.Timestamp(type.IsUtc, (TimeUnit)type.Unit),
            Annotation.Interval => LogicalType.Interval(),
            Annotation.Int => LogicalType.Int(type.Bits, !type.IsUnsigned),
            Annotation.Null => LogicalType.Null(),
            Annotation.Json => LogicalType.Json(),
            Annotation.Bson => LogicalType.Bson(),
            Annotation.Uuid => LogicalType.Uuid(),
            Annotation.Float16 => LogicalType.Float16(),
            _ => LogicalType.None(),
        };
}
