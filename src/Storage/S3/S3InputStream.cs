using System.Net;
using Amazon.S3.Model;

namespace DryadNet.Storage;

/// <summary>
/// Reads one version of an object by ranges. Ranges grow while reading is sequential, so that a scan makes few requests and a
/// reader that jumps about fetches little that it does not use.
/// </summary>
internal sealed class S3InputStream(InputFile file) : InputStream(file)
{
    private const long FirstRangeBytes = 256 << 10;
    private const long LongestGapBytes = 1 << 20;
    private const int RangeGrowth = 8;

    // The SDK repeats a request that fails, but not one whose body breaks off.
    private const int TriesForOneRead = 4;
    private const int MostBytesInOneRead = 64 << 10;

    private readonly S3Path _path = new(file.Uri);
    private GetObjectResponse? _response;
    private byte[]? _received;
    private long _next = -1;
    private long _rangeEnd;
    private long _rangeBytes;

    protected override int ReadAt(Span<byte> buffer, long offset)
    {
        // Reading through a short gap costs less than another request.
        while (_response is not null && _next < offset && offset < _rangeEnd && offset - _next <= LongestGapBytes)
        {
            Receive(_next, (int)(offset - _next));
        }

        ReadOnlySpan<byte> received = Receive(offset, buffer.Length);
        received.CopyTo(buffer);
        return received.Length;
    }

    protected override void Dispose(bool disposing)
    {
        CloseResponse();
        base.Dispose(disposing);
    }

    /// <summary>At least one byte from the offset on. Only a read into an array can be given a token.</summary>
    private ReadOnlySpan<byte> Receive(long offset, int wanted)
    {
        for (int tries = 1; ; tries++)
        {
            if (_response is null || offset != _next || offset == _rangeEnd)
            {
                Request(offset, wanted);
            }

            try
            {
                Memory<byte> room = (_received ??= new byte[MostBytesInOneRead]).AsMemory(0, Math.Min(wanted, MostBytesInOneRead));
                int read = _path.Await(
                    stop => _response!.ResponseStream.ReadAsync(room, stop.Token).AsTask(),
                    _path.Connection.Options.Timeout
                );
                _next += read > 0 ? read : throw new IOException("The answer ended early.");
                return room.Span[..read];
            }
            catch (Exception e) when (e is IOException or TimeoutException)
            {
                // A read that was given up may still write to its array.
                _received = null;
                CloseResponse();
                if (tries == TriesForOneRead)
                {
                    throw new IOException($"The connection to S3 broke {tries} times in a row: {e.Message}", e);
                }
            }
        }
    }

    private void Request(long offset, int wanted)
    {
        CloseResponse();
        bool isSequential = _next >= 0 && offset - _next is >= 0 and <= LongestGapBytes;
        _rangeBytes = Math.Min(
            Math.Max(isSequential ? _rangeBytes * RangeGrowth : FirstRangeBytes, wanted),
            Math.Min(End, Length) - offset
        );
        (_next, _rangeEnd) = (offset, offset + _rangeBytes);
        var request = new GetObjectRequest
        {
            BucketName = _path.Bucket,
            Key = _path.Key,
            EtagToMatch = File.Version,
            ByteRange = new ByteRange(offset, _rangeEnd - 1),
        };
        try
        {
            _response = _path.Call(call => call.S3.GetObjectAsync(request, call.Token));
        }
        catch (IOException e) when (S3Errors.Refused(e) || S3Errors.Answered(e, HttpStatusCode.RequestedRangeNotSatisfiable))
        {
            throw File.Changed();
        }
    }

    private void CloseResponse()
    {
        _response?.Dispose();
        _response = null;
    }
}
