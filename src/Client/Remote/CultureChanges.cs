using System.Collections;
using System.Globalization;
using System.Reflection;
using DryadNet.Vertex;

namespace DryadNet.Remote;

/// <summary>How a culture differs from the one of its name, because the program or the user's regional settings changed its formats.</summary>
internal static class CultureChanges
{
    private static readonly PropertyInfo[] Settings =
    [
        .. typeof(NumberFormatInfo)
            .GetProperties()
            .Concat(typeof(DateTimeFormatInfo).GetProperties())
            .Where(setting => setting.CanWrite && setting.PropertyType != typeof(Calendar)),
    ];

    /// <summary>Empty if it does not differ.</summary>
    public static ReadOnlyMemory<byte> Of(CultureInfo culture)
    {
        var named = CultureInfo.GetCultureInfo(culture.Name);
        Dictionary<string, object?> changed = Settings
            .Where(setting => !StructuralComparisons.StructuralEqualityComparer.Equals(Get(culture, setting), Get(named, setting)))
            .ToDictionary(setting => setting.Name, setting => Get(culture, setting));
        return changed.Count == 0 && CalendarOf(culture) == CalendarOf(named)
            ? default
            : Codec.Serialize(new Changes(CalendarOf(culture), changed));
    }

    public static CultureInfo Apply(string name, ReadOnlyMemory<byte> bytes)
    {
        var named = CultureInfo.GetCultureInfo(name);
        if (bytes.IsEmpty)
        {
            return named;
        }

        var changes = Codec.Deserialize<Changes>(bytes);
        var culture = (CultureInfo)named.Clone();
        if (changes.Calendar.Kind != CalendarOf(named).Kind)
        {
            // First, since it resets the patterns and names.
            culture.DateTimeFormat.Calendar = culture.OptionalCalendars.First(calendar => calendar.GetType().Name == changes.Calendar.Kind);
        }

        foreach (PropertyInfo setting in Settings.Where(setting => changes.Values.ContainsKey(setting.Name)))
        {
            setting.SetValue(culture.GetFormat(setting.DeclaringType), changes.Values[setting.Name]);
        }

        culture.DateTimeFormat.Calendar.TwoDigitYearMax = changes.Calendar.TwoDigitYearMax;
        return CultureInfo.ReadOnly(culture);
    }

    private static object? Get(CultureInfo culture, PropertyInfo setting) => setting.GetValue(culture.GetFormat(setting.DeclaringType));

    private static (string Kind, int TwoDigitYearMax) CalendarOf(CultureInfo culture) =>
        (culture.DateTimeFormat.Calendar.GetType().Name, culture.DateTimeFormat.Calendar.TwoDigitYearMax);

    private sealed record Changes((string Kind, int TwoDigitYearMax) Calendar, Dictionary<string, object?> Values);
}
