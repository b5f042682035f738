using System.Globalization;
using System.Text;

namespace DryadNet;

/// <summary>How a context reaches an S3 bucket. What is not set comes from the AWS SDK's configuration in each process.</summary>
public sealed record S3Options
{
    /// <summary>The bucket's name. Default: every bucket that has no options of its own.</summary>
    public string? Bucket { get; init; }

    /// <summary>The URL of a server other than Amazon's, such as https://minio.example.com:9000.</summary>
    public string? Endpoint { get; init; }

    /// <summary>The region, such as eu-west-1. Default: the configured one, corrected if the server names another.</summary>
    public string? Region { get; init; }

    /// <summary>A profile in the AWS configuration files of every machine that takes part.</summary>
    public string? Profile { get; init; }

    /// <summary>An access key, which is sent to the workers. ToString leaves it out.</summary>
    public string? AccessKeyId { get; init; }

    /// <summary>The secret of <see cref="AccessKeyId"/>. ToString leaves it out.</summary>
    public string? SecretAccessKey { get; init; }

    /// <summary>The token of a temporary <see cref="AccessKeyId"/>. ToString leaves it out.</summary>
    public string? SessionToken { get; init; }

    /// <summary>Whether requests go unsigned, as to a public bucket. Default: only if no credentials are found.</summary>
    public bool Anonymous { get; init; }

    /// <summary>A promise that no two jobs write one output at once, which allows writing to a server without conditional writes.</summary>
    public bool SingleWriter { get; init; }

    /// <summary>How long a request may make no progress. Default: 30 seconds.</summary>
    public TimeSpan Timeout { get; init; } = TimeSpan.FromSeconds(30);

    private bool PrintMembers(StringBuilder builder)
    {
        builder.Append(CultureInfo.InvariantCulture, $"Bucket = {Bucket}, Endpoint = {Endpoint}, Region = {Region}, Profile = {Profile}, ");
        builder.Append(CultureInfo.InvariantCulture, $"Anonymous = {Anonymous}, SingleWriter = {SingleWriter}, Timeout = {Timeout}");
        return true;
    }
}
