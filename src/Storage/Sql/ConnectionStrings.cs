using System.Data.Common;

namespace DryadNet.Storage.Sql;

/// <summary>Changes to connection strings. One that needs none stays as it is, and so keeps its pool.</summary>
internal static class ConnectionStrings
{
    private const string DataDirectory = "|DataDirectory|";
    private const string UriScheme = "file:";
    private static readonly string[] FileKeys = ["Data Source", "DataSource", "Filename"];

    /// <summary>For a database that is a file: the same with an absolute path, as this process would find it.</summary>
    public static string WithAbsoluteFile(string connectionString)
    {
        if (
            Parse(connectionString) is not { } settings
            || Array.Find(FileKeys, settings.ContainsKey) is not { } key
            || IsInMemory(connectionString)
        )
        {
            return connectionString;
        }

        string file = (string)settings[key];
        if (file.StartsWith(UriScheme, StringComparison.OrdinalIgnoreCase))
        {
            if (Path.IsPathRooted(file[UriScheme.Length..]))
            {
                return connectionString;
            }

            string[] folders = Uris.AsFolder(Uris.Resolve(".")).TrimStart('/').Split('/');
            settings[key] = $"{UriScheme}/{string.Join('/', folders.Select(Uri.EscapeDataString))}{file[UriScheme.Length..]}";
            return settings.ConnectionString;
        }

        if (Path.IsPathRooted(file))
        {
            return connectionString;
        }

        string folder = AppDomain.CurrentDomain.GetData("DataDirectory") as string ?? "";
        bool hasMacro = file.StartsWith(DataDirectory, StringComparison.OrdinalIgnoreCase);
        settings[key] = Path.GetFullPath(Path.Combine(folder, hasMacro ? file[DataDirectory.Length..].TrimStart('/', '\\') : file));
        return settings.ConnectionString;
    }

    /// <summary>For a database that could be a file: whether it is none, and lives only in the process that opens it.</summary>
    public static bool IsInMemory(string connectionString) =>
        Parse(connectionString) is { } settings
        && (
            (settings.TryGetValue("Mode", out object? mode) && "Memory".Equals((string)mode, StringComparison.OrdinalIgnoreCase))
            || Array.Find(FileKeys, settings.ContainsKey) is not { } key
            || ((string)settings[key]).Contains(":memory:", StringComparison.Ordinal)
            || ((string)settings[key]).Contains("mode=memory", StringComparison.Ordinal)
        );

    /// <summary>The settings that are chosen, or none if it cannot be parsed.</summary>
    public static string Only(string connectionString, Func<string, bool> keep)
    {
        if (Parse(connectionString) is not { } settings)
        {
            return "";
        }

        string[] others = [.. settings.Keys.Cast<string>().Where(key => !keep(key.ToUpperInvariant()))];
        Array.ForEach(others, key => settings.Remove(key));
        return others.Length == 0 ? connectionString : settings.ConnectionString;
    }

    private static DbConnectionStringBuilder? Parse(string connectionString)
    {
        try
        {
            return new DbConnectionStringBuilder { ConnectionString = connectionString };
        }
        catch (ArgumentException)
        {
            // Opening it says what is wrong.
            return null;
        }
    }
}
