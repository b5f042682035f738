using System.Globalization;
using System.Runtime.CompilerServices;
using DryadNet.Vertex;

namespace DryadNet.Remote;

/// <summary>
/// A culture with all its formats. Its name is not enough: the program or the user's regional settings may have changed them, and each
/// version of ICU has its own.
/// </summary>
internal sealed record CultureFormats(
    string Name,
    string Calendar,
    int TwoDigitYearMax,
    Dictionary<string, object?> Numbers,
    Dictionary<string, object?> Dates
)
{
    private static readonly ConditionalWeakTable<CultureInfo, byte[]> Written = [];

    // Setting a pattern also changes the list of all patterns of its kind, which parsing consults.
    private static readonly char[] PatternKinds = ['d', 'D', 't', 'T', 'y'];

    public static byte[] Write(CultureInfo culture) => culture.IsReadOnly ? Written.GetOrAdd(culture, Serialize) : Serialize(culture);

    /// <summary>This process's own culture of the name if it has the same formats, and otherwise one that is given them.</summary>
    public static CultureInfo Read(byte[] bytes)
    {
        var formats = Codec.Deserialize<CultureFormats>(bytes);
        CultureInfo named = formats.Name.Length == 0 ? CultureInfo.InvariantCulture : CultureInfo.GetCultureInfo(formats.Name);
        return Write(named).AsSpan().SequenceEqual(bytes) ? named : formats.ApplyTo((CultureInfo)named.Clone());
    }

    private static byte[] Serialize(CultureInfo culture)
    {
        DateTimeFormatInfo dates = culture.DateTimeFormat;
        Dictionary<string, object?> settings = PatternKinds.ToDictionary(
            kind => $"{kind}",
            object? (kind) => dates.GetAllDateTimePatterns(kind)
        );
        return Codec.Serialize(
            new CultureFormats(
                culture.Name,
                dates.Calendar.GetType().Name,
                dates.Calendar.TwoDigitYearMax,
                KnownSurrogates.SettingsOf(culture.NumberFormat),
                settings.Concat(KnownSurrogates.SettingsOf(dates, nameof(dates.Calendar))).ToDictionary()
            )
        );
    }

    private CultureInfo ApplyTo(CultureInfo culture)
    {
        DateTimeFormatInfo dates = culture.DateTimeFormat;
        if (dates.Calendar.GetType().Name != Calendar)
        {
            // First, since it resets the patterns and names.
            dates.Calendar = culture.OptionalCalendars.First(calendar => calendar.GetType().Name == Calendar);
        }

        foreach (char kind in PatternKinds)
        {
            Dates.Remove($"{kind}", out object? patterns);
            dates.SetAllDateTimePatterns((string[])patterns!, kind);
        }

        KnownSurrogates.Apply(dates, Dates).Calendar.TwoDigitYearMax = TwoDigitYearMax;
        KnownSurrogates.Apply(culture.NumberFormat, Numbers);
        return CultureInfo.ReadOnly(culture);
    }
}
