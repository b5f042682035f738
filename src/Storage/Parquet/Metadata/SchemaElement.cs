namespace DryadNet.Storage.Parquet;

internal enum FieldRepetition
{
    Required,
    Optional,
    Repeated,
}

/// <summary>A node of the schema as the footer lists it, depth first.</summary>
internal sealed class SchemaElement
{
    private const int LargestScale = 1000;

    public string Name { get; private set; } = "";

    public FieldRepetition Repetition { get; private set; }

    public int Children { get; private set; }

    public int? FieldId { get; private set; }

    /// <summary>Whether it is a column, as opposed to a group. Of a group's type, only the annotation counts.</summary>
    public bool IsLeaf { get; private set; }

    public ColumnType Type { get; } = new();

    public static SchemaElement Read(ref ThriftReader thrift)
    {
        var element = new SchemaElement();
        (ColumnType type, int converted) = (element.Type, -1);
        for (int id = 0; thrift.NextField(ref id);)
        {
            switch (id)
            {
                case 1:
                    (type.Stored, element.IsLeaf) = ((StoredType)thrift.Int32(), true);
                    break;
                case 2:
                    type.Length = thrift.Int32();
                    break;
                case 3:
                    element.Repetition = (FieldRepetition)thrift.Int32();
                    break;
                case 4:
                    element.Name = thrift.Text();
                    break;
                case 5:
                    element.Children = thrift.Int32();
                    break;
                case 6:
                    converted = thrift.Int32();
                    break;
                case 7:
                    type.Scale = thrift.Int32();
                    break;
                case 8:
                    type.Precision = thrift.Int32();
                    break;
                case 9:
                    element.FieldId = thrift.Int32();
                    break;
                case 10:
                    ReadLogicalType(ref thrift, type);
                    break;
                default:
                    thrift.Skip();
                    break;
            }
        }

        if (type.Annotation == Annotation.None)
        {
            ApplyConvertedType(converted, type);
        }

        element.IsLeaf &= element.Children == 0;
        return element.Children >= 0 && (uint)element.Repetition <= (uint)FieldRepetition.Repeated && (!element.IsLeaf || IsValid(type))
            ? element
            : throw new InvalidDataException($"The column '{element.Name}' has a type that Parquet does not define.");
    }

    private static bool IsValid(ColumnType type) =>
        (uint)type.Stored <= (uint)StoredType.FixedLenByteArray
        && (type.Stored != StoredType.FixedLenByteArray || type.Length > 0)
        && type.Annotation switch
        {
            Annotation.Decimal => (uint)type.Scale <= LargestScale
                && type.Stored is StoredType.Int32 or StoredType.Int64 or StoredType.ByteArray or StoredType.FixedLenByteArray,
            Annotation.Time or Annotation.Timestamp => type.Unit is >= TimeResolution.Millis and <= TimeResolution.Nanos,
            Annotation.Uuid => type is { Stored: StoredType.FixedLenByteArray, Length: 16 },
            Annotation.Interval => type is { Stored: StoredType.FixedLenByteArray, Length: 12 },
            Annotation.Float16 => type is { Stored: StoredType.FixedLenByteArray, Length: 2 },
            _ => true,
        };

    private static void ReadLogicalType(ref ThriftReader thrift, ColumnType type)
    {
        for (int kind = thrift.Struct(); thrift.NextField(ref kind);)
        {
            type.Annotation = (Annotation)kind;
            for (int id = thrift.Struct(); thrift.NextField(ref id);)
            {
                switch (type.Annotation, id)
                {
                    case (Annotation.Decimal, 1):
                        type.Scale = thrift.Int32();
                        break;
                    case (Annotation.Decimal, 2):
                        type.Precision = thrift.Int32();
                        break;
                    case (Annotation.Time or Annotation.Timestamp, 1):
                        type.IsUtc = thrift.Boolean();
                        break;
                    case (Annotation.Time or Annotation.Timestamp, 2):
                        for (int unit = thrift.Struct(); thrift.NextField(ref unit); thrift.Skip())
                        {
                            type.Unit = (TimeResolution)unit;
                        }

                        break;
                    case (Annotation.Int, 1):
                        type.Bits = thrift.Int32();
                        break;
                    case (Annotation.Int, 2):
                        type.IsUnsigned = !thrift.Boolean();
                        break;
                    default:
                        thrift.Skip();
                        break;
                }
            }
        }
    }

    private static void ApplyConvertedType(int converted, ColumnType type)
    {
        type.Annotation = converted switch
        {
            0 => Annotation.String,
            1 or 2 => Annotation.Map,
            3 => Annotation.List,
            4 => Annotation.Enum,
            5 => Annotation.Decimal,
            6 => Annotation.Date,
            7 or 8 => Annotation.Time,
            9 or 10 => Annotation.Timestamp,
            >= 11 and <= 18 => Annotation.Int,
            19 => Annotation.Json,
            20 => Annotation.Bson,
            21 => Annotation.Interval,
            _ => Annotation.None,
        };
        if (type.Annotation is Annotation.Time or Annotation.Timestamp)
        {
            (type.Unit, type.IsUtc) = (converted is 7 or 9 ? TimeResolution.Millis : TimeResolution.Micros, true);
        }
        else if (type.Annotation == Annotation.Int)
        {
            // UINT_8 to UINT_64, then INT_8 to INT_64.
            (type.Bits, type.IsUnsigned) = (8 << ((converted - 11) % 4), converted <= 14);
        }
    }
}
