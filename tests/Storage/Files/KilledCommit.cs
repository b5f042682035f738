using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace DryadNet.Storage.Tests.Files;

/// <summary>Runs this program as a process that writes "a" and "b" to an output and kills itself at one step of the commit.</summary>
internal static class KilledCommit
{
    private const string Command = "kill-commit";

    /// <summary>Whether the process was killed, rather than finishing because the commit has fewer steps.</summary>
    public static bool Run(string uri, int step)
    {
        var start = new ProcessStartInfo("dotnet", [typeof(KilledCommit).Assembly.Location, Command, uri, $"{step}"]);
        int code = Processes.Run(start).ExitCode;
        Assert.Contains(code, (int[])[0, OperatingSystem.IsWindows() ? -1 : 128 + 9]);
        return code != 0;
    }

    [ModuleInitializer]
    internal static void BeTheChild()
    {
        if (Environment.GetCommandLineArgs() is not [_, Command, string uri, string step])
        {
            return;
        }

        int left = int.Parse(step);
        CommitSteps.Observer.Value = _ =>
        {
            if (--left == 0)
            {
                Process.GetCurrentProcess().Kill();
            }
        };
        if (uri.EndsWith(".delta"))
        {
            StorageJob.WriteAll<string>(Delta.DeltaWrite.Open(uri, new()).Sink(typeof(string)), ["a"], ["b"]);
        }
        else
        {
            StorageJob.WriteLines(uri, WriteMode.Replace, ["a"], ["b"]);
        }

        bool loadedSdk = AppDomain.CurrentDomain.GetAssemblies().Any(assembly => assembly.FullName.StartsWith("AWSSDK"));
        Environment.Exit(loadedSdk == uri.StartsWith("s3://") ? 0 : 1);
    }
}
