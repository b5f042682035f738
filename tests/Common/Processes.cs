using System.Diagnostics;

namespace DryadNet.Testing;

/// <summary>Runs a program to its end. The limit only turns a hang into a failure.</summary>
internal static class Processes
{
    private static readonly TimeSpan Patience = TimeSpan.FromMinutes(10);

    public static (int ExitCode, string Output, string Errors) Run(ProcessStartInfo start, string input = "")
    {
        start.RedirectStandardInput = start.RedirectStandardOutput = start.RedirectStandardError = true;
        using var process = Process.Start(start);
        Task<string> output = process.StandardOutput.ReadToEndAsync();
        Task<string> errors = process.StandardError.ReadToEndAsync();
        using (StreamWriter keyboard = process.StandardInput)
        {
            keyboard.Write(input);
        }

        if (!process.WaitForExit(Patience))
        {
            process.Kill(entireProcessTree: true);
        }

        process.WaitForExit();
        return (process.ExitCode, output.Result.ReplaceLineEndings("\n"), errors.Result);
    }

    /// <summary>The output of a program that must succeed.</summary>
    public static string Succeed(ProcessStartInfo start, string input = "")
    {
        (int exitCode, string output, string errors) = Run(start, input);
        Assert.True(exitCode == 0, $"{start.FileName} {string.Join(' ', start.ArgumentList)} exited with {exitCode}:\n{output}\n{errors}");
        return output;
    }
}
