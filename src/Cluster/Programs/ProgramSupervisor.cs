using System.Diagnostics;
using System.Runtime.InteropServices;

namespace DryadNet.Cluster;

/// <summary>
/// A small process between a worker and a submitted program, which makes sure that the program does not outlive the worker. Its
/// standard input is a pipe from the worker. A byte on it asks the program to stop. Its end, which comes however the worker dies, kills
/// the program and all that the program started.
/// </summary>
internal static partial class ProgramSupervisor
{
    /// <summary>The tool's first argument in that process. Those of <c>dotnet</c> follow.</summary>
    public const string Verb = "program-host";

    private const int KillSignal = 9;
    private const int TerminateSignal = 15;

    private static bool _isKilling;

    /// <summary>Returns the program's exit code. The program writes to this process's standard output and error.</summary>
    public static int Run(string[] arguments)
    {
        // In a process group of its own, the program misses a terminal's Ctrl+C, and its descendants can be found after it has ended.
        if (!OperatingSystem.IsWindows())
        {
            _ = NewSession();
        }

        using var terminate = PosixSignalRegistration.Create(PosixSignal.SIGTERM, signal => signal.Cancel = true);
        using Process program = Process.Start(new ProcessStartInfo(Runtimes.Muxer, arguments) { RedirectStandardInput = true })!;
        program.StandardInput.Close();
        int id = program.Id;
        new Thread(() => Obey(id)) { IsBackground = true, Name = "DryadNet worker" }.Start();
        program.WaitForExit();

        // If the worker has died, nobody else will kill the rest of the group, so this process must not exit first.
        if (Volatile.Read(ref _isKilling))
        {
            KillGroup(Environment.ProcessId);
        }

        return program.ExitCode;
    }

    /// <summary>Kills what is left of a supervisor's process group.</summary>
    public static void KillGroup(int supervisor)
    {
        if (!OperatingSystem.IsWindows())
        {
            _ = Kill(-supervisor, KillSignal);
        }
    }

    private static void Obey(int program)
    {
        using Stream worker = Console.OpenStandardInput();

        // Windows has no signal that asks a process to stop, so there the program is killed at once.
        while (worker.ReadByte() >= 0 && !OperatingSystem.IsWindows())
        {
            _ = Kill(program, TerminateSignal);
        }

        Volatile.Write(ref _isKilling, true);
        try
        {
            using var process = Process.GetProcessById(program);
            process.Kill(entireProcessTree: true);
        }
        catch (Exception exception) when (exception is ArgumentException or InvalidOperationException or AggregateException)
        {
            // It has ended by itself.
        }

        KillGroup(Environment.ProcessId);
    }

    [LibraryImport("libc", EntryPoint = "setsid")]
    private static partial int NewSession();

    [LibraryImport("libc", EntryPoint = "kill")]
    private static partial int Kill(int process, int signal);
}
