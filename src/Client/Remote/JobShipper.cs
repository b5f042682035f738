using DryadNet.Protocol;
using Grpc.Core;
using Microsoft.Extensions.Logging;

namespace DryadNet.Remote;

/// <summary>Submits a job, first putting the blobs that the head does not have. Doing so twice starts the job only once.</summary>
internal static partial class JobShipper
{
    private const int MostSubmissions = 4;

    public static async Task SubmitAsync(HeadLink link, SubmitRequest request, Dictionary<BlobId, Func<Stream>> blobs, ILogger log)
    {
        for (int tries = 1; ; tries++)
        {
            BlobId[] missing = (await link.Head.CallAsync(HeadMethods.Submit, request, link.Broken).ConfigureAwait(false)).Missing;
            if (missing.Length == 0)
            {
                return;
            }

            if (tries == MostSubmissions)
            {
                throw new DryadException(
                    "The head drops the job's files as fast as they arrive. Ship less, or run the job when the cluster is quieter."
                );
            }

            foreach (BlobId id in missing)
            {
                using AsyncClientStreamingCall<Chunk, BlobId> put = link.Head.Write(HeadMethods.PutBlob, link.Broken);
                using Stream content = blobs[id]();
                await put.RequestStream.WriteAllAsync(content).ConfigureAwait(false);
                await put.RequestStream.CompleteAsync().ConfigureAwait(false);
                if (await put.ResponseAsync.ConfigureAwait(false) != id)
                {
                    throw new DryadException(
                        $"The file '{(content as FileStream)?.Name}' changed after this context first read it. "
                            + "Make a new context to ship it as it is now."
                    );
                }
            }

            Shipped(log, missing.Length, request.Package.Id);
        }
    }

    [LoggerMessage(LogLevel.Information, "Shipped {Count} files and values of job {Job} that the head did not have.")]
    private static partial void Shipped(ILogger logger, int count, string job);
}
