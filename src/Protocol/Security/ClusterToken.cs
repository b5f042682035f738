using System.Security.Cryptography;
using System.Text;

namespace DryadNet.Protocol;

/// <summary>The cluster's secret. It is a class of its own so that no record or log prints it.</summary>
internal sealed class ClusterToken
{
    public const string Header = "authorization";

    private readonly byte[] _headerHash;

    public ClusterToken(string secret)
    {
        Secret = secret.Trim();
        if (Secret.Length == 0 || Secret.AsSpan().ContainsAnyExceptInRange('!', '~'))
        {
            throw new DryadException("The cluster's token must be one word of printable ASCII characters.");
        }

        HeaderValue = $"Bearer {Secret}";
        _headerHash = SHA256.HashData(Encoding.UTF8.GetBytes(HeaderValue));
    }

    public string Secret { get; }

    public string HeaderValue { get; }

    public static ClusterToken Generate() => new(RandomNumberGenerator.GetHexString(64, lowercase: true));

    /// <summary>The token in the file if one is named, else the one that the environment holds or names.</summary>
    public static ClusterToken? Find(string? file = null) =>
        file is not null ? Read(file)
        : ClusterVariables.Get(ClusterVariables.Token) is { } secret ? new ClusterToken(secret)
        : ClusterVariables.Get(ClusterVariables.TokenFile) is { } named ? Read(named)
        : null;

    public static ClusterToken Require(string? file = null) =>
        Find(file)
        ?? throw new DryadException(
            $"A cluster needs its token on every call, and none is set. Put it in {ClusterVariables.Token}, "
                + $"or name the file that holds it in {ClusterVariables.TokenFile}."
        );

    public static ClusterToken Read(string file)
    {
        try
        {
            using var reader = new StreamReader(File.OpenRead(file));
            if (UserFiles.EveryoneCanRead((FileStream)reader.BaseStream))
            {
                throw new DryadException(
                    $"Every user can read the token file '{file}', and the token lets them run code on the cluster. Make it private: "
                        + (
                            OperatingSystem.IsWindows()
                                ? $"icacls \"{file}\" /inheritance:r /grant:r \"{Environment.UserName}:F\""
                                : $"chmod 600 '{file}'."
                        )
                );
            }

            return new ClusterToken(reader.ReadToEnd());
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            ClusterVariables.ThrowIfStopped(file, exception);
            throw new DryadException($"Cannot read the token file '{file}': {exception.Message}", exception);
        }
    }

    /// <summary>Compares hashes, so that the time taken tells nothing of the token, not even its length.</summary>
    public bool Matches(string? headerValue) =>
        CryptographicOperations.FixedTimeEquals(SHA256.HashData(Encoding.UTF8.GetBytes(headerValue ?? "")), _headerHash);

    public override string ToString() => "(secret)";
}
