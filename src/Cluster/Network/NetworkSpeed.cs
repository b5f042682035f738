using System.Net;
using System.Net.NetworkInformation;

namespace DryadNet.Cluster;

/// <summary>Tells whether compressing channels pays, from the speed that the network card reports.</summary>
internal static class NetworkSpeed
{
    /// <summary>About the rate at which one core compresses.</summary>
    private const long FastestSlowBitsPerSecond = 2_500_000_000;

    /// <summary>False if the card with this address reports no speed, as loopback and most virtual cards do.</summary>
    public static bool IsSlow(IPAddress own)
    {
        try
        {
            return !IPAddress.IsLoopback(own)
                && Array.Exists(
                    NetworkInterface.GetAllNetworkInterfaces(),
                    card =>
                        card.GetIPProperties().UnicastAddresses.Any(address => address.Address.Equals(own))
                        && card.Speed is > 0 and <= FastestSlowBitsPerSecond
                );
        }
        catch (Exception exception) when (exception is NetworkInformationException or PlatformNotSupportedException)
        {
            return false;
        }
    }
}
