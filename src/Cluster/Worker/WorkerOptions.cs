using System.Net;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>The settings of a worker daemon.</summary>
internal sealed record WorkerOptions
{
    /// <summary>The head. The worker serves its peers with TLS exactly if the head does.</summary>
    public required ServerAddress Head { get; init; }

    public required string Name { get; init; }

    public required string Rack { get; init; }

    public required int Slots { get; init; }

    /// <summary>
    /// Memory for data. Half is for the operators of attempts, three eighths for finished outputs, and a sixteenth each for outputs that
    /// are being built and for the buffers of streams.
    /// </summary>
    public required long MemoryBytes { get; init; }

    /// <summary>What the daemon and its children may use in all, if the user said so.</summary>
    public long? MemoryLimitBytes { get; init; }

    public long SharedMemoryBytes => MemoryBytes / 8 * 3;

    /// <summary>For the streams of one attempt. The daemon's own copies together get as much as one slot does.</summary>
    public long StreamBytes => MemoryBytes / 16 / (Slots + 1);

    /// <summary>The worker keeps a private folder in it.</summary>
    public required string ScratchDirectory { get; init; }

    /// <summary>Where it serves its peers. Null takes a free port on the address by which it reaches the head.</summary>
    public IPEndPoint? Endpoint { get; init; }

    /// <summary>The host name or address that peers dial. Null is the one that it listens on.</summary>
    public string? Advertise { get; init; }

    /// <summary>The port that peers dial. Null is the one that it listens on.</summary>
    public int? AdvertisePort { get; init; }

    /// <summary>How long it tries to reach the head for the first time. Once it has been a member it never gives up.</summary>
    public required TimeSpan JoinTime { get; init; }

    /// <summary>How long it may take to hand over when told to stop.</summary>
    public required TimeSpan DrainTime { get; init; }

    /// <summary>Where its own hosts reach it, which they may not by the advertised address. The daemon sets this once it listens.</summary>
    public string? OwnUrl { get; init; }

    /// <summary>Whether its network card is slower than compression. The daemon sets this once it listens.</summary>
    public bool IsNetworkSlow { get; init; }

    /// <summary>Without shared memory, its part of the budget goes to the outputs that are being built.</summary>
    public ChannelSettings ChannelsWith(MemoryAddress? memory) =>
        new(memory, ((MemoryBytes / 16) + (memory is null ? SharedMemoryBytes : 0)) / Slots, StreamBytes, IsNetworkSlow);
}
