using DryadNet.Protocol;
using Grpc.Core;

namespace DryadNet.Remote;

/// <summary>A session's connection to one run of the head. When the link breaks, all calls that were made over it fail.</summary>
internal sealed class HeadLink : IDisposable
{
    private static readonly TimeSpan OpenTime = TimeSpan.FromSeconds(9);

    private readonly CancellationTokenSource _broken;
    private AsyncServerStreamingCall<SessionEvent>? _call;

    /// <param name="address">The head.</param>
    /// <param name="ended">Breaks the link.</param>
    public HeadLink(ServerAddress address, CancellationToken ended)
    {
        Head = new Connection(address);
        _broken = CancellationTokenSource.CreateLinkedTokenSource(ended);
        Broken = _broken.Token;
    }

    public Connection Head { get; }

    public CancellationToken Broken { get; }

    /// <exception cref="RpcException">The head is out of reach, or refuses.</exception>
    public async Task<SessionOpened> OpenAsync(SessionRequest request)
    {
        _call = Head.Read(HeadMethods.OpenSession, request, Broken);

        // Hanging up on a head that is only slow would end the session that it is about to resume.
        TimeSpan patience = request.Resumes is null ? OpenTime : Timeout.InfiniteTimeSpan;
        return await _call.ResponseStream.NextAsync(patience).ConfigureAwait(false) as SessionOpened
            ?? throw new RpcException(new Status(StatusCode.Unavailable, "it hung up"));
    }

    /// <summary>Passes on the head's events until the link breaks or the head ends the session.</summary>
    public async Task ListenAsync(Action<SessionEvent> handle)
    {
        try
        {
            while (await _call!.ResponseStream.MoveNext(CancellationToken.None).ConfigureAwait(false))
            {
                handle(_call.ResponseStream.Current);
            }
        }
        catch (RpcException) { }
    }

    public void Break()
    {
        lock (_broken)
        {
            if (!Broken.IsCancellationRequested)
            {
                _ = _broken.CancelAsync();
            }
        }
    }

    public void Dispose()
    {
        Break();
        _call?.Dispose();
        Head.Dispose();
    }
}
