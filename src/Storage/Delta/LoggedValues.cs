using System.Globalization;

namespace DryadNet.Storage.Delta;

/// <summary>How the log spells partition values and the bounds in statistics.</summary>
internal static class LoggedValues
{
    private static CultureInfo Invariant => CultureInfo.InvariantCulture;

    /// <summary>A file's value of a partition column. The empty text stands for null.</summary>
    public static string? TextOf(Dictionary<string, string?>? values, DeltaField column) =>
        values is not null
        && (
            values.TryGetValue(column.PhysicalName, out string? text)
                ? text
                : values.FirstOrDefault(entry => entry.Key.Equals(column.PhysicalName, StringComparison.OrdinalIgnoreCase)).Value
        )
            is [_, ..] found
            ? found
            : null;

    /// <summary>A value of the type's <see cref="PrimitiveType.ClrType"/>, or null if the text is none. A time with no offset is UTC.</summary>
    public static object? Parse(DeltaType type, string text) =>
        (type as PrimitiveType)?.Name switch
        {
            null or "binary" => null,
            "string" => text,
            "boolean" => bool.TryParse(text, out bool flag) ? flag : null,
            "long" or "integer" or "short" or "byte" => long.TryParse(text, NumberStyles.Integer, Invariant, out long whole) ? whole : null,
            "float" => float.TryParse(text, NumberStyles.Float, Invariant, out float single) ? (double)single : null,
            "double" => double.TryParse(text, NumberStyles.Float, Invariant, out double real) ? real : null,
            "date" => DateOnly.TryParseExact(text, "yyyy-M-d", Invariant, DateTimeStyles.None, out DateOnly day) ? day : null,
            PrimitiveType.Timestamp or PrimitiveType.TimestampNtz => text is [_, _, _, _, '-', ..]
            && DateTimeOffset.TryParse(text, Invariant, DateTimeStyles.AssumeUniversal, out DateTimeOffset time)
                ? time.UtcDateTime
                : null,
            _ => decimal.TryParse(text, NumberStyles.Float, Invariant, out decimal number) ? number : null,
        };

    /// <summary>The partition value for what <see cref="Parse"/> gives, or for a value of the type's <see cref="PrimitiveType.ClrType"/>.</summary>
    public static string? Spell(PrimitiveType type, object? value) =>
        value switch
        {
            DateTimeOffset time => Spell(type, time.UtcDateTime),
            DateTime time => time.ToString(
                type.Name == PrimitiveType.Timestamp ? "yyyy-MM-dd'T'HH:mm:ss.ffffff'Z'" : "yyyy-MM-dd HH:mm:ss.ffffff",
                Invariant
            ),
            decimal number => number.ToString($"F{type.Scale}", Invariant),
            double real when type.Name == "float" => Spell(type, (float)real),
            _ => FolderMembers.Spell(value),
        };

    /// <summary>The one spelling that all writers' spellings of a partition value lead to.</summary>
    public static string? Canonical(DeltaField column, string? text) =>
        text is not null && Parse(column.Type, text) is { } value ? Spell((PrimitiveType)column.Type, value) : text;
}
