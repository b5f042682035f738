using System.Net.Sockets;
using DryadNet.Jobs;

namespace DryadNet.Protocol;

/// <summary>
/// What the inputs of one attempt share, or those of one copy: open files and connections, the memory for streams, and the first
/// failure. Cancelling closes the connections, which ends a read that waits.
/// </summary>
internal sealed class ChannelReader : IDisposable
{
    private const int MostFeeds = 256;

    private readonly HashSet<PeerConnection> _connections = [];
    private readonly CancellationToken _cancellation;
    private readonly CancellationTokenRegistration _interruption;
    private int _feedsLeft;

    /// <param name="links">The process's connections and mapped workers.</param>
    /// <param name="streamBytes">The memory for the buffers of all streams together.</param>
    /// <param name="streams">How many streams there may be: the shares of all inputs.</param>
    /// <param name="cancellation">Stops the reads.</param>
    public ChannelReader(PeerLinks links, long streamBytes, int streams, CancellationToken cancellation)
    {
        (Links, _cancellation) = (links, cancellation);
        WindowBytes = StreamWindow.Within(streamBytes / Math.Max(streams, 1));
        _feedsLeft = (int)Math.Clamp(streamBytes / WindowBytes, 1, MostFeeds);
        _interruption = cancellation.Register(CloseAll);
    }

    public PeerLinks Links { get; }

    /// <summary>How long a worker may stay silent.</summary>
    public required TimeSpan Patience { get; init; }

    public StoredReader Stored { get; } = new();

    /// <summary>The memory for each stream that runs ahead of its reader.</summary>
    public int WindowBytes { get; }

    /// <summary>The first input that broke off. The user's code may have caught the exception, and gone on with too few rows.</summary>
    public ChannelLostException? Lost { get; private set; }

    /// <summary>Why this process could not open a connection, which is no fault of a producer. The user's code may have caught that too.</summary>
    public IOException? Unopened { get; private set; }

    /// <summary>Whether the memory for streams has room for one more that runs ahead of its reader.</summary>
    public bool TryAddFeed() => Interlocked.Decrement(ref _feedsLeft) >= 0;

    public PeerConnection Connect(Peer peer, int windowBytes)
    {
        lock (_connections)
        {
            _cancellation.ThrowIfCancellationRequested();
            PeerConnection connection = Links.Take(peer, windowBytes);
            _connections.Add(connection);
            return connection;
        }
    }

    public void Release(PeerConnection connection, bool isReusable)
    {
        lock (_connections)
        {
            if (!_connections.Remove(connection))
            {
                return;
            }
        }

        if (isReusable)
        {
            Links.Return(connection);
        }
        else
        {
            connection.Dispose();
        }
    }

    public ChannelLostException Damaged(OutputLocation source, string reason) =>
        Lost ??= new ChannelLostException(source, $"Output {source.Output} is damaged: {reason}.");

    public ChannelLostException Unfetched(OutputLocation source, string reason) =>
        Lost ??= new ChannelLostException(source, $"Output {source.Output} could not be fetched: {reason}.");

    /// <summary>Records that a connection failed, and returns what to throw.</summary>
    public Exception Broken(OutputLocation source, PeerConnection connection, Exception failure) =>
        _cancellation.IsCancellationRequested ? new OperationCanceledException(_cancellation)
        : failure is SocketException { SocketErrorCode: SocketError.TooManyOpenSockets or SocketError.NoBufferSpaceAvailable }
            ? Unopened ??= new IOException($"The vertex could not open a connection for an input: {failure.Message}", failure)
        : Unfetched(source, connection.Explain(failure));

    public void Dispose()
    {
        _interruption.Dispose();
        CloseAll();
        Stored.Dispose();
    }

    private void CloseAll()
    {
        lock (_connections)
        {
            Array.ForEach([.. _connections], connection => Release(connection, isReusable: false));
        }
    }
}
