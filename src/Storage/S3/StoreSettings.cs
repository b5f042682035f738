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

    private StoreSettings(Guid id, S3Options[] s3) => (Id, _s3) = (id, s3);

    /// <summary>Those of a context that sets nothing.</summary>
    public static StoreSettings None { get; } = new(Guid.Empty, []);

    public Guid Id { get; }

    /// <summary>Called on the client. It throws <see cref="ArgumentException"/> for options that make no sense.</summary>
    public static StoreSettings Of(IReadOnlyList<S3Options> options)
    {
        if (options is { Count: 0 })
        {
            return None;
        }

        string? problem =
            options is null || options.Contains(null) ? "S3 must not be null, or hold null."
            : options.DistinctBy(bucket => bucket.Bucket).Count() < options.Count ? "S3 has two entries with the same Bucket. Keep one."
            : options.Select(ProblemOf).FirstOrDefault(found => found is not null);
        return problem is not null
            ? throw new ArgumentException(problem, nameof(options))
            : Known.Values.FirstOrDefault(known => known._s3.SequenceEqual(options!))
                ?? new StoreSettings(Guid.NewGuid(), [.. options!]).Remembered();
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
            Array.ConvertAll(_s3, options => options with { AccessKeyId = null, SecretAccessKey = null, SessionToken = null })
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
