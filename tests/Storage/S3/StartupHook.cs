using DryadNet.Storage;
using DryadNet.Storage.Tests.Blobs;
using DryadNet.Storage.Tests.S3;

/// <summary>Runs a child of the tests of credentials. A module initializer would keep other threads out of this assembly.</summary>
internal static class StartupHook
{
    public static void Initialize()
    {
        string[] arguments = Environment.GetCommandLineArgs();
        Action<string, string> read = AzureUri.IsOne(arguments[^1])
            ? AzureCredentialTests.ReadAsTheChild
            : S3CredentialTests.ReadAsTheChild;
        read(arguments[^2], arguments[^1]);
        Environment.Exit(0);
    }
}
