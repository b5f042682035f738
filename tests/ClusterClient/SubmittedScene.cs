using System.Diagnostics;
using System.Runtime.InteropServices;
using System.Text.Json;

namespace DryadNet.Cluster.Tests;

/// <summary>What the program does when a test runs it with <c>dryad submit</c>. It returns the exit code.</summary>
internal static class SubmittedScene
{
    public static int Play(string[] words)
    {
        switch (words)
        {
            case ["echo", .. string[] arguments]:
                Console.WriteLine(JsonSerializer.Serialize(arguments));
                Console.Write(File.ReadAllText("content/greeting.txt"));
                Console.WriteLine(Program.Libraries());
                Console.WriteLine(Sum(null));
                Console.Error.WriteLine("é\u001b[2J");
                foreach (System.Collections.DictionaryEntry variable in Environment.GetEnvironmentVariables())
                {
                    Console.Error.WriteLine($"{variable.Key}={variable.Value}");
                }

                File.WriteAllText("result.txt", "");
                return 3;
            case ["hold", string folder]:
                Console.WriteLine("before");
                Announce(new Gate(folder), withChild: true).Hold(0);
                Console.WriteLine("after");
                return 7;
            case ["job", string folder]:
                // It ignores the request to stop, and survives its job's cancellation.
                using (PosixSignalRegistration.Create(PosixSignal.SIGTERM, signal => signal.Cancel = true))
                {
                    Gate gate = Announce(new Gate(folder), withChild: false);
                    try
                    {
                        Console.WriteLine(Sum(gate));
                    }
                    catch (OperationCanceledException)
                    {
                        Thread.Sleep(Timeout.Infinite);
                    }
                }

                return 0;
            case ["late", string folder]:
                Announce(new Gate(folder), withChild: false).Hold(0);
                new Gate(folder).Mark("connecting", 0);
                Console.WriteLine(Sum(null));
                return 0;
            case ["flood"]:
                for (int line = 0; line < 100_000; line++)
                {
                    Console.WriteLine($"{line,99}");
                }

                return 0;
            case ["heap"]:
                Console.WriteLine(GC.GetGCMemoryInfo().TotalAvailableMemoryBytes >> 20);
                return 0;
            case ["native", string megabytes]:
                byte[] ones = [.. Enumerable.Repeat((byte)1, 1 << 20)];
                for (int left = int.Parse(megabytes, null); left > 0; left--)
                {
                    Marshal.Copy(ones, 0, Marshal.AllocHGlobal(ones.Length), ones.Length);
                }

                Thread.Sleep(Timeout.Infinite);
                return 0;
            default:
                throw new ArgumentException("no such scene");
        }
    }

    /// <summary>Marks this start, and notes the ids of this process and of a child that would outlive it.</summary>
    private static Gate Announce(Gate gate, bool withChild)
    {
        using Process? child = withChild ? Process.Start("sleep", "600") : null;
        File.WriteAllText(Path.Combine(gate.Folder, "processes"), $"{Environment.ProcessId} {child?.Id}");
        return gate.Mark("started", gate);
    }

    private static long Sum(Gate? gate)
    {
        using var context = DryadContext.Create(options: new() { Speculation = new() { Policy = SpeculationPolicy.None } });
        return context.Range(1, 100, 1).Select(n => gate == null ? n : gate.Hold(n, true)).Sum();
    }
}
