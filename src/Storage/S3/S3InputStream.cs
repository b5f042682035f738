using System.Net;
using Amazon.S3.Model;

namespace DryadNet.Storage;

/// <summary>
/// Reads one version of an object by ranges. Ranges grow while reading is sequential, so that a scan makes few requests and a
/// reader that jumps about fetches little that it does not use.
/// </summary>
internal sealed class S3InputStream(S3FileSystem store, InputFile file) : InputStream(file)
{
    private const long FirstRangeBytes = 256 << 10;
    private const long LongestGapBytes = 1 << 20;
    private const int RangeGrowth = 8;

    // The SDK repeats a request that fails, but not one whose body breaks off.
    private const int TriesForOneRead = 4;
    private static readonly TimeSpan LongestSilence = TimeSpan.FromMinutes(1);

    private GetObjectResponse? _response;
    private byte[]? _discarded;
    private long _next = -1;
    private long _rangeEnd;
    private long _rangeBytes;

    protected override int ReadAt(Span<byte> buffer, long offset)
    {
        // Reading through a short gap costs less than another request.
        while (_response is not null && _next < offset && offset < _rangeEnd && offset - _next <= LongestGapBytes)
        {
            _discarded ??= new byte[64 << 10];
            ReadAt(_discarded.AsSpan(0, (int)Math.Min(_discarded.Length, offset - _next)), _next);
        }

        for (int tries = 1; ; tries++)
        {
            if (_response is null || offset != _next || offset == _rangeEnd)
            {
                Request(offset, buffer.Length);
            }

            try
            {
                // Closing the response is what ends a read from a server that has gone silent.
                using var watch = new Timer(
                    response => ((IDisposable)response!).Dispose(),
                    _response,
                    LongestSilence,
                    Timeout.InfiniteTimeSpan
                );
                int read = _response!.ResponseStream.Read(buffer);
                _next += read > 0 ? read : throw new EndOfStreamException();
                return read;
            }
            catch (Exception e) when (e is IOException or ObjectDisposedException)
            {
                CloseResponse();
                if (tries == TriesForOneRead)
                {
                    throw new IOException($"The connection to S3 broke {tries} times in a row: {e.Message}", e);
                }
            }
        }
    }

    protected override void Dispose(bool disposing)
    {
        CloseResponse();
        base.Dispose(disposing);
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
        try
        {
            _response = store.Call(
                File.Uri,
                (s3, bucket, key) =>
                    s3.GetObjectAsync(
                        new()
                        {
                            BucketName = bucket,
                            Key = key,
                            EtagToMatch = File.Version,
                            ByteRange = new ByteRange(offset, _rangeEnd - 1),
                        }
                    )
            );
        }
        catch (IOException e) when (S3FileSystem.Refused(e) || S3FileSystem.Answered(e, HttpStatusCode.RequestedRangeNotSatisfiable))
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
