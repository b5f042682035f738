namespace DryadNet.Cli;

/// <summary>What the tool returns, besides the exit code of a command that <c>dryad up</c> ran.</summary>
internal static class ExitCodes
{
    public const int Success = 0;
    public const int Error = 1;
    public const int Usage = 2;
    public const int CommandNotFound = 127;
}
