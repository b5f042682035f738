using System.Net;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>The settings of a head.</summary>
/// <param name="Endpoint">Where it listens; port 0 takes a free one.</param>
/// <param name="StateDirectory">A folder that the caller has locked, for blobs, logs and the journal.</param>
/// <param name="Token">The cluster's secret.</param>
/// <param name="Certificate">Null serves without TLS.</param>
/// <param name="Lease">How long a worker may stay silent before it is given up.</param>
internal sealed record HeadOptions(
    IPEndPoint Endpoint,
    string StateDirectory,
    ClusterToken Token,
    ServerCertificate? Certificate,
    TimeSpan Lease
)
{
    /// <summary>How long workers and clients wait for the head to restart. With zero, it keeps no journal and its jobs end with it.</summary>
    public TimeSpan RestartTime { get; init; }
}
