using System.Reflection;
using System.Text;

namespace DryadNet.Watching;

/// <summary>Something that shares the terminal with the program.</summary>
internal interface IConsoleGuard
{
    /// <summary>Has <paramref name="write"/> put the program's text on standard output or error, having made room for it.</summary>
    void Pass(bool isError, ReadOnlySpan<char> text, bool endsLine, Action write);
}

/// <summary>
/// Sees all that is written to the console, and passes it on. It sits inside the synchronized writer that <see cref="Console.Out"/> or
/// <see cref="Console.Error"/> already is. <see cref="Console.SetOut"/> would miss code that has kept the old writer, as console loggers
/// do, and could deadlock with it, since on Unix the old writer locks the new one.
/// </summary>
internal sealed class ConsoleTap(TextWriter inner, bool isError) : TextWriter
{
    private static readonly FieldInfo? Inner = Synchronized(new StringWriter())
        .GetType()
        .GetField("_out", BindingFlags.Instance | BindingFlags.NonPublic);

    private static readonly Lock Installing = new();
    private static TextWriter? _out;
    private static TextWriter? _error;

    // The program's own writer may pass its text to another one that is tapped.
    [ThreadStatic]
    private static bool _isWriting;

    public static IConsoleGuard? Guard { get; set; }

    public override Encoding Encoding => inner.Encoding;

    public override IFormatProvider FormatProvider => inner.FormatProvider;

    [System.Diagnostics.CodeAnalysis.AllowNull]
    public override string NewLine
    {
        get => inner.NewLine;
        set => inner.NewLine = value;
    }

    /// <summary>Taps the console's present writers, unless they are tapped.</summary>
    public static void Install()
    {
        (TextWriter output, TextWriter error) = (Console.Out, Console.Error);
        if (output != _out || error != _error)
        {
            lock (Installing)
            {
                Tap(output, isError: false);
                Tap(error, isError: true);
                (_out, _error) = (output, error);
            }
        }
    }

    public override void Write(char value) => Pass([value], false, () => inner.Write(value));

    public override void Write(string? value) => Pass(value, false, () => inner.Write(value));

    public override void Write(char[] buffer, int index, int count) =>
        Pass(buffer.AsSpan(index, count), false, () => inner.Write(buffer, index, count));

    public override void WriteLine() => Pass([], true, inner.WriteLine);

    public override void WriteLine(string? value) => Pass(value, true, () => inner.WriteLine(value));

    public override void Flush() => inner.Flush();

    protected override void Dispose(bool disposing)
    {
        inner.Dispose();
        base.Dispose(disposing);
    }

    private static void Tap(TextWriter writer, bool isError)
    {
        if (writer.GetType() == Inner?.DeclaringType && Inner.GetValue(writer) is TextWriter inner and not ConsoleTap)
        {
            Inner.SetValue(writer, new ConsoleTap(inner, isError));
        }
    }

    private void Pass(ReadOnlySpan<char> text, bool endsLine, Action write)
    {
        bool wasWriting = _isWriting;
        _isWriting = true;
        try
        {
            if (!wasWriting)
            {
                PrintedText.OfCaller?.Add(text, endsLine);
            }

            if (Guard is { } guard)
            {
                guard.Pass(isError, text, endsLine, write);
            }
            else
            {
                write();
            }
        }
        finally
        {
            _isWriting = wasWriting;
        }
    }
}
