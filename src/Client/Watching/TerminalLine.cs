using System.Text;
using Microsoft.Win32.SafeHandles;

namespace DryadNet.Watching;

/// <summary>
/// One line of text on standard error that gives way to whatever the program prints. It is drawn to the right of the cursor, which stays
/// where it is, so it covers nothing that was printed and is erased by clearing the rest of the row. Its lock is
/// <see cref="Console.Out"/>, which on Unix every write to the console takes last anyway.
/// </summary>
/// <param name="text">What to show at this moment, or null. It is called under the lock.</param>
internal sealed class TerminalLine(Func<string?> text) : IConsoleGuard
{
    private const string Clear = "\e[K";
    private const string SaveCursorAndStopWrapping = "\e7\e[?7l";
    private const string WrapAndRestoreCursor = "\e[?7h\e8";

    /// <summary>Past this there is too little room, and at the very edge the cursor stands on the program's last character.</summary>
    private const int LastColumn = 39;

    /// <summary>What goes into a pipe may come out on the same terminal, a moment later.</summary>
    private const int PipeMilliseconds = 1000;

    private const int LockMilliseconds = 250;

    private readonly Stream _terminal = Console.OpenStandardError();
    private readonly Destination _output = FindOutput();
    private string? _shown;
    private long _column;
    private long _quietUntil;

    private enum Destination
    {
        Terminal,
        Pipe,
        File,
    }

    public static bool IsAvailable =>
        !Console.IsErrorRedirected
        && Environment.GetEnvironmentVariable("TERM") != "dumb"
        && (!OperatingSystem.IsWindows() || Environment.GetEnvironmentVariable("WT_SESSION") is not null);

    /// <summary>Whether anything that the program writes to standard output could land on the line.</summary>
    public bool SharesOutput => _output != Destination.File;

    public void Refresh()
    {
        // The program may hold the lock while it waits for a job, as when it prints an object whose ToString runs a query.
        TextWriter gate = Console.Out;
        if (Monitor.TryEnter(gate, LockMilliseconds))
        {
            try
            {
                Show(_column <= LastColumn && Environment.TickCount64 >= _quietUntil ? text() : null);
            }
            finally
            {
                Monitor.Exit(gate);
            }
        }
    }

    /// <summary>Notes that the program may be writing to standard output by other means than <see cref="Console.Out"/>.</summary>
    public void ExpectOutput() => _quietUntil = _output == Destination.Pipe ? Environment.TickCount64 + PipeMilliseconds : 0;

    public void Pass(bool isError, ReadOnlySpan<char> text, bool endsLine, Action write)
    {
        if (!isError && !SharesOutput)
        {
            write();
            return;
        }

        lock (Console.Out)
        {
            Show(null);
            write();
            int lineEnd = text.LastIndexOf('\n');
            _column = endsLine ? 0 : (lineEnd < 0 ? _column : 0) + text.Length - lineEnd - 1;

            // A program that returns to the start of its line draws a status of its own there.
            _column += !endsLine && text[(lineEnd + 1)..].Contains('\r') ? LastColumn + 1 : 0;
            if (!isError)
            {
                ExpectOutput();
            }
        }
    }

    private static Destination FindOutput()
    {
        if (!Console.IsOutputRedirected || OperatingSystem.IsWindows())
        {
            return Console.IsOutputRedirected ? Destination.Pipe : Destination.Terminal;
        }

        using var output = new FileStream(new SafeFileHandle(1, ownsHandle: false), FileAccess.Write, bufferSize: 0);
        return output.CanSeek ? Destination.File : Destination.Pipe;
    }

    private void Show(string? line)
    {
        if (line == _shown)
        {
            return;
        }

        _shown = line;
        try
        {
            _terminal.Write(
                Encoding.UTF8.GetBytes(line is null ? Clear : $"{Clear}{SaveCursorAndStopWrapping}{line}{WrapAndRestoreCursor}")
            );
        }
        catch (IOException)
        {
            // The terminal has been closed, and the job goes on.
        }
    }
}
