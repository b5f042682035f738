using System.Globalization;
using System.Net;
using System.Reflection;
using System.Text;
using System.Text.RegularExpressions;

namespace DryadNet.Vertex;

/// <summary>The types of the class library that travel by their settings, name or text, because their fields are caches.</summary>
internal static class KnownSurrogates
{
    /// <summary>
    /// The shape for <paramref name="actual"/>, if <paramref name="level"/>, which is the type or one of its bases, is known.
    /// </summary>
    public static TypeShape? Find(Type level, Type actual) =>
        level.FullName switch
        {
            _ when level == actual && WorkerLogger.ShapeOf(actual) is { } logger => logger,
            "System.Text.RegularExpressions.Regex" => OfRegex(),
            "System.Data.Common.DbProviderFactory" when !actual.IsAbstract => OfProviderFactory(actual),
            "System.Text.Json.Serialization.JsonSerializerContext" when !actual.IsAbstract => JsonSurrogates.OfContext(actual),

            // A user's subclass has behaviour of its own, which settings would lose.
            _ when level.Assembly != actual.Assembly && !actual.IsFramework() => null,
            "System.Type" => Immutable((Type type) => PortableTypeNames.Of(type), name => PortableTypeNames.Resolve(name)),
            "System.Reflection.MemberInfo" => Immutable<MemberInfo, MemberName>(MemberName.Of, name => name.Resolve()),
            "System.Reflection.Assembly" => Immutable(
                (Assembly assembly) => assembly.GetName().Name!,
                name => PortableTypeNames.Load(new AssemblyName(name))
            ),
            "System.Globalization.CultureInfo" => CultureSurrogates.OfCulture(),
            "System.Globalization.DateTimeFormatInfo" => CultureSurrogates.OfDateFormat(),
            "System.Globalization.Calendar" => CultureSurrogates.OfCalendar(),
            "System.Globalization.CompareInfo" => Immutable((CompareInfo compare) => compare.Name, CompareInfo.GetCompareInfo),
            "System.Globalization.TextInfo" => Immutable(
                (TextInfo text) => text.CultureName,
                name => CultureInfo.GetCultureInfo(name).TextInfo
            ),
            "System.Globalization.RegionInfo" => Immutable((RegionInfo region) => region.Name, name => new RegionInfo(name)),
            "System.Text.Encoding" => CultureSurrogates.OfEncoding(),
            "System.TimeZoneInfo" => CultureSurrogates.OfTimeZone(),
            "System.Text.StringBuilder" => Mutable((StringBuilder text) => text.ToString(), text => new StringBuilder(text)),
            "System.Threading.Lock" => Mutable((Lock _) => false, _ => new Lock()),

            // A token that is cancelled later cancels the job.
            "System.Threading.CancellationToken" => Immutable(
                (CancellationToken token) => token.IsCancellationRequested,
                isCanceled => new CancellationToken(isCanceled)
            ),
            _ when level == actual && actual.Namespace is ConfigurationSurrogates.Configuration or ConfigurationSurrogates.Options =>
                ConfigurationSurrogates.Find(actual),
            "System.Uri" => OfUri(),
            "System.Net.IPAddress" => OfAddress(),
            { } name when name.StartsWith("System.Xml.Linq.", StringComparison.Ordinal) => XmlSurrogates.Find(level),
            { } name when name.StartsWith("System.Text.Json.", StringComparison.Ordinal) => JsonSurrogates.Find(level),
            _ => null,
        };

    public static TypeShape Immutable<T, TForm>(Func<T, TForm> toForm, Func<TForm, T> fromForm) =>
        new SurrogateShape<T, TForm>(toForm, fromForm, isMutable: false);

    public static TypeShape Mutable<T, TForm>(Func<T, TForm> toForm, Func<TForm, T> fromForm) =>
        new SurrogateShape<T, TForm>(toForm, fromForm, isMutable: true);

    /// <summary>The values of the properties that can be set, by name.</summary>
    public static Dictionary<string, object?> SettingsOf<T>(T value, params string[] except) =>
        typeof(T)
            .GetProperties(BindingFlags.Public | BindingFlags.Instance)
            .Where(property => property.CanWrite && !except.Contains(property.Name))
            .OrderBy(property => property.Name, StringComparer.Ordinal)
            .ToDictionary(property => property.Name, property => property.GetValue(value));

    /// <summary>Sets only the properties that differ, since a setter may reset others.</summary>
    public static T Apply<T>(T target, Dictionary<string, object?> settings)
    {
        foreach ((string name, object? value) in settings)
        {
            PropertyInfo property = typeof(T).GetProperty(name)!;
            if (!System.Collections.StructuralComparisons.StructuralEqualityComparer.Equals(property.GetValue(target), value))
            {
                property.SetValue(target, value);
            }
        }

        return target;
    }

    // A source-generated subclass arrives as a compiled Regex.
    private static TypeShape OfRegex() =>
        Immutable(
            (Regex regex) =>
                (
                    Pattern: regex.ToString(),
                    Options: regex.Options | (regex.GetType() == typeof(Regex) ? 0 : RegexOptions.Compiled),
                    regex.MatchTimeout
                ),
            form => new Regex(form.Pattern, form.Options, form.MatchTimeout)
        );

    private static TypeShape OfUri() =>
        Immutable(
            (Uri uri) => (uri.OriginalString, uri.IsAbsoluteUri),
            form => new Uri(form.OriginalString, form.IsAbsoluteUri ? UriKind.Absolute : UriKind.Relative)
        );

    private static TypeShape OfAddress() => Immutable((IPAddress address) => address.ToString(), IPAddress.Parse);

    private static TypeShape? OfProviderFactory(Type type) =>
        type.GetField("Instance", BindingFlags.Public | BindingFlags.Static) is { } instance
            ? (TypeShape)
                typeof(KnownSurrogates)
                    .GetMethod(nameof(OfInstance), TypeFacts.DeclaredStatic)!
                    .MakeGenericMethod(type)
                    .Invoke(null, [instance])!
            : null;

    private static TypeShape OfInstance<T>(FieldInfo instance) => Immutable((T _) => false, _ => (T)instance.GetValue(null)!);
}
