namespace DryadNet.Cli;

/// <summary>What the tool returns, besides the exit code of a command that <c>dryad up</c> ran or of a submitted program.</summary>
internal static class ExitCodes
{
    public const int Success = 0;
    public const int Error = 1;
    public const int Usage = 2;

    /// <summary>A submitted program was canceled, lost with its worker, or could not be started.</summary>
    public const int NoExitCode = 125;
    public const int CommandNotFound = 127;
}
