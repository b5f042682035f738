namespace DryadNet.Protocol;

/// <summary>The environment variables that configure a cluster and its clients.</summary>
internal static class ClusterVariables
{
    public const string Target = "DRYADNET_TARGET";
    public const string Token = "DRYADNET_TOKEN";
    public const string TokenFile = "DRYADNET_TOKEN_FILE";
    public const string Certificate = "DRYADNET_CERTIFICATE";
    public const string InsecureNoTls = "DRYADNET_INSECURE_NO_TLS";
    public const string Worker = "DRYADNET_WORKER";

    /// <summary>Begins the name of the folder in which <c>dryad up</c> keeps its token and certificate while it runs.</summary>
    public const string TrialFolderPrefix = "dryadnet-up-";

    /// <summary>In a program that <c>dryad submit</c> started, its id.</summary>
    public const string Program = "DRYADNET_PROGRAM";

    public static bool AllowsPlainText => Get(InsecureNoTls) is "1" or "true";

    /// <summary>The variable's value; null if it is unset or empty.</summary>
    public static string? Get(string name) => Environment.GetEnvironmentVariable(name) is { Length: > 0 } value ? value : null;

    /// <summary>Explains a missing token or certificate file if it was that of <c>dryad up</c>, which removes it when it stops.</summary>
    public static void ThrowIfStopped(string file, Exception unreadable)
    {
        if (
            unreadable is FileNotFoundException or DirectoryNotFoundException
            && Path.GetFileName(Path.GetDirectoryName(file))?.StartsWith(TrialFolderPrefix, StringComparison.Ordinal) == true
        )
        {
            throw new DryadException(
                $"The cluster has stopped: 'dryad up' has ended and removed '{file}'. Its jobs are now among your local ones. "
                    + $"Unset {Target} to see them or to run locally, or start it again and use the settings that it prints.",
                unreadable
            );
        }
    }
}
