using DryadNet.Protocol;

namespace DryadNet.Remote;

/// <summary>How the attempts of a vertex host reach channels: through their worker's shared memory, and through links to other workers.</summary>
internal sealed class HostChannels(ChannelSettings settings) : IDisposable
{
    public ChannelSettings Settings => settings;

    public SharedMemory? Memory { get; } = settings.Memory is { } address ? SharedMemory.Open(address, isWritable: true) : null;

    public PeerLinks Links { get; } = new();

    /// <summary>False if the system hides the daemon's memory from its hosts. They then stream from their own worker as from any other.</summary>
    public bool ReadsInPlace => Memory is not null || settings.Memory is null;

    /// <summary>Compressing takes longer than it saves, except on a slow network.</summary>
    public ChannelCompression CompressionFor(ChannelCompression chosen) =>
        chosen == ChannelCompression.Auto && !settings.IsNetworkSlow ? ChannelCompression.None : chosen;

    public void Dispose()
    {
        Links.Dispose();
        Memory?.Dispose();
    }
}
