using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex.Tests;

/// <summary>Runs a static method of the tests in a fresh process, which has its own seeds for GetHashCode.</summary>
internal static class OtherProcess
{
    private const string Variable = "DRYADNET_TEST_METHOD";

    public static string Run(Func<string, string> method, string input = "")
    {
        var start = new ProcessStartInfo("dotnet", [typeof(OtherProcess).Assembly.Location])
        {
            Environment = { [Variable] = $"{method.Method.DeclaringType.FullName} {method.Method.Name}" },
        };
        return Processes.Succeed(start, input);
    }

    // xunit owns the entry point.
    [ModuleInitializer]
    internal static void RunIfAsked()
    {
        if (Environment.GetEnvironmentVariable(Variable)?.Split(' ') is [string type, string method])
        {
            Console.Write(Type.GetType(type).GetMethod(method, TypeFacts.DeclaredStatic).Invoke(null, [Console.In.ReadToEnd()]));
            Environment.Exit(0);
        }
    }
}
