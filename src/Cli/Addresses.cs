using System.Net;
using System.Net.Sockets;

namespace DryadNet.Cli;

/// <summary>Where a daemon may listen.</summary>
internal static class Addresses
{
    /// <exception cref="DryadException">
    /// The host is unknown, or other machines could call it without TLS and that was not allowed.
    /// </exception>
    public static IPEndPoint ToListenOn(Uri url, bool allowPlainText)
    {
        IPAddress address;
        try
        {
            address = IPAddress.TryParse(url.DnsSafeHost, out IPAddress? literal)
                ? literal
                : Dns.GetHostAddresses(url.DnsSafeHost).OrderBy(found => found.AddressFamily).First();
        }
        catch (SocketException exception)
        {
            throw new DryadException(
                $"Cannot listen on {url.Host}: {exception.Message.TrimEnd('.')}. Give --listen an address of this machine.",
                exception
            );
        }

        return url.Scheme == Uri.UriSchemeHttps || IPAddress.IsLoopback(address) || allowPlainText
            ? new IPEndPoint(address, url.Port)
            : throw new DryadException(
                $"Listening on {url.Host} without TLS would let the cluster's token cross the network in plain text. "
                    + "Give the head an https:// address, or add --insecure-no-tls if nobody else can listen on this network."
            );
    }

    /// <summary>One address to listen on with TLS, which callers can dial too.</summary>
    public static IPAddress OfInterface(string host) =>
        Uri.CheckHostName(host) != UriHostNameType.Unknown
        && ToListenOn(new UriBuilder(Uri.UriSchemeHttps, host).Uri, allowPlainText: false).Address is var address
        && !address.Equals(IPAddress.Any)
        && !address.Equals(IPAddress.IPv6Any)
            ? address
            : throw new DryadException("--listen takes the one name or address by which the nodes reach this machine, without a port.");
}
