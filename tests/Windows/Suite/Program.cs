using System.Diagnostics;
using System.Reflection;
using Xunit.Runner.InProc.SystemConsole;

[assembly: CollectionBehavior(DisableTestParallelization = true)]

namespace DryadNet.Windows.Suite;

/// <summary>One self-contained build is the tests, the dryad tool and a user's program, so that the runtime is copied only once.</summary>
internal static class Program
{
    public const string TourArgument = "tour";
    private const string ToolVariable = "DRYADNET_TEST_IS_TOOL";

    /// <summary>The tool starts its workers and hosts as the same executable, and they inherit the variable.</summary>
    public static ProcessStartInfo Dryad(params string[] arguments) =>
        new(Environment.ProcessPath, arguments) { Environment = { [ToolVariable] = "1" } };

    private static int Main(string[] arguments) =>
        arguments is [TourArgument] ? Tour.Run()
        : Environment.GetEnvironmentVariable(ToolVariable) is null ? ConsoleRunner.Run(arguments).GetAwaiter().GetResult()
        : (int)Assembly.Load("DryadNet.Cli").EntryPoint.Invoke(null, [arguments]);
}
