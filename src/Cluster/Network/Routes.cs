using System.Net;
using System.Net.Sockets;

namespace DryadNet.Cluster;

/// <summary>Questions to the system's routing table.</summary>
internal static class Routes
{
    private const int AnyPort = 9;

    /// <summary>The address from which this machine would call the host.</summary>
    /// <exception cref="SocketException">The host is unknown, or no route leads to it.</exception>
    public static async Task<IPAddress> OwnAddressTowardsAsync(string host)
    {
        // Connecting a datagram socket sends nothing; it only has the system choose a route.
        IPAddress address = (await Dns.GetHostAddressesAsync(host)).OrderBy(found => found.AddressFamily).First();
        using var probe = new Socket(address.AddressFamily, SocketType.Dgram, ProtocolType.Udp);
        await probe.ConnectAsync(address, AnyPort);
        return ((IPEndPoint)probe.LocalEndPoint!).Address;
    }
}
