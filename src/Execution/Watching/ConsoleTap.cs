using System.Text;
using DryadNet.Vertex;

namespace DryadNet.Watching;

/// <summary>Something that shares the terminal with the program.</summary>
internal interface IConsoleGuard
{
    /// <summary>Has <paramref name="write"/> put the program's text on standard output or error, having made room for it.</summary>
    void Pass(bool isError, ReadOnlySpan<char> text, bool endsLine, Action write);
}

/// <summary>
/// Sees what is written to the console, and passes it on. It stands in for <see cref="Console.Out"/> or <see cref="Console.Error"/> only
/// while somebody needs it, so code that kept the program's own writer goes past it.
/// </summary>
internal sealed class ConsoleTap : TextWriter
{
    private static readonly Lock Installing = new();
    private static ConsoleTap? _out;
    private static ConsoleTap? _error;
    private static int _users;

    // The program's own writer may pass its text to another one that is tapped.
    [ThreadStatic]
    private static bool _isWriting;

    private readonly TextWriter _inner;
    private readonly TextWriter _synchronized;
    private readonly bool _isError;

    private ConsoleTap(TextWriter inner, bool isError)
    {
        (_inner, _synchronized, _isError) = (inner, Synchronized(this), isError);
        ConsoleWriters.Remember(inner, !isError);
        ConsoleWriters.Remember(_synchronized, !isError);
    }

    public static IConsoleGuard? Guard { get; set; }

    public override Encoding Encoding => _inner.Encoding;

    public override IFormatProvider FormatProvider => _inner.FormatProvider;

    [System.Diagnostics.CodeAnalysis.AllowNull]
    public override string NewLine
    {
        get => _inner.NewLine;
        set => _inner.NewLine = value;
    }

    /// <summary>Taps the console's present writers until each call has had its <see cref="Remove"/>.</summary>
    public static void Install()
    {
        lock (Installing)
        {
            _users++;
            Console.SetOut(Around(Console.Out, ref _out, isError: false));
            Console.SetError(Around(Console.Error, ref _error, isError: true));
        }
    }

    /// <summary>Puts the program's writers back, unless it has set others meanwhile.</summary>
    public static void Remove()
    {
        lock (Installing)
        {
            if (--_users > 0)
            {
                return;
            }

            if (Console.Out == _out!._synchronized)
            {
                Console.SetOut(_out._inner);
            }

            if (Console.Error == _error!._synchronized)
            {
                Console.SetError(_error._inner);
            }
        }
    }

    public override void Write(char value) => Pass([value], false, () => _inner.Write(value));

    public override void Write(string? value) => Pass(value, false, () => _inner.Write(value));

    public override void Write(char[] buffer, int index, int count) =>
        Pass(buffer.AsSpan(index, count), false, () => _inner.Write(buffer, index, count));

    public override void WriteLine() => Pass([], true, _inner.WriteLine);

    public override void WriteLine(string? value) => Pass(value, true, () => _inner.WriteLine(value));

    public override void Flush()
    {
        EnterInner();
        try
        {
            _inner.Flush();
        }
        finally
        {
            Monitor.Exit(_inner);
        }
    }

    protected override void Dispose(bool disposing)
    {
        _inner.Dispose();
        base.Dispose(disposing);
    }

    private static TextWriter Around(TextWriter writer, ref ConsoleTap? tap, bool isError) =>
        (tap = writer == tap?._inner || writer == tap?._synchronized ? tap : new ConsoleTap(writer, isError))._synchronized;

    // On Unix a write to the inner writer goes on to lock Console.Out. Waiting for it with that lock held would be a deadlock.
    private void EnterInner()
    {
        while (!Monitor.TryEnter(_inner, 1))
        {
            Monitor.Wait(_synchronized, 1);
        }
    }

    private void Pass(ReadOnlySpan<char> text, bool endsLine, Action write)
    {
        EnterInner();
        (bool wasWriting, _isWriting) = (_isWriting, true);
        try
        {
            if (!wasWriting)
            {
                AttemptConsole.OfCaller?.Add(text, endsLine);
            }

            if (Guard is { } guard)
            {
                guard.Pass(_isError, text, endsLine, write);
            }
            else
            {
                write();
            }
        }
        finally
        {
            _isWriting = wasWriting;
            Monitor.Exit(_inner);
        }
    }
}
