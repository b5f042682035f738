using System.Diagnostics;

namespace DryadNet.Protocol;

/// <summary>
/// What one process keeps between reads of other workers' outputs: idle connections, and the memory of workers on the same machine.
/// Thread-safe.
/// </summary>
internal sealed class PeerLinks : IDisposable
{
    private const int MostIdle = 256;

    /// <summary>Shorter than firewalls take to forget a connection.</summary>
    private static readonly TimeSpan IdleTime = TimeSpan.FromSeconds(30);

    private readonly Lock _gate = new();
    private readonly List<(PeerConnection Connection, long Since)> _idle = [];
    private readonly Dictionary<MemoryAddress, SharedMemory> _neighbours = [];
    private bool _disposed;

    /// <summary>The worker's memory, if it is on this machine. Workers that TLS or a network namespace sets apart never share any.</summary>
    public SharedMemory? Map(Peer peer)
    {
        if (peer is not { Memory: { } address, CertificateFingerprint: null })
        {
            return null;
        }

        lock (_gate)
        {
            if (
                !_neighbours.TryGetValue(address, out SharedMemory? memory)
                && !_disposed
                && ProcessLinks.SharesNetworkWith(address.Process)
                && (memory = SharedMemory.Open(address, isWritable: false)) is not null
            )
            {
                _neighbours.Add(address, memory);
            }

            return memory;
        }
    }

    /// <summary>An idle connection, or a new one that has yet to connect.</summary>
    public PeerConnection Take(Peer peer, int windowBytes)
    {
        lock (_gate)
        {
            while (
                _idle.FindLastIndex(idle => idle.Connection.WindowBytes == windowBytes && idle.Connection.Peer == peer) is >= 0 and int at
            )
            {
                PeerConnection connection = _idle[at].Connection;
                _idle.RemoveAt(at);
                if (!connection.IsBroken)
                {
                    return connection;
                }

                connection.Dispose();
            }
        }

        return new PeerConnection(peer, windowBytes);
    }

    /// <summary>Keeps a connection whose last reply was read to its end.</summary>
    public void Return(PeerConnection connection)
    {
        lock (_gate)
        {
            _idle.Add((connection, Stopwatch.GetTimestamp()));
            CloseOldest(_disposed ? _idle.Count : _idle.Count - MostIdle);
        }
    }

    /// <summary>Closes old connections, and unmaps the memory of workers that have ended so that the system can free it.</summary>
    public void Sweep()
    {
        lock (_gate)
        {
            CloseOldest(_idle.Count(idle => _disposed || Stopwatch.GetElapsedTime(idle.Since) > IdleTime));
            foreach (SharedMemory memory in _neighbours.Values.Where(memory => _disposed || !memory.IsAlive).ToList())
            {
                _neighbours.Remove(memory.Address);
                memory.Dispose();
            }
        }
    }

    public void Dispose()
    {
        lock (_gate)
        {
            _disposed = true;
            Sweep();
        }
    }

    private void CloseOldest(int count)
    {
        for (; count > 0; count--)
        {
            _idle[0].Connection.Dispose();
            _idle.RemoveAt(0);
        }
    }
}
