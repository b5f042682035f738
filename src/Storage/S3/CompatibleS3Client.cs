using System.Diagnostics.CodeAnalysis;
using System.Security.Cryptography;
using Amazon.Runtime;
using Amazon.Runtime.Internal;
using Amazon.S3;
using Amazon.S3.Model;

namespace DryadNet.Storage;

/// <summary>A client for servers other than Amazon's, which makes its requests in the forms that all of them take.</summary>
internal sealed class CompatibleS3Client(AWSCredentials? credentials, AmazonS3Config config) : AmazonS3Client(credentials, config)
{
    protected override void CustomizeRuntimePipeline(RuntimePipeline pipeline)
    {
        base.CustomizeRuntimePipeline(pipeline);
        pipeline.AddHandlerBefore<Marshaller>(new PlainPayloads());
        pipeline.AddHandlerAfter<Marshaller>(new DeleteChecksums());
    }

    [SuppressMessage("Security", "CA5351", Justification = "The protocol's checksum, which guards against accidents only.")]
    private static string Md5Of(Stream content)
    {
        long start = content.Position;
        byte[] hash = MD5.HashData(content);
        content.Position = start;
        return Convert.ToBase64String(hash);
    }

    /// <summary>Cloudflare R2 takes no payload that is signed in chunks. Over TLS a payload goes unsigned, with a checksum.</summary>
    private sealed class PlainPayloads : PipelineHandler
    {
        public override Task<T> InvokeAsync<T>(IExecutionContext executionContext)
        {
            IRequestContext context = executionContext.RequestContext;
            bool unsigned = context.ClientConfig.ServiceURL.StartsWith("https:", StringComparison.OrdinalIgnoreCase);
            switch (context.OriginalRequest)
            {
                case PutObjectRequest put:
                    (put.UseChunkEncoding, put.DisablePayloadSigning) = (false, unsigned);
                    put.MD5Digest = unsigned ? Md5Of(put.InputStream) : null;
                    break;
                case UploadPartRequest part:
                    (part.UseChunkEncoding, part.DisablePayloadSigning) = (false, unsigned);
                    part.MD5Digest = unsigned ? Md5Of(part.InputStream) : null;
                    break;
            }

            return base.InvokeAsync<T>(executionContext);
        }
    }

    /// <summary>Some servers insist on Content-MD5 for DeleteObjects, for which the SDK has no setting.</summary>
    private sealed class DeleteChecksums : PipelineHandler
    {
        public override Task<T> InvokeAsync<T>(IExecutionContext executionContext)
        {
            if (executionContext.RequestContext is { OriginalRequest: DeleteObjectsRequest, Request: var request })
            {
                request.Headers["Content-MD5"] = Md5Of(request.ContentStream ?? new MemoryStream(request.Content));
            }

            return base.InvokeAsync<T>(executionContext);
        }
    }
}
