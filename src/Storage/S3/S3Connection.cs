using System.Collections.Concurrent;
using Amazon;
using Amazon.Runtime;
using Amazon.Runtime.Credentials;
using Amazon.S3;
using Amazon.S3.Model;

namespace DryadNet.Storage;

/// <summary>The SDK's client for one bucket under one set of options, and what this process has learnt of the bucket. Thread-safe.</summary>
internal sealed class S3Connection
{
    private static readonly ConcurrentDictionary<(S3Options, string), S3Connection> All = [];

    private volatile Session? _session;
    private volatile string? _region;

    private S3Connection(S3Options options, string bucket) => (Options, Bucket, _region) = (options, bucket, options.Region);

    public S3Options Options { get; }

    public string Bucket { get; }

    /// <summary>Whether it is a directory bucket of S3 Express, which lists only whole folders.</summary>
    public bool IsDirectoryBucket => Bucket.EndsWith("--x-s3", StringComparison.Ordinal);

    /// <summary>Whether no endpoint is configured. It is known once a request has been made.</summary>
    public bool IsAmazon { get; private set; }

    /// <summary>Whether the server has been seen to obey conditions on PutObject.</summary>
    public bool ChecksPuts { get; set; }

    /// <summary>Whether the server has been seen to obey conditions on CompleteMultipartUpload.</summary>
    public bool ChecksUploads { get; set; }

    /// <summary>Whether requests go unsigned because no credentials were found.</summary>
    public bool LacksCredentials => _session?.LacksCredentials == true;

    /// <summary>Where requests go. Finding out sends none, and looks for no credentials.</summary>
    public string Endpoint
    {
        get
        {
            using var client = new AmazonS3Client(new AnonymousAWSCredentials(), Configure());
            return client.DetermineServiceOperationEndpoint(new HeadBucketRequest { BucketName = Bucket }).URL;
        }
    }

    /// <summary>Looking for credentials may ask other services, and so may take long.</summary>
    public IAmazonS3 Client => (_session ??= Open()).Client;

    public bool IsOpen => _session is not null;

    public static S3Connection For(StoreSettings settings, string bucket) =>
        All.GetOrAdd((settings.For(bucket), bucket), key => new S3Connection(key.Item1, key.Item2));

    /// <summary>Makes the next request look for credentials again.</summary>
    public void Close() => _session = null;

    /// <summary>Takes the server's word for the bucket's region.</summary>
    public void MoveTo(string region)
    {
        if (_region != region)
        {
            (_region, _session) = (region, null);
        }
    }

    private AmazonS3Config Configure()
    {
        var config = new AmazonS3Config();
        if (Options.Profile is { } profile)
        {
            config.Profile = new Profile(profile);
        }

        if ((Options.Endpoint ?? config.ServiceURL) is not { } endpoint)
        {
            // Any region will do for a start, since a wrong one is answered with the right one.
            config.RegionEndpoint = _region is { } region
                ? RegionEndpoint.GetBySystemName(region)
                : config.RegionEndpoint ?? RegionEndpoint.USEast1;
            return config;
        }

        // The SDK drops an endpoint, and turns to Amazon, if RegionEndpoint is set or if one that it read is not also set.
        config.ServiceURL = endpoint;
        config.AuthenticationRegion = _region ?? config.AuthenticationRegion;

        // Servers other than Amazon's seldom have a host name for each bucket, or know the optional checksums.
        config.ForcePathStyle = true;
        config.RequestChecksumCalculation = RequestChecksumCalculation.WHEN_REQUIRED;

        // The SDK's sessions for directory buckets take the bucket's name from one of Amazon's host names.
        config.DisableS3ExpressSessionAuth = true;
        return config;
    }

    private Session Open()
    {
        AmazonS3Config config = Configure();
        IsAmazon = config.ServiceURL is null;
        AWSCredentials? given = Options switch
        {
            { Anonymous: true } => new AnonymousAWSCredentials(),
            { SessionToken: { } token } => new SessionAWSCredentials(Options.AccessKeyId, Options.SecretAccessKey, token),
            { AccessKeyId: { } key } => new BasicAWSCredentials(key, Options.SecretAccessKey),
            _ => null,
        };
        bool lacksCredentials = given is null && Options.Profile is null && !CanFindCredentials();

        // Without credentials of its own, a client asks the SDK for each request, and so sees those that were renewed.
        AWSCredentials? credentials = lacksCredentials ? new AnonymousAWSCredentials() : given;
        return new Session(
            IsAmazon ? new AmazonS3Client(credentials, config) : new CompatibleS3Client(credentials, config),
            lacksCredentials
        );
    }

    private static bool CanFindCredentials()
    {
        try
        {
            DefaultAWSCredentialsIdentityResolver.GetCredentials();
            return true;
        }
        catch (AmazonClientException e) when (e.GetType() == typeof(AmazonClientException))
        {
            // A profile that is named but missing or broken throws a more special one.
            return false;
        }
    }

    private sealed record Session(IAmazonS3 Client, bool LacksCredentials);
}
