using System.Collections;
using System.Reflection;
using System.Text;
using DryadNet.Vertex;

namespace DryadNet.Remote;

/// <summary>
/// What a process has only one of: its time zone and its <see cref="AppContext"/>. .NET offers no way to set the one or to list the other,
/// so this reaches into both. It changes them only in a vertex host or a replay, which are DryadNet's own processes.
/// </summary>
/// <param name="Zone">With its rules, so that the worker's time zone files do not matter.</param>
/// <param name="ZoneId">Its id as a shared instance.</param>
/// <param name="Switches">What was given to SetSwitch.</param>
/// <param name="Data">The switches and the program's own settings that came from SetData or runtimeconfig.json.</param>
/// <param name="HasCodePages">Whether the program has registered a provider of encodings.</param>
internal sealed record ProcessSettings(
    TimeZoneInfo Zone,
    long ZoneId,
    Dictionary<string, object> Switches,
    Dictionary<string, object> Data,
    bool HasCodePages
)
{
    public static ProcessSettings Here() =>
        new(
            TimeZoneInfo.Local,
            SharedInstances.Share(TimeZoneInfo.Local),
            Entries("s_switches").ToDictionary(),
            Entries("s_dataStore").Where(entry => IsTheProgramsOwn(entry.Key, entry.Value)).ToDictionary(),
            Field(typeof(EncodingProvider), "s_providers").GetValue(null) is not null
        );

    public void Install()
    {
        TimeZoneInfo.ClearCachedData();
        object cache = Field(typeof(TimeZoneInfo), "s_cachedData").GetValue(null)!;
        Field(cache.GetType(), "_localTimeZone").SetValue(cache, Zone);
        SharedInstances.Adopt(ZoneId, Zone);
        if (HasCodePages)
        {
            Encoding.RegisterProvider(CodePagesEncodingProvider.Instance);
        }

        foreach ((string name, object value) in Data)
        {
            AppContext.SetData(name, value);
        }

        foreach ((string name, object value) in Switches)
        {
            AppContext.SetSwitch(name, (bool)value);
        }
    }

    // The runtime's own entries, such as APP_PATHS and System.GC.Server, describe the process.
    private static bool IsTheProgramsOwn(string name, object value) =>
        (value is string || value.GetType().IsPrimitive)
        && name.Any(char.IsLower)
        && !name.StartsWith("System.GC.", StringComparison.Ordinal)
        && (bool.TryParse($"{value}", out _) || !name.StartsWith("System.", StringComparison.Ordinal));

    private static List<KeyValuePair<string, object>> Entries(string table)
    {
        if (Field(typeof(AppContext), table).GetValue(null) is not IDictionary entries)
        {
            return [];
        }

        // AppContext takes the same lock.
        lock (entries)
        {
            return
            [
                .. entries
                    .Keys.Cast<string>()
                    .Where(name => entries[name] is not null)
                    .Order(StringComparer.Ordinal)
                    .Select(name => KeyValuePair.Create(name, entries[name]!)),
            ];
        }
    }

    private static FieldInfo Field(Type type, string name) =>
        type.GetField(name, TypeFacts.DeclaredStatic | TypeFacts.DeclaredInstance)
        ?? throw new DryadException(
            $"DryadNet cannot give workers the client's time zone and switches on .NET {Environment.Version}, "
                + $"whose {type.Name} has no field {name}. Update DryadNet, or use an earlier version of .NET."
        );
}
