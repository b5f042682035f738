using System.Net;
using Amazon.S3.Model;

namespace DryadNet.Storage;

/// <summary>Every range names the version that was listed, so the server refuses it once the object has changed.</summary>
internal sealed class S3InputStream(InputFile file) : RangedInputStream(file, "S3")
{
    private readonly S3Path _path = new(file.Uri);

    protected override Stream Request(long offset, long length)
    {
        var request = new GetObjectRequest
        {
            BucketName = _path.Bucket,
            Key = _path.Key,
            EtagToMatch = File.Version,
            ByteRange = new ByteRange(offset, offset + length - 1),
        };
        try
        {
            return _path.Call(call => call.S3.GetObjectAsync(request, call.Token)).ResponseStream;
        }
        catch (IOException e) when (S3Errors.Refused(e) || S3Errors.Answered(e, HttpStatusCode.RequestedRangeNotSatisfiable))
        {
            throw File.Changed();
        }
    }

    protected override int ReadBody(Stream body, Memory<byte> room) =>
        _path.Await(stop => body.ReadAsync(room, stop.Token).AsTask(), _path.Connection.Options.Timeout);
}
