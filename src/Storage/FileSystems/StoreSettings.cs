using System.Collections.Concurrent;

namespace DryadNet.Storage;

/// <summary>
/// A context's settings for object stores. They travel as the last captured value of each of its jobs, so that no plan or log has them.
/// </summary>
internal sealed class StoreSettings : IHoldsCredentials
{
    // A DryadFile can outlive its context and is a row, which must hold no credentials. So it has an id, and finds the settings here.
    private static readonly ConcurrentDictionary<Guid, StoreSettings> Known = [];
    private static readonly S3Options Defaults = new();

    private readonly S3Options[] _s3;

    private StoreSettings(Guid id, S3Options[] s3, string[] azure) => (Id, _s3, Azure) = (id, s3, azure);

    /// <summary>Those of a context that sets nothing.</summary>
    public static StoreSettings None { get; } = new(Guid.Empty, [], []);

    public Guid Id { get; }

    /// <summary>The connection strings of storage accounts.</summary>
    public string[] Azure { get; }

    /// <summary>Called on the client. It throws <see cref="ArgumentException"/> for options that make no sense.</summary>
    public static StoreSettings Of(DryadOptions options)
    {
        (IReadOnlyList<S3Options> s3, IReadOnlyList<string> azure) = (options.S3, options.AzureConnectionStrings);
        if (s3 is { Count: 0 } && azure is { Count: 0 })
        {
            return None;
        }

        string? problem =
            azure is null || azure.Any(string.IsNullOrWhiteSpace) ? "AzureConnectionStrings must not be null, or hold an empty string."
            : s3 is null || s3.Contains(null) ? "S3 must not be null, or hold null."
            : s3.DistinctBy(bucket => bucket.Bucket).Count() < s3.Count ? "S3 has two entries with the same Bucket. Keep one."
            : s3.Select(ProblemOf).FirstOrDefault(found => found is not null);
        return problem is not null
            ? throw new ArgumentException(problem, nameof(options))
            : Known.Values.FirstOrDefault(known => known._s3.SequenceEqual(s3!) && known.Azure.SequenceEqual(azure!))
                ?? new StoreSettings(Guid.NewGuid(), [.. s3!], [.. azure!]).Remembered();
    }

    public static StoreSettings Of(IReadOnlyList<object?> captures) => captures is [.., StoreSettings last] ? last.Remembered() : None;

    /// <summary>Null unless a job or a context of this process has had them.</summary>
    public static StoreSettings? Find(Guid id) => id == None.Id ? None : Known.GetValueOrDefault(id);

    public IReadOnlyList<object?> AddTo(IReadOnlyList<object?> captures) => this == None ? captures : [.. captures, this];

    public S3Options For(string bucket) =>
        Array.Find(_s3, options => options.Bucket == bucket) ?? Array.Find(_s3, options => options.Bucket is null) ?? Defaults;

    public object WithoutCredentials(Func<string, string> variableFor) =>
        new StoreSettings(
            Id,
            Array.ConvertAll(_s3, options => options with { AccessKeyId = null, SecretAccessKey = null, SessionToken = null }),
            azure: []
        );

    private static string? ProblemOf(S3Options options) =>
        options switch
        {
            { Bucket: { } name } when name.Length == 0 || name.Contains('/') =>
                "S3Options.Bucket must be a name alone, without s3:// or /.",
            { Endpoint: { } url }
                when !Uri.TryCreate(url, UriKind.Absolute, out Uri? parsed)
                    || parsed is not { Scheme: "http" or "https", UserInfo: "", Query: "" } =>
                "S3Options.Endpoint must be a URL such as https://host:9000, with no user name, password or query.",
            { Region: "" } or { Profile: "" } or { AccessKeyId: "" } or { SecretAccessKey: "" } or { SessionToken: "" } =>
                "No text in S3Options may be empty. Leave it null to use the AWS configuration.",
            { AccessKeyId: null, SecretAccessKey: not null }
            or { AccessKeyId: null, SessionToken: not null }
            or { AccessKeyId: not null, SecretAccessKey: null } => "S3Options needs AccessKeyId and SecretAccessKey together.",
            { Anonymous: true, AccessKeyId: not null } => "S3Options.Anonymous sends no credentials. Remove it, or the access key.",
            { Timeout: { Ticks: <= 0 } or { TotalDays: > 1 } } => "S3Options.Timeout must be positive, and at most a day.",
            _ => null,
        };

    private StoreSettings Remembered() => Known.GetOrAdd(Id, this);
}
