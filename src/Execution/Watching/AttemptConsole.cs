namespace DryadNet.Watching;

/// <summary>Collects what an attempt prints, itself or through a task or a thread that it started.</summary>
internal sealed class AttemptConsole
{
    private static readonly AsyncLocal<PrintedText?> Current = new();

    private readonly PrintedText _text = new();

    /// <summary>The text of the attempt whose code is calling.</summary>
    public static PrintedText? OfCaller => Current.Value;

    /// <summary>Collects what the caller prints from now until <see cref="End"/>.</summary>
    public static AttemptConsole Begin()
    {
        ConsoleTap.Install();
        var console = new AttemptConsole();
        Current.Value = console._text;
        return console;
    }

    /// <summary>The text, or null if there was none.</summary>
    public string? End()
    {
        Current.Value = null;
        ConsoleTap.Remove();
        return _text.Read();
    }
}
