using DryadNet.Protocol;
using Grpc.Core;

namespace DryadNet.Cluster;

/// <summary>A worker's conversation with one run of the head, over a connection of its own.</summary>
internal sealed class HeadCall : IDisposable
{
    private readonly CancellationTokenSource _ended = new();
    private readonly AsyncDuplexStreamingCall<WorkerEvent, WorkerOrder> _call;

    public HeadCall(Connection head, Outbox<WorkerEvent> events)
    {
        (Events, Ended) = (events, _ended.Token);
        _call = head.Converse(HeadMethods.Join, Ended);
        _ = events.PumpAsync(_call.RequestStream, Ended);
    }

    public Outbox<WorkerEvent> Events { get; }

    public CancellationToken Ended { get; }

    /// <exception cref="RpcException">The head is out of reach, or refuses the worker.</exception>
    public async Task<Welcome> WelcomeAsync(TimeSpan patience) =>
        await _call.ResponseStream.NextAsync(patience) as Welcome
        ?? throw new RpcException(new Status(StatusCode.Unavailable, "it hung up"));

    /// <summary>The next order, or null once the call has ended.</summary>
    public async Task<WorkerOrder?> NextAsync()
    {
        try
        {
            return await _call.ResponseStream.MoveNext(Ended) ? _call.ResponseStream.Current : null;
        }
        catch (Exception exception) when (exception is RpcException or OperationCanceledException)
        {
            return null;
        }
    }

    public void HangUp() => _ended.Cancel();

    public void Dispose()
    {
        HangUp();
        _call.Dispose();
    }
}
