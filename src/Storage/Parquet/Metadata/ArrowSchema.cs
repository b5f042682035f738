using System.Buffers.Binary;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// Parquet has no durations. Arrow writes them as plain integers, and their unit in a schema of its own: a FlatBuffers message in the
/// key-value metadata. Arrow's own parser follows a damaged message into cycles, so this reads the few fields that are needed.
/// </summary>
internal readonly struct ArrowSchema(byte[] message)
{
    // The numbers of fields in the tables of Message.fbs and Schema.fbs.
    private const int MessageHeader = 2;
    private const int SchemaFields = 1;
    private const int FieldTypeId = 2;
    private const int FieldType = 3;
    private const int FieldChildren = 5;
    private const int DurationUnit = 0;
    private const byte DurationTypeId = 18;

    /// <summary>Null if the column is no duration, or if the message is damaged or describes other columns.</summary>
    public static TimeResolution? DurationUnitOf(FileFooter footer, int column)
    {
        try
        {
            List<TimeResolution?> units = footer.ValueOf("ARROW:schema") is { } text
                ? new ArrowSchema(Convert.FromBase64String(text)).Units()
                : [];
            return units.Count == footer.Leaves.Length ? units[column] : null;
        }
        catch (Exception e) when (e is FormatException or ArgumentOutOfRangeException)
        {
            return null;
        }
    }

    /// <summary>An entry for each field that has no children, depth first.</summary>
    private List<TimeResolution?> Units()
    {
        (List<TimeResolution?> units, Stack<int> fields) = ([], []);
        int root = Follow(Int32(0) == -1 ? 8 : 4);
        int room = message.Length - Push(fields, Field(Follow(Field(root, MessageHeader)), SchemaFields));
        while (fields.TryPop(out int field))
        {
            int children = Push(fields, Field(field, FieldChildren));
            ArgumentOutOfRangeException.ThrowIfNegative(room -= children);
            if (children == 0)
            {
                units.Add(UnitOf(field));
            }
        }

        return units;
    }

    private TimeResolution? UnitOf(int field) =>
        Field(field, FieldTypeId) is var id && (id == 0 || (byte)UInt16(id) != DurationTypeId) ? null
        : Field(Follow(Field(field, FieldType)), DurationUnit) is not 0 and var unit ? (TimeResolution)(UInt16(unit) & 3)
        : TimeResolution.Millis;

    /// <summary>Pushes a vector's tables, so that the first is on top, and returns how many.</summary>
    private int Push(Stack<int> tables, int reference)
    {
        int count = reference == 0 ? 0 : Math.Max(Int32(Follow(reference)), 0);
        for (int i = count; i > 0; i--)
        {
            tables.Push(Follow(Follow(reference) + (i * sizeof(int))));
        }

        return count;
    }

    /// <summary>Where a field of a table lies, or zero if it has its default.</summary>
    private int Field(int table, int number)
    {
        (int offsets, int entry) = (table - Int32(table), (2 + number) * sizeof(ushort));
        return entry < UInt16(offsets) && UInt16(offsets + entry) is not 0 and var offset ? table + offset : 0;
    }

    private int Follow(int reference) => reference + Int32(reference);

    private int Int32(int at) => BinaryPrimitives.ReadInt32LittleEndian(message.AsSpan(at));

    private ushort UInt16(int at) => BinaryPrimitives.ReadUInt16LittleEndian(message.AsSpan(at));
}
