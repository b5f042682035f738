using Azure;
using Azure.Storage.Blobs.Models;

namespace DryadNet.Storage;

/// <summary>
/// Blobs in Azure Storage, with or without a hierarchical namespace, through the Blob API. <see cref="FileSystem.For"/> finds this class
/// by its name.
/// </summary>
internal sealed class AzureFileSystem : FileSystem
{
    /// <summary>The files whose paths start with a prefix.</summary>
    public static IEnumerable<(InputFile File, DateTime Written)> Files(string prefix)
    {
        var path = new AzurePath(prefix);
        string container = prefix[..^path.Name.Length];
        return path.Blobs()
            .Where(blob => !blob.Name.EndsWith('/') && !AzurePath.IsDirectory(blob.Metadata))
            .Select(blob =>
                (
                    new InputFile(
                        container + blob.Name,
                        blob.Properties.ContentLength ?? 0,
                        AzurePath.VersionOf(blob.Properties.ETag!.Value)
                    ),
                    blob.Properties.LastModified?.UtcDateTime ?? DateTime.UtcNow
                )
            );
    }

    public override InputFile? Find(string path) =>
        new AzurePath(path).Properties() is { } blob && !AzurePath.IsDirectory(blob.Metadata)
            ? new InputFile(path, blob.ContentLength, AzurePath.VersionOf(blob.ETag))
            : null;

    public override IEnumerable<InputFile> List(string folder, Func<string, bool> enter) => Files(folder).Select(item => item.File);

    public override void CheckUnchanged(InputFile file)
    {
        // The server does so for every range.
    }

    public override InputStream Open(InputFile file) => new Reader(file);

    public override (byte[] Bytes, string Version)? ReadAll(string path)
    {
        try
        {
            BlobDownloadResult whole = new AzurePath(path).Call((blob, stop) => blob.DownloadContent(stop).Value);
            return (whole.Content.ToArray(), AzurePath.VersionOf(whole.Details.ETag));
        }
        catch (IOException e) when (AzureErrors.IsMissing(e))
        {
            return null;
        }
    }

    public override bool WriteAll(string path, byte[] bytes, Precondition? condition = null) =>
        new AzurePath(path).Put(bytes, condition) is not null;

    public override void Delete(string root, IEnumerable<string> paths)
    {
        var at = new AzurePath(root);
        string[] deleted = [.. paths];
        Durability.ForEach(deleted, path => Delete(at.Other(path)));
        foreach (string folder in Uris.FoldersOf(deleted, root).Where(folder => folder != root).OrderByDescending(folder => folder.Length))
        {
            AzurePath directory = at.Other(folder.TrimEnd('/'));
            if (AzurePath.IsDirectory(directory.Properties()?.Metadata) && !at.Other(folder).Blobs(pageSize: 1).Any())
            {
                Delete(directory);
            }
        }
    }

    public override StagingArea OpenStaging(string prefix, string token) => AzureStagingArea.Open(prefix, token);

    public override CommitState Settle(StagedFile file, string destination) => new StagedBlocks(file, destination).Settle();

    public override void RemoveStaging(string prefix, string token) => AzureStagingArea.Remove($"{prefix}{token}/");

    private static void Delete(AzurePath path)
    {
        try
        {
            path.Call((blob, stop) => blob.Delete(cancellationToken: stop));
        }
        catch (IOException e) when (AzureErrors.IsMissing(e) || AzureErrors.Code(e) is "DirectoryIsNotEmpty" or "DirectoryNotEmpty")
        {
            // Somebody else has just removed or filled it.
        }
    }

    private sealed class Reader(InputFile file) : RangedInputStream(file, "Azure Storage")
    {
        private readonly AzurePath _path = new(file.Uri);

        protected override Stream Request(long offset, long length) =>
            OfListedVersion(
                (blob, stop) =>
                    blob.DownloadStreaming(
                        new BlobDownloadOptions
                        {
                            Range = new HttpRange(offset, length),
                            Conditions = AzurePath.Require(new(File.Version)),
                        },
                        stop
                    ).Value.Content
            );

        protected override int ReadBody(Stream body, Memory<byte> room) =>
            OfListedVersion((_, stop) => body.ReadAsync(room, stop).AsTask().GetAwaiter().GetResult());

        private T OfListedVersion<T>(Func<Azure.Storage.Blobs.Specialized.BlockBlobClient, CancellationToken, T> read)
        {
            try
            {
                return _path.Call(read);
            }
            catch (IOException e) when (AzureErrors.Refused(e) || AzureErrors.Code(e) == "InvalidRange")
            {
                throw File.Changed();
            }
        }
    }
}
