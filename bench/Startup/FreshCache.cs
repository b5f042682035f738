using System.Diagnostics;

namespace DryadNet.Bench;

/// <summary>A code cache that is empty at first, and the processes that use it.</summary>
internal sealed class FreshCache : IDisposable
{
    private readonly DirectoryInfo _folder = Directory.CreateTempSubdirectory("dryadnet-bench-");

    public long Bytes => _folder.EnumerateFiles("*", SearchOption.AllDirectories).Sum(file => file.Length);

    /// <summary>Runs a process, which must succeed.</summary>
    public static string Output(ProcessStartInfo start)
    {
        using Process process = Process.Start(start)!;
        string output = process.StandardOutput.ReadToEnd();
        process.WaitForExit();
        return process.ExitCode == 0
            ? output
            : throw new InvalidOperationException($"{start.FileName} ended with {process.ExitCode}. {output}");
    }

    public ProcessStartInfo Start(string program, string[] arguments) =>
        new(program, arguments) { RedirectStandardOutput = true, Environment = { ["DRYADNET_CACHE"] = _folder.FullName } };

    public void Dispose() => _folder.Delete(recursive: true);
}
