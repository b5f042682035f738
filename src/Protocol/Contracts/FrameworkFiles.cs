using System.Text.Json;

namespace DryadNet.Protocol;

/// <summary>The files of .NET itself that this process runs on. Every worker has its own, so they are never shipped.</summary>
internal static class FrameworkFiles
{
    /// <summary>Their full paths.</summary>
    public static IReadOnlySet<string> All { get; } = Find();

    // The first dependency file is the program's own, and each other one is a shared framework's.
    private static HashSet<string> Find() =>
        (AppContext.GetData("APP_CONTEXT_DEPS_FILES") as string ?? "").Split(';', StringSplitOptions.RemoveEmptyEntries) switch
        {
            [string own] when File.Exists(own) => InRuntimePacks(own),
            [_, .. string[] shared] => [.. shared.SelectMany(file => Directory.EnumerateFiles(Path.GetDirectoryName(file)!))],
            _ => [],
        };

    /// <summary>A self-contained program has them among its own files, and its dependency file says which they are.</summary>
    private static HashSet<string> InRuntimePacks(string dependencies)
    {
        using var json = JsonDocument.Parse(File.ReadAllText(dependencies));
        return
        [
            .. from target in json.RootElement.GetProperty("targets").EnumerateObject()
            from library in target.Value.EnumerateObject()
            where library.Name.StartsWith("runtimepack.", StringComparison.Ordinal)
            from assets in library.Value.EnumerateObject()
            where assets.Name is "runtime" or "native"
            from file in assets.Value.EnumerateObject()
            select Path.Combine(Path.GetDirectoryName(dependencies)!, file.Name),
        ];
    }
}
