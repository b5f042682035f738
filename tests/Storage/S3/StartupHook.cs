using DryadNet.Storage.Tests.S3;

/// <summary>Runs a child of <see cref="S3CredentialTests"/>. A module initializer would keep other threads out of this assembly.</summary>
internal static class StartupHook
{
    public static void Initialize()
    {
        S3CredentialTests.ReadAsTheChild(Environment.GetCommandLineArgs()[^2], Environment.GetCommandLineArgs()[^1]);
        Environment.Exit(0);
    }
}
