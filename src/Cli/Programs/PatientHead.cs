using System.Diagnostics;
using DryadNet.Protocol;
using Grpc.Core;

namespace DryadNet.Cli;

/// <summary>Makes calls that are safe to repeat, and repeats them while the head does not answer, as when it restarts.</summary>
internal sealed class PatientHead(ServerAddress address, TimeSpan patience) : IDisposable
{
    private static readonly TimeSpan CallTime = TimeSpan.FromSeconds(20);
    private static readonly TimeSpan RetryInterval = TimeSpan.FromMilliseconds(500);

    private Connection _connection = new(address);
    private bool _hasAnswered;

    /// <summary>For how long one call is repeated.</summary>
    public TimeSpan Patience { get; set; } = patience;

    public Task<TReply> CallAsync<TRequest, TReply>(Method<TRequest, TReply> method, TRequest request)
        where TRequest : class
        where TReply : class =>
        RepeatAsync(async head =>
        {
            using var timeout = new CancellationTokenSource(CallTime);
            return await head.CallAsync(method, request, timeout.Token);
        });

    /// <summary>Ships a file, and returns the hash of what arrived.</summary>
    public Task<BlobId> PutAsync(Func<Stream> open) =>
        RepeatAsync(async head =>
        {
            using AsyncClientStreamingCall<Chunk, BlobId> put = head.Write(HeadMethods.PutBlob, CancellationToken.None);
            await using Stream content = open();
            await put.RequestStream.WriteAllAsync(content);
            await put.RequestStream.CompleteAsync();
            return await put.ResponseAsync;
        });

    public void Dispose() => _connection.Dispose();

    private async Task<T> RepeatAsync<T>(Func<Connection, Task<T>> call)
    {
        long started = Stopwatch.GetTimestamp();
        for (bool isFirst = true; ; isFirst = false)
        {
            try
            {
                T reply = await call(_connection);
                _hasAnswered = true;
                return reply;
            }
            catch (RpcException exception)
            {
                DryadException error = _connection.Explain(exception);
                if (IsFinal(exception) || Stopwatch.GetElapsedTime(started) >= Patience)
                {
                    throw error;
                }

                if (isFirst)
                {
                    await Console.Error.WriteLineAsync($"dryad: {error.Message} Trying again for {Listing.Cell(Patience)}.");
                }
            }

            _connection.Dispose();
            _connection = new Connection(address);
            await Task.Delay(RetryInterval);
        }
    }

    // A head that has answered before and now fails at TLS is stopping, or is having its certificate replaced.
    private bool IsFinal(RpcException exception) =>
        exception.StatusCode is StatusCode.NotFound or StatusCode.Aborted
        || (Connection.IsRefusal(exception) && !(_hasAnswered && Connection.IsUntrusted(exception)));
}
