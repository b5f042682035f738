using System.Collections.Concurrent;
using System.Text.RegularExpressions;
using Azure.Core;
using Azure.Identity;
using Azure.Storage.Blobs;

namespace DryadNet.Storage;

/// <summary>The SDK's client for one storage account, with the credentials that were configured for it or else a sign-in. Thread-safe.</summary>
internal sealed partial class AzureAccount
{
    private const int Retries = 5;

    private static readonly ConcurrentDictionary<string, AzureAccount> All = [];
    private static readonly Lazy<TokenCredential> Identity = new(() => new DefaultAzureCredential());

    private readonly BlobServiceClient _configured;
    private readonly Lock _gate = new();
    private BlobServiceClient? _client;

    private AzureAccount(string connectionString)
    {
        try
        {
            _configured = new BlobServiceClient(connectionString, ClientOptions());
        }
        catch (Exception e) when (e is FormatException or ArgumentException)
        {
            // The SDK's words may quote a secret.
            throw new DryadException(
                "A connection string, key or signature for Azure Storage is not valid. Check DryadOptions.AzureConnectionStrings and the "
                    + "AZURE_STORAGE_ variables. To sign in without a key, give BlobEndpoint=https://account.blob.core.windows.net alone."
            );
        }

        // A token is never sent unencrypted.
        bool signsIn = !_configured.CanGenerateAccountSasUri && _configured.Uri is { Query: "", Scheme: "https" };
        _client = signsIn ? null : _configured;
    }

    public string Name => _configured.AccountName;

    /// <summary>Where requests go. Finding out sends none.</summary>
    public string Endpoint => _configured.Uri.GetLeftPart(UriPartial.Path).TrimEnd('/');

    /// <summary>Whether requests go unsigned because nobody was found to sign in as.</summary>
    public bool LacksCredentials { get; private set; }

    /// <summary>The account that a uri names, or the first that is configured if it names none.</summary>
    public static AzureAccount For(AzureUri uri, StoreSettings settings)
    {
        IEnumerable<AzureAccount> configured = settings.Azure.Concat(FromEnvironment(uri)).Select(Open);
        return configured.FirstOrDefault(account => uri.Account is null || account.Name == uri.Account)
            ?? Open($"BlobEndpoint={EndpointOf(uri)}");
    }

    /// <summary>Signing in may ask other services, and so may take long.</summary>
    public BlobServiceClient Client(CancellationToken cancellation)
    {
        lock (_gate)
        {
            return _client ??= SignIn(cancellation);
        }
    }

    /// <summary>Makes the next request look for credentials again, if none were found.</summary>
    public void ForgetThatItIsAnonymous()
    {
        lock (_gate)
        {
            _client = LacksCredentials ? null : _client;
        }
    }

    private static AzureAccount Open(string connectionString) => All.GetOrAdd(connectionString, given => new AzureAccount(given));

    private static BlobClientOptions ClientOptions() =>
        new() { Retry = { MaxRetries = Retries, NetworkTimeout = TimeSpan.FromMinutes(1) } };

    /// <summary>The variables of the Azure CLI, and their other spellings, as connection strings.</summary>
    private static IEnumerable<string> FromEnvironment(AzureUri uri)
    {
        if (Variable("CONNECTION_STRING") is { } whole)
        {
            yield return whole;
        }

        if ((Variable("ACCOUNT") ?? Variable("ACCOUNT_NAME") ?? uri.Account) is { } name)
        {
            string endpoint =
                Variable("SERVICE_ENDPOINT") ?? (name == uri.Account ? EndpointOf(uri) : $"https://{name}.blob.core.windows.net");
            string credentials =
                (Variable("KEY") ?? Variable("ACCOUNT_KEY")) is { } key ? $";AccountName={name};AccountKey={key}"
                : Variable("SAS_TOKEN") is { } signature ? $";SharedAccessSignature={signature.TrimStart('?')}"
                : "";
            yield return $"BlobEndpoint={endpoint}{credentials}";
        }

        static string? Variable(string name) =>
            Environment.GetEnvironmentVariable($"AZURE_STORAGE_{name}") is { Length: > 0 } set ? set : null;
    }

    /// <summary>Uris also come from data, such as a table's log, so a token goes only to Azure's own hosts unless another is configured.</summary>
    private static string EndpointOf(AzureUri uri) =>
        uri.Host is null
            ? throw new DryadException(
                $"No storage account is set for the container '{uri.Container}'. Name it in the uri, as in "
                    + $"abfss://{uri.Container}@account.dfs.core.windows.net/, set DryadOptions.AzureConnectionStrings, or set "
                    + "AZURE_STORAGE_CONNECTION_STRING or AZURE_STORAGE_ACCOUNT in every process that takes part."
            )
        : HostOfAzure().IsMatch(uri.Host) ? $"https://{uri.Host.Replace(".dfs.", ".blob.", StringComparison.Ordinal)}"
        : throw new DryadException(
            $"'{uri.Host}' is not a host of Azure Storage, so it gets no credentials. Check its spelling, or give a connection string "
                + $"for the account '{uri.Account}' in DryadOptions.AzureConnectionStrings."
        );

    [GeneratedRegex(
        @"^[a-z0-9-]+(\.[a-z0-9]+)?\.(dfs|blob)\.(core\.(windows\.net|chinacloudapi\.cn|usgovcloudapi\.net)|storage\.azure\.net|fabric\.microsoft\.com)\z"
    )]
    private static partial Regex HostOfAzure();

    private BlobServiceClient SignIn(CancellationToken cancellation)
    {
        try
        {
            Identity.Value.GetToken(new TokenRequestContext(["https://storage.azure.com/.default"]), cancellation);
            LacksCredentials = false;
            return new BlobServiceClient(_configured.Uri, Identity.Value, ClientOptions());
        }
        catch (CredentialUnavailableException)
        {
            // A public container needs none.
            LacksCredentials = true;
            return _configured;
        }
    }
}
