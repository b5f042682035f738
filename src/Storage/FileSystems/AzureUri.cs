using System.Text.RegularExpressions;

namespace DryadNet.Storage;

/// <summary>A uri in Azure Storage: scheme://container/name, or scheme://container@account.dfs.core.windows.net/name.</summary>
/// <param name="Container">The container, or in OneLake the workspace.</param>
/// <param name="Host">The account's host, or null for the account that is configured.</param>
/// <param name="Name">The blob's name or a prefix of it, with no escapes.</param>
internal sealed partial record AzureUri(string Container, string? Host, string Name)
{
    private const string Forms = "Write it as az://container/path or abfss://container@account.dfs.core.windows.net/path.";

    private static readonly string[] Schemes = ["az://", "abfss://", "abfs://", "wasbs://"];

    public string? Account => Host?[..Host.IndexOf('.')];

    public static bool IsOne(string uri) => Array.Exists(Schemes, scheme => uri.StartsWith(scheme, StringComparison.OrdinalIgnoreCase));

    /// <summary>Called on the client. It also takes the form scheme://account.blob.core.windows.net/container/name.</summary>
    public static string Resolve(string uri)
    {
        if (Signature().IsMatch(uri))
        {
            throw new DryadPlanException(
                "An Azure uri holds a shared access signature, which would then show in plans and logs. Give it in "
                    + "AZURE_STORAGE_SAS_TOKEN or in DryadOptions.AzureConnectionStrings instead."
            );
        }

        string[] steps = uri.Split('/', 4);
        (string authority, string name) = (steps[2], steps.ElementAtOrDefault(3) ?? "");
        if (authority.Contains('.') && !authority.Contains('@'))
        {
            string[] inAccount = name.Split('/', 2);
            (authority, name) = ($"{inAccount[0]}@{authority}", inAccount.ElementAtOrDefault(1) ?? "");
        }

        string resolved = $"{steps[0].ToLowerInvariant()}//{authority}/{name}";
        _ = Parse(resolved);
        return resolved;
    }

    public static AzureUri Parse(string resolved)
    {
        string[] steps = resolved.Split('/', 4);
        if (Authority().Match(steps[2]) is not { Success: true, Groups: var found })
        {
            throw new DryadPlanException($"'{resolved}' names no container of Azure Storage. {Forms}");
        }

        // In a request's URL such a step would be taken out, and another blob be reached.
        return steps[3].Split('/').Any(step => step is "." or "..")
            ? throw new DryadPlanException($"'{resolved}' has a step '.' or '..', which Azure Storage does not allow. Give the whole path.")
            : new(found["container"].Value, found["host"].Success ? found["host"].Value.ToLowerInvariant() : null, steps[3]);
    }

    [GeneratedRegex(@"^(?<container>[\w$][\w $-]*)(@(?<host>[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+))?\z")]
    private static partial Regex Authority();

    [GeneratedRegex(@"\?(.*&)?sig=")]
    private static partial Regex Signature();
}
