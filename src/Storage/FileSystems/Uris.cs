namespace DryadNet.Storage;

/// <summary>The uris that users give, and the paths that they become.</summary>
internal static class Uris
{
    public const string S3Scheme = "s3://";
    private const string FileScheme = "file://";

    /// <summary>The secret parts of a presigned URL's query string.</summary>
    private static readonly string[] SignedParameters =
    [
        "X-Amz-Signature=",
        "X-Amz-Credential=",
        "X-Amz-Security-Token=",
        "AWSAccessKeyId=",
    ];

    /// <summary>Called on the client: the absolute path, with / as its separator. A closing / is kept.</summary>
    public static string Resolve(string uri)
    {
        ArgumentException.ThrowIfNullOrEmpty(uri);
        if (uri.StartsWith(S3Scheme, StringComparison.OrdinalIgnoreCase))
        {
            string rest = uri[S3Scheme.Length..];
            if (
                rest.Split('/')[0].Contains('@')
                || Array.Exists(SignedParameters, parameter => rest.Contains(parameter, StringComparison.OrdinalIgnoreCase))
            )
            {
                throw new DryadPlanException(
                    "An S3 uri holds a key or a signature, which would then show in plans and logs. Write it as s3://bucket/key, "
                        + "and give the credentials in DryadOptions.S3 or in the environment."
                );
            }

            return rest.Length == 0 || rest[0] == '/'
                ? throw new DryadPlanException($"'{uri}' names no bucket. Write it as s3://bucket/key.")
                : S3Scheme + (rest.Contains('/') ? rest : rest + "/");
        }

        if (AzureUri.IsOne(uri))
        {
            // A missing package is named when the query is built, and not by a failed job.
            uri = AzureUri.Resolve(uri);
            _ = FileSystem.For(uri);
            return uri;
        }

        if (uri.StartsWith(FileScheme, StringComparison.OrdinalIgnoreCase))
        {
            uri =
                Uri.TryCreate(uri.Replace("#", "%23").Replace("?", "%3F"), UriKind.Absolute, out Uri? parsed)
                && (!parsed.IsUnc || OperatingSystem.IsWindows())
                    ? parsed.LocalPath
                    : throw new DryadPlanException(
                        $"'{uri}' names no file on this machine. Write it as file:///folder/name, or give a path."
                    );
        }
        else if (uri.IndexOf("://", StringComparison.Ordinal) is > 1 and int end && Uri.CheckSchemeName(uri[..end]))
        {
            throw new DryadPlanException(
                $"DryadNet has no store for {uri[..end]}:// uris. Give a path, or a file://, s3://, az:// or abfss:// uri."
            );
        }

        return WithoutAddedDrive(uri, WithSlashes(Path.GetFullPath(uri)));
    }

    /// <summary>Windows puts its current drive or share before /shared/out/, which is not how workers on Linux know that folder.</summary>
    public static string WithoutAddedDrive(string given, string full) =>
        (given, full) switch
        {
            (not ['/', ..] or [_, '/' or '\\', ..], _) => full,
            (_, [not '/', ':', '/', ..]) => full[2..],
            (_, ['/', '/', ..]) => "/" + string.Join('/', full.Split('/')[4..]),
            _ => full,
        };

    public static string WithSlashes(string path) => path.Replace(Path.DirectorySeparatorChar, '/');

    public static string AsFolder(string path) => path.EndsWith('/') ? path : path + "/";

    /// <summary>The folder that holds a file or a folder.</summary>
    public static string Parent(string path) => path[..(path.AsSpan().TrimEnd('/').LastIndexOf('/') + 1)];

    /// <summary>The folders that hold the paths, and all above them up to and with <paramref name="root"/>.</summary>
    public static HashSet<string> FoldersOf(IEnumerable<string> paths, string root)
    {
        var folders = new HashSet<string>();
        foreach (string path in paths)
        {
            string folder = Parent(path);
            while (folder.Length >= root.Length && folders.Add(folder))
            {
                folder = Parent(folder);
            }
        }

        return folders;
    }

    public static string Name(string path) => path[Parent(path).Length..].TrimEnd('/');
}
