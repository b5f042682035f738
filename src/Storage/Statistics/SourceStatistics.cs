using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>What the planner is told of a source, as plain data. None of it is sure to be true.</summary>
/// <param name="Rows">The rows in the splits that the request's conditions leave.</param>
/// <param name="Fields">For each field of the request, what is known of it.</param>
internal sealed record SourceStatistics(double Rows, FieldStatistics?[] Fields);

/// <summary>The values of one field.</summary>
internal sealed record FieldStatistics
{
    /// <summary>How many different values there are, if that is known.</summary>
    public double? Distinct { get; init; }

    /// <summary>The share of the rows that have no value, if that is known.</summary>
    public double? NullShare { get; init; }

    /// <summary>What a value takes on average outside its row.</summary>
    public double ExtraBytes { get; init; }

    /// <summary>The least and the greatest value, as <see cref="AsNumber"/> gives them.</summary>
    public (double Least, double Greatest)? Bounds { get; init; }

    /// <summary>Whether values of a type can have statistics.</summary>
    public static bool Covers(Type type) =>
        (type = Nullable.GetUnderlyingType(type) ?? type) == typeof(Utf8Text)
        || type == typeof(Guid)
        || type == typeof(DateOnly)
        || type == typeof(DateTimeOffset)
        || Type.GetTypeCode(type) != TypeCode.Object;

    /// <summary>Whether <see cref="AsNumber"/> gives neighbouring values neighbouring integers, so that bounds limit their count.</summary>
    public static bool IsDiscrete(Type type) =>
        (type = Nullable.GetUnderlyingType(type) ?? type) == typeof(DateOnly)
        || Type.GetTypeCode(type) is >= TypeCode.SByte and <= TypeCode.UInt64;

    /// <summary>A number that ascends with the value, or null for a value that has none.</summary>
    public static double? AsNumber(object? value) =>
        value switch
        {
            DateOnly day => day.DayNumber,
            DateTime time => time.Ticks,
            DateTimeOffset time => time.UtcTicks,
            IConvertible number when number.GetTypeCode() is >= TypeCode.SByte and <= TypeCode.Decimal => number.ToDouble(null) is var real
            && double.IsFinite(real)
                ? real
                : null,
            _ => null,
        };

    /// <summary>The bounds that hold both.</summary>
    public static (double Least, double Greatest)? Widen((double Least, double Greatest)? bounds, double? least, double? greatest) =>
        least is double low && greatest is double high
            ? (Math.Min(low, bounds?.Least ?? low), Math.Max(high, bounds?.Greatest ?? high))
            : bounds;
}
