using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Delta;

/// <summary>What the query of an upsert does with keys and versions.</summary>
internal static class UpsertValues
{
    /// <summary>The value as it reads back from its column, so that an element finds the row that it wrote.</summary>
    public static T AsStored<T>(T value, PrimitiveType column)
    {
        object? stored = value switch
        {
            decimal number when number.Scale > column.Scale => decimal.Round(number, column.Scale, MidpointRounding.AwayFromZero),
            DateTime time when column.Name == PrimitiveType.Timestamp => InMicroseconds(StoredRows.Instant(time).UtcDateTime),
            DateTime time => InMicroseconds(time),
            DateTimeOffset time => new DateTimeOffset(InMicroseconds(time.UtcDateTime)),
            _ => (object?)value,
        };
        return (T)stored!;

        static DateTime InMicroseconds(DateTime time) => time.AddTicks(-(time.Ticks % TimeSpan.TicksPerMicrosecond));
    }

    /// <summary>Null comes first, and texts are compared ordinally.</summary>
    public static int Compare<T>(T left, T right) =>
        (left, right) is (string first, string second) ? string.CompareOrdinal(first, second) : Comparer<T>.Default.Compare(left, right);

    public static T Required<T>(T value, string name) => value ?? throw UpsertMembers.NullKey(name);
}
