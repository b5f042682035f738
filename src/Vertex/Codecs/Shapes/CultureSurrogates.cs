using System.Globalization;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text;
using static DryadNet.Vertex.KnownSurrogates;

namespace DryadNet.Vertex;

/// <summary>Cultures, calendars, time zones and encodings, with whatever the user changed in them.</summary>
internal static class CultureSurrogates
{
    public static TypeShape OfCulture() =>
        Mutable(
            (CultureInfo culture) =>
                IsStock(culture)
                    ? (culture.Name, true, null, null)
                    : (culture.Name, culture.IsReadOnly, culture.NumberFormat, culture.DateTimeFormat),
            ((string Name, bool IsReadOnly, NumberFormatInfo? Numbers, DateTimeFormatInfo? Dates) form) =>
            {
                if (form.Numbers is null)
                {
                    return form.Name.Length == 0 ? CultureInfo.InvariantCulture : CultureInfo.GetCultureInfo(form.Name);
                }

                var culture = new CultureInfo(form.Name, useUserOverride: false)
                {
                    NumberFormat = form.Numbers,
                    DateTimeFormat = form.Dates!,
                };
                return form.IsReadOnly ? CultureInfo.ReadOnly(culture) : culture;
            }
        );

    public static TypeShape OfDateFormat()
    {
        // The culture decides which calendars are allowed, and the words that parsing accepts.
        var culture = typeof(DateTimeFormatInfo).GetProperty("CultureName", TypeFacts.DeclaredInstance)!;
        return Mutable(
            (DateTimeFormatInfo format) =>
                (Culture: (string)culture.GetValue(format)!, format.Calendar, Settings: SettingsOf(format, nameof(format.Calendar))),
            form =>
            {
                DateTimeFormatInfo format = new CultureInfo(form.Culture, useUserOverride: false).DateTimeFormat;
                format.Calendar = form.Calendar;
                return Apply(format, form.Settings);
            }
        );
    }

    public static TypeShape OfCalendar() =>
        Mutable(
            (Calendar calendar) =>
                (
                    Type: calendar.GetType(),
                    (calendar as GregorianCalendar)?.CalendarType,
                    (calendar as HijriCalendar)?.HijriAdjustment,
                    calendar.TwoDigitYearMax
                ),
            form =>
            {
                Calendar calendar =
                    form.CalendarType is { } kind ? new GregorianCalendar(kind)
                    : form.HijriAdjustment is { } days ? new HijriCalendar { HijriAdjustment = days }
                    : (Calendar)Activator.CreateInstance(form.Type)!;
                calendar.TwoDigitYearMax = form.TwoDigitYearMax;
                return calendar;
            }
        );

    // The rules travel too, so that a worker with other time zone files gives the client's answers.
    // ToSerializedString would be simpler, but many zones of the tz database cannot be read back from it.
    public static TypeShape OfTimeZone()
    {
        FieldInfo[] fields =
        [
            .. typeof(TimeZoneInfo)
                .InstanceFields()
                .Where(field =>
                    field.FieldType.IsValueType
                    || field.FieldType == typeof(string)
                    || field.FieldType == typeof(TimeZoneInfo.AdjustmentRule[])
                ),
        ];
        return Immutable(
            (TimeZoneInfo zone) => ReferenceEquals(zone, TimeZoneInfo.Utc) ? null : Array.ConvertAll(fields, field => field.GetValue(zone)),
            values =>
            {
                var zone = values is null ? TimeZoneInfo.Utc : (TimeZoneInfo)RuntimeHelpers.GetUninitializedObject(typeof(TimeZoneInfo));
                for (int i = 0; i < values?.Length; i++)
                {
                    fields[i].SetValue(zone, values[i]);
                }

                return zone;
            }
        );
    }

    public static TypeShape OfEncoding() =>
        Immutable(
            (Encoding encoding) =>
                (
                    encoding.CodePage,
                    HasMark: encoding.Preamble.Length > 0,
                    Encoder: IsBestFit(encoding.EncoderFallback) ? null : encoding.EncoderFallback,
                    Decoder: IsBestFit(encoding.DecoderFallback) ? null : encoding.DecoderFallback
                ),
            form =>
            {
                var encoding = (Encoding)
                    (
                        form.CodePage switch
                        {
                            65001 => new UTF8Encoding(form.HasMark),
                            1200 or 1201 => new UnicodeEncoding(bigEndian: form.CodePage == 1201, form.HasMark),
                            12000 or 12001 => new UTF32Encoding(bigEndian: form.CodePage == 12001, form.HasMark),
                            _ => CodePagesEncodingProvider.Instance.GetEncoding(form.CodePage) ?? Encoding.GetEncoding(form.CodePage),
                        }
                    ).Clone();
                encoding.EncoderFallback = form.Encoder ?? encoding.EncoderFallback;
                encoding.DecoderFallback = form.Decoder ?? encoding.DecoderFallback;
                return encoding;
            }
        );

    // The fallbacks that are not public come with the encoding, and refer back to it.
    private static bool IsBestFit(object fallback) => !fallback.GetType().IsPublic && fallback.GetType().IsFramework();

    private static bool IsStock(CultureInfo culture) =>
        ReferenceEquals(culture, CultureInfo.InvariantCulture)
        || (culture.IsReadOnly && ReferenceEquals(culture, CultureInfo.GetCultureInfo(culture.Name)));
}
