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

    public static bool AllowsPlainText => Get(InsecureNoTls) is "1" or "true";

    /// <summary>The variable's value; null if it is unset or empty.</summary>
    public static string? Get(string name) => Environment.GetEnvironmentVariable(name) is { Length: > 0 } value ? value : null;
}
