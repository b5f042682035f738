using System.Diagnostics;
using System.Net;
using Amazon.Runtime;
using Amazon.S3;
using Amazon.S3.Model;

namespace DryadNet.Storage;

/// <summary>One try at a request.</summary>
/// <param name="S3">The client.</param>
/// <param name="Progress">To be called as bytes go out, so that a slow upload is not taken for a silent server.</param>
/// <param name="Token">Fires when the job is cancelled, or the request has made no progress for too long.</param>
internal sealed record S3Try(IAmazonS3 S3, EventHandler<StreamTransferProgressArgs> Progress, CancellationToken Token);

/// <summary>
/// An object or a prefix, with the settings and the cancellation that were current when it was made, so that any thread may use it.
/// Every request goes through <see cref="Call"/>.
/// </summary>
internal sealed class S3Path
{
    /// <summary>Tells which write an object came from.</summary>
    public const string MarkHeader = "x-amz-meta-dryad-upload";

    // Each try includes the SDK's own few quick retries.
    private const int TriesWithoutAnswer = 2;
    private const int TimeoutsWhileBusy = 2;
    private static readonly TimeSpan FirstPause = TimeSpan.FromMilliseconds(100);
    private static readonly TimeSpan LongestPause = TimeSpan.FromSeconds(10);

    // The SDK takes up to 35 seconds to find that there is no instance metadata.
    private static readonly TimeSpan LongestSearchForCredentials = TimeSpan.FromMinutes(1);

    private readonly StoreScope _scope;

    public S3Path(string uri)
        : this(uri, StoreScope.Current) { }

    private S3Path(string uri, StoreScope scope)
    {
        int slash = uri.IndexOf('/', Uris.S3Scheme.Length);
        (Uri, Bucket, Key, _scope) = (uri, uri[Uris.S3Scheme.Length..slash], uri[(slash + 1)..], scope);
        Connection = S3Connection.For(scope.Settings, Bucket);
    }

    public string Uri { get; }

    public string Bucket { get; }

    public string Key { get; }

    public S3Connection Connection { get; }

    public S3Path Other(string uri) => new(uri, _scope);

    /// <summary>Waits for work, unless the job is cancelled or the limit passes first. The work can put the limit off.</summary>
    public T Await<T>(Func<CancellationTokenSource, Task<T>> work, TimeSpan limit)
    {
        using var stop = CancellationTokenSource.CreateLinkedTokenSource(_scope.Cancellation);
        stop.CancelAfter(limit);
        try
        {
            return work(stop).WaitAsync(stop.Token).GetAwaiter().GetResult();
        }
        catch (Exception) when (stop.IsCancellationRequested)
        {
            _scope.Cancellation.ThrowIfCancellationRequested();
            throw new TimeoutException(
                FormattableString.Invariant(
                    $"The server was silent for {limit.TotalSeconds} s. If it is only slow, raise S3Options.Timeout."
                )
            );
        }
    }

    /// <summary>Makes a request, again with back-off while the server is busy. It must be one that may be carried out twice.</summary>
    /// <param name="request">Sends it.</param>
    /// <param name="timeouts">How many times the usual limit the server may take to answer.</param>
    public TResponse Call<TResponse>(Func<S3Try, Task<TResponse>> request, int timeouts = 1)
    {
        TimeSpan limit = Connection.Options.Timeout;
        long started = Stopwatch.GetTimestamp();
        (TimeSpan pause, int unanswered, bool hasMoved) = (FirstPause, 0, false);
        while (true)
        {
            _scope.Cancellation.ThrowIfCancellationRequested();
            try
            {
                return Try(request, limit * timeouts);
            }
            catch (AmazonS3Exception e) when (!hasMoved && S3Errors.RightRegion(e) is { } region)
            {
                Connection.MoveTo(region);
                hasMoved = true;
            }
            catch (Exception e) when (S3Errors.IsFailure(e) && !_scope.Cancellation.IsCancellationRequested)
            {
                bool goesOn = S3Errors.IsBusy(e)
                    ? Stopwatch.GetElapsedTime(started) < limit * TimeoutsWhileBusy
                    : S3Errors.IsBroken(e) && ++unanswered < TriesWithoutAnswer;
                if (!goesOn)
                {
                    throw GiveUp(e);
                }

                _scope.Cancellation.WaitHandle.WaitOne(pause * (0.5 + (Random.Shared.NextDouble() / 2)));
                pause = pause * 2 < LongestPause ? pause * 2 : LongestPause;
            }
        }
    }

    public GetObjectMetadataResponse? Head()
    {
        try
        {
            return Call(call => call.S3.GetObjectMetadataAsync(Bucket, Key, call.Token));
        }
        catch (IOException e) when (S3Errors.Answered(e, HttpStatusCode.NotFound))
        {
            return null;
        }
    }

    public bool HasMark(string mark) => Head()?.Metadata[MarkHeader] == mark;

    /// <summary>Writes a whole object. Returns false if the condition does not hold.</summary>
    public bool Put(byte[] bytes, Precondition? condition = null)
    {
        string mark = Guid.NewGuid().ToString("N");
        return Write(
            mark,
            condition,
            (ifMatch, ifNoneMatch) =>
                Call(call =>
                {
                    var put = new PutObjectRequest
                    {
                        BucketName = Bucket,
                        Key = Key,
                        InputStream = new MemoryStream(bytes),
                        Metadata = { [MarkHeader] = mark },
                        IfMatch = ifMatch,
                        IfNoneMatch = ifNoneMatch,
                    };
                    put.StreamTransferProgress += call.Progress;
                    return call.S3.PutObjectAsync(put, call.Token);
                })
        );
    }

    /// <summary>
    /// Sends a write with the headers If-Match and If-None-Match of a condition, and returns whether the object now is that write's. A
    /// write whose answer was lost is refused when it is sent again, and is then known by its mark.
    /// </summary>
    public bool Write(string mark, Precondition? condition, Action<string?, string?> send)
    {
        if (condition is not null && Connection.Options.SingleWriter)
        {
            // The server may know no conditions, and nobody else writes between this look and the write.
            return Head()?.ETag == condition.Version ? Write(mark, null, send) : HasMark(mark);
        }

        try
        {
            send(condition?.Version, condition is { Version: null } ? "*" : null);
            return true;
        }
        catch (IOException e) when (S3Errors.Refused(e) || S3Errors.Answered(e, HttpStatusCode.NotFound))
        {
            bool isWritten = HasMark(mark);
            if (isWritten || (condition is not null && S3Errors.Refused(e)))
            {
                return isWritten;
            }

            throw;
        }
    }

    // On the thread pool, because the SDK fetches some credentials without regard to the token.
    private TResponse Try<TResponse>(Func<S3Try, Task<TResponse>> request, TimeSpan limit)
    {
        IAmazonS3 client = Connection.IsOpen
            ? Connection.Client
            : Await(stop => Task.Run(() => Connection.Client, stop.Token), LongestSearchForCredentials);
        return Await(stop => Task.Run(() => request(new S3Try(client, (_, _) => PutOff(stop, limit), stop.Token)), stop.Token), limit);
    }

    private static void PutOff(CancellationTokenSource stop, TimeSpan limit)
    {
        try
        {
            stop.CancelAfter(limit);
        }
        catch (ObjectDisposedException)
        {
            // The try has been given up.
        }
    }

    private Exception GiveUp(Exception error)
    {
        Exception explained = S3Errors.Explain(error, Connection);
        if (explained is UnauthorizedAccessException && Connection.LacksCredentials)
        {
            Connection.Close();
        }

        return explained;
    }
}
