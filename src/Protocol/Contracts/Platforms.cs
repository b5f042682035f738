using System.Runtime.InteropServices;

namespace DryadNet.Protocol;

/// <summary>Runtime identifiers, which name the folders under runtimes/ that hold a package's files for one platform.</summary>
internal static class Platforms
{
    /// <summary>
    /// This machine's portable identifier. A runtime built by a distribution reports its own, under which no package files anything.
    /// </summary>
    public static string Current { get; } =
        (
            OperatingSystem.IsWindows() ? "win"
            : OperatingSystem.IsMacOS() ? "osx"
            : IsMusl(RuntimeInformation.RuntimeIdentifier) ? "linux-musl"
            : "linux"
        ) + $"-{RuntimeInformation.ProcessArchitecture}".ToLowerInvariant();

    /// <summary>The identifiers whose files run on a platform, best first.</summary>
    public static string[] Compatible(string platform)
    {
        string system = platform[..platform.LastIndexOf('-')];
        return system switch
        {
            "win" => [platform, system],
            "linux-musl" => [platform, system, "linux", "unix"],
            _ => [platform, system, "unix"],
        };
    }

    private static bool IsMusl(string identifier) =>
        identifier.Contains("musl", StringComparison.Ordinal) || identifier.StartsWith("alpine", StringComparison.Ordinal);
}
