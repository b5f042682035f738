using System.Globalization;
using System.Linq.Expressions;
using System.Text.Json;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Delta;

/// <summary>What the log says of the rows of one data file, by its partition values and its statistics. Statistics that make no sense say nothing.</summary>
internal sealed class FileFacts(AddFile file, DeltaField[] partitionColumns) : IDisposable
{
    // Some writers pass decimals through a double.
    private const decimal DecimalSlack = 1e-14m;

    private JsonDocument? _statistics;
    private bool _isParsed;

    /// <summary>The rows in the file, with those in its deletion vector.</summary>
    public long? StoredRows => Count(Entry("numRecords"));

    // The package deltalake counts the empty lists and maps of a file under these names, in place of the nulls of a column so named.
    public long? Nulls(DeltaField column) =>
        !IsPartition(column) ? (column.PhysicalName is "item" or "key" or "value" ? null : Count(Entry("nullCount", column)))
        : LoggedValues.TextOf(file.PartitionValues, column) is null ? StoredRows
        : 0;

    /// <summary>Bounds of the values that are not null, as <see cref="LoggedValues.Parse"/> gives them. That of a text may be only its start.</summary>
    public (object? Least, object? Greatest) Bounds(DeltaField column)
    {
        if (IsPartition(column))
        {
            object? value = LoggedValues.TextOf(file.PartitionValues, column) is { } text ? LoggedValues.Parse(column.Type, text) : null;
            return (value, value);
        }

        return column.WasWidened ? default : (Widen(Bound("minValues"), -1), Widen(Bound("maxValues"), 1));

        object? Bound(string name) =>
            Entry(name, column) switch
            {
                { ValueKind: JsonValueKind.Number } number when column.Type is not PrimitiveType { Name: "string" } => LoggedValues.Parse(
                    column.Type,
                    number.GetRawText()
                ),
                { ValueKind: JsonValueKind.String } text => Text(text) is { } valid ? LoggedValues.Parse(column.Type, valid) : null,
                _ => null,
            };
    }

    /// <summary>False only if no row meets the comparison, whose value has the type of the member that the column fills.</summary>
    /// <param name="comparison">The comparison.</param>
    /// <param name="column">Its column.</param>
    /// <param name="inPlaceOfNull">What the member is where the column is null.</param>
    public bool MayHold(FieldComparison comparison, DeltaField column, object? inPlaceOfNull)
    {
        bool isPartition = IsPartition(column);
        (bool hasNulls, bool hasValues) = isPartition
            ? LoggedValues.TextOf(file.PartitionValues, column) is null
                ? (true, false)
                : (false, true)
            : Nulls(column) is long nulls
                ? (nulls > 0, nulls != StoredRows)
                : (true, true);
        if (hasNulls && Conditions.MayHoldFor(comparison, inPlaceOfNull))
        {
            return true;
        }

        if (!hasValues || comparison.Value is not { } value)
        {
            // A text such as "NA" is null for a member of another type.
            return hasValues && (comparison.Operator == ExpressionType.NotEqual || column.Type is PrimitiveType { Name: "string" });
        }

        (object? least, object? greatest) = Bounds(column);
        if (value is string text && !isPartition)
        {
            // Writers order texts by their UTF-8, which agrees with .NET below the surrogates, and cut long ones short.
            (least, greatest) = text.AsSpan().ContainsAnyInRange('\uD800', '\uFFFF')
                ? default
                : (Whole(least), Whole(greatest) is string start && !text.StartsWith(start, StringComparison.Ordinal) ? start : null);
        }

        // Bounds leave out NaN, which is unequal to everything.
        return Conditions.IsNaN(value)
            || (comparison.Operator == ExpressionType.NotEqual && value is double or float or Half)
            || Conditions.MayHoldBetween(comparison.Operator, Compare(least, value) ?? -1, Compare(greatest, value) ?? 1);
    }

    public void Dispose() => _statistics?.Dispose();

    private static long? Count(JsonElement entry) =>
        entry.ValueKind == JsonValueKind.Number && entry.TryGetInt64(out long count) ? count : null;

    /// <summary>Null for a text that was cut inside a surrogate pair.</summary>
    private static string? Text(JsonElement text)
    {
        try
        {
            return text.GetString();
        }
        catch (InvalidOperationException)
        {
            return null;
        }
    }

    /// <summary>Without the last character, where that may stand for half of one.</summary>
    private static string? Whole(object? bound) => bound is string text ? text.TrimEnd('\uFFFD', '?') : null;

    private static object? Widen(object? bound, int direction) =>
        bound switch
        {
            // Times are cut to milliseconds.
            DateTime time when direction > 0 => new DateTime(Math.Min(time.Ticks + TimeSpan.TicksPerMillisecond, DateTime.MaxValue.Ticks)),
            DateTime time when time < DateTime.UnixEpoch => new DateTime(Math.Max(time.Ticks - TimeSpan.TicksPerMillisecond, 0)),
            decimal number => Math.Abs(number) < 1e28m ? number + (direction * Math.Abs(number) * DecimalSlack) : null,
            _ => bound,
        };

    /// <summary>How a bound compares with a value once it has filled the value's member. Null if that need not keep the order.</summary>
    private static int? Compare(object? bound, object value) =>
        (bound, value) switch
        {
            (null or double.NaN, _) => null,
            (string text, string other) => string.CompareOrdinal(text, other),
            (bool flag, bool other) => flag.CompareTo(other),
            (long or decimal, sbyte or byte or short or ushort or int or uint or long or ulong or decimal) => Convert
                .ToDecimal(bound, CultureInfo.InvariantCulture)
                .CompareTo(Convert.ToDecimal(value, CultureInfo.InvariantCulture)),
            (long or double, double other) => Convert.ToDouble(bound, CultureInfo.InvariantCulture).CompareTo(other),
            (long or double, float other) => Convert.ToSingle(bound, CultureInfo.InvariantCulture).CompareTo(other),
            (DateOnly or DateTime, DateOnly or DateTime or DateTimeOffset) => Ticks(bound).CompareTo(Ticks(value)),
            _ => null,
        };

    private static long Ticks(object time) =>
        time switch
        {
            DateOnly day => day.DayNumber * TimeSpan.TicksPerDay,
            DateTimeOffset instant => instant.UtcTicks,
            _ => ((DateTime)time).Ticks,
        };

    private bool IsPartition(DeltaField column) => partitionColumns.Contains(column, ReferenceEqualityComparer.Instance);

    private JsonElement Entry(string name, DeltaField? column = null)
    {
        if (!_isParsed)
        {
            _isParsed = true;
            try
            {
                _statistics = file.Stats is null ? null : JsonDocument.Parse(file.Stats);
            }
            catch (Exception e) when (e is JsonException or ArgumentException)
            {
                // The file is read instead.
            }
        }

        JsonElement entry = Child(_statistics?.RootElement ?? default, name);
        return column is null ? entry : Child(entry, column.PhysicalName);

        static JsonElement Child(JsonElement parent, string name) =>
            parent.ValueKind == JsonValueKind.Object && parent.TryGetProperty(name, out JsonElement child) ? child : default;
    }
}
