using System.Diagnostics;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text.Json.Nodes;

namespace DryadNet.Cluster;

/// <summary>
/// Starts the tool on the version of .NET that a program runs on, which its vertices were compiled against. The runtimes are those that
/// are installed beside the tool's own.
/// </summary>
internal static class Runtimes
{
    private const string Core = "Microsoft.NETCore.App";
    private const string Web = "Microsoft.AspNetCore.App";

    // The running one is in shared/Microsoft.NETCore.App/VERSION.
    private static readonly string Root = Path.GetFullPath(Path.Combine(RuntimeEnvironment.GetRuntimeDirectory(), "..", "..", ".."));

    /// <summary>The path of the <c>dotnet</c> command.</summary>
    public static string Muxer => Path.Combine(Root, OperatingSystem.IsWindows() ? "dotnet.exe" : "dotnet");

    public static bool Has(int major) => major == Environment.Version.Major || VersionsOf(Core).Any(version => MajorOf(version) == major);

    /// <param name="major">The program's major version.</param>
    /// <param name="folder">Where to write the process's settings.</param>
    /// <param name="arguments">The tool's.</param>
    /// <exception cref="DryadException">That version is not installed.</exception>
    public static ProcessStartInfo StartInfo(int major, string folder, IEnumerable<string> arguments)
    {
        if (!Has(major))
        {
            string installed = string.Join(" and ", VersionsOf(Core).Select(MajorOf).Distinct().Order());
            throw new DryadException(
                $"The program runs on .NET {major}, and this machine has only .NET {installed} in '{Root}'. "
                    + $"Install the .NET {major} runtime there, or build the program for a version that the machine has."
            );
        }

        // ASP.NET Core is only for the program's sake: the part of the tool that runs its code does without.
        string tool = Assembly.GetEntryAssembly()!.Location;
        JsonNode settings = JsonNode.Parse(File.ReadAllText(Path.ChangeExtension(tool, ".runtimeconfig.json")))!;
        settings["runtimeOptions"]!["rollForward"] = "Minor";
        settings["runtimeOptions"]!["frameworks"] = new JsonArray([.. Framework(Core, major), .. Framework(Web, major)]);
        string file = Path.Combine(Directory.CreateDirectory(folder).FullName, "host.runtimeconfig.json");
        File.WriteAllText(file, settings.ToJsonString());
        var start = new ProcessStartInfo(Muxer, ["exec", "--runtimeconfig", file, tool, .. arguments]);
        start.Environment.Remove("DOTNET_ROLL_FORWARD");
        return start;
    }

    /// <summary>Any installed version of that major, even a preview. The runtime rolls forward from it to the latest patch.</summary>
    private static IEnumerable<JsonNode> Framework(string name, int major) =>
        VersionsOf(name)
            .Where(version => MajorOf(version) == major)
            .Take(1)
            .Select(version => new JsonObject { ["name"] = name, ["version"] = version });

    private static string[] VersionsOf(string framework) =>
        new DirectoryInfo(Path.Combine(Root, "shared", framework)) is { Exists: true } folder
            ?
            [
                .. folder
                    .GetDirectories()
                    .Where(version => File.Exists(Path.Combine(version.FullName, $"{framework}.deps.json")))
                    .Select(version => version.Name),
            ]
            : [];

    private static int? MajorOf(string version) => int.TryParse(version.Split('.')[0], out int major) ? major : null;
}
