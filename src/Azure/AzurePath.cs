using Azure;
using Azure.Storage.Blobs;
using Azure.Storage.Blobs.Models;
using Azure.Storage.Blobs.Specialized;

namespace DryadNet.Storage;

/// <summary>
/// A blob or a prefix, with the settings and the cancellation that were current when it was made, so that any thread may use it.
/// Every request goes through <see cref="Call"/>.
/// </summary>
internal sealed class AzurePath
{
    // Tells which write a blob came from.
    private const string MarkKey = "dryadupload";

    private readonly StoreScope _scope;
    private readonly AzureUri _parts;

    public AzurePath(string uri)
        : this(uri, StoreScope.Current) { }

    private AzurePath(string uri, StoreScope scope)
    {
        (Uri, _scope, _parts) = (uri, scope, AzureUri.Parse(uri));
        Account = AzureAccount.For(_parts, scope.Settings);
    }

    public string Uri { get; }

    public string Name => _parts.Name;

    public AzureAccount Account { get; }

    private BlobContainerClient Container => Account.Client(_scope.Cancellation).GetBlobContainerClient(_parts.Container);

    /// <summary>Listings give an ETag without quotes, and headers with them.</summary>
    public static string VersionOf(ETag tag) => tag.ToString().Trim('"');

    public static BlobRequestConditions Require(Precondition? condition) =>
        condition switch
        {
            null => new(),
            { Version: null } => new() { IfNoneMatch = ETag.All },
            _ => new() { IfMatch = new ETag($"\"{condition.Version}\"") },
        };

    /// <summary>With a hierarchical namespace each directory is listed as such a blob, and Hadoop leaves them in other accounts.</summary>
    public static bool IsDirectory(IDictionary<string, string>? metadata) =>
        metadata?.Any(entry =>
            entry.Key.Equals("hdi_isfolder", StringComparison.OrdinalIgnoreCase)
            && entry.Value.Equals("true", StringComparison.OrdinalIgnoreCase)
        ) == true;

    public AzurePath Other(string uri) => new(uri, _scope);

    /// <summary>Makes a request, which the SDK repeats while the server is busy. It must be one that may be carried out twice.</summary>
    public T Call<T>(Func<BlockBlobClient, CancellationToken, T> request) =>
        Guard(() => request(Container.GetBlockBlobClient(Name), _scope.Cancellation));

    public BlobProperties? Properties()
    {
        try
        {
            return Name.Length == 0 ? null : Call((blob, stop) => blob.GetProperties(cancellationToken: stop).Value);
        }
        catch (IOException e) when (AzureErrors.IsMissing(e))
        {
            return null;
        }
    }

    /// <summary>The blobs whose names start with this one, a page at a time.</summary>
    public IEnumerable<BlobItem> Blobs(int? pageSize = null)
    {
        var wanted = new GetBlobsOptions { Prefix = Name, Traits = BlobTraits.Metadata };
        string? next = null;
        do
        {
            Page<BlobItem> page = Guard(() => Container.GetBlobs(wanted, _scope.Cancellation).AsPages(next, pageSize).First());
            foreach (BlobItem blob in page.Values)
            {
                yield return blob;
            }

            next = page.ContinuationToken;
        } while (!string.IsNullOrEmpty(next));
    }

    /// <summary>The blob's version, if the write with this mark made it.</summary>
    public string? VersionMarked(string mark) =>
        Properties() is { } now && now.Metadata.TryGetValue(MarkKey, out string? found) && found == mark ? VersionOf(now.ETag) : null;

    /// <summary>Writes a whole blob and returns its version, or null if the condition does not hold.</summary>
    public string? Put(byte[] bytes, Precondition? condition = null)
    {
        string mark = Guid.NewGuid().ToString("N");
        var options = new BlobUploadOptions { Metadata = Marked(mark), Conditions = Require(condition) };
        return Write(mark, condition, (blob, stop) => blob.Upload(new MemoryStream(bytes), options, stop));
    }

    /// <summary>Makes staged blocks the blob's content. Returns false if the condition does not hold.</summary>
    public bool PutBlocks(string mark, string[] blocks, Precondition? condition)
    {
        var options = new CommitBlockListOptions { Metadata = Marked(mark), Conditions = Require(condition) };
        return Write(mark, condition, (blob, stop) => blob.CommitBlockList(blocks, options, stop)) is not null;
    }

    private static Dictionary<string, string> Marked(string mark) => new() { [MarkKey] = mark };

    /// <summary>A write whose answer was lost is refused when it is sent again, and is then known by its mark.</summary>
    private string? Write(string mark, Precondition? condition, Func<BlockBlobClient, CancellationToken, Response<BlobContentInfo>> send)
    {
        try
        {
            return VersionOf(Call(send).Value.ETag);
        }
        catch (IOException e) when ((condition is not null && AzureErrors.Refused(e)) || AzureErrors.Code(e) == "InvalidBlockList")
        {
            return VersionMarked(mark);
        }
    }

    private T Guard<T>(Func<T> step)
    {
        try
        {
            return step();
        }
        catch (Exception e) when (AzureErrors.IsFailure(e))
        {
            _scope.Cancellation.ThrowIfCancellationRequested();
            Exception explained = AzureErrors.Explain(e, Account, _parts.Container);
            if (explained is UnauthorizedAccessException)
            {
                Account.ForgetThatItIsAnonymous();
            }

            throw explained;
        }
    }
}
