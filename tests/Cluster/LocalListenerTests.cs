using System.Net;
using System.Net.Sockets;
using DryadNet.Protocol;

namespace DryadNet.Cluster.Tests;

/// <summary>The port that Windows uses, which other users of the machine can reach.</summary>
public class LocalListenerTests
{
    [Fact]
    public async Task CallerWithTheAddress_IsAdmitted_AndItsBytesFollow()
    {
        using var listener = LocalListener.OnPort();
        using Socket host = LocalListener.Connect(listener.Address);
        host.Send([42]);
        using Socket accepted = listener.Socket.Accept();

        Assert.Equal(IPAddress.Loopback, ((IPEndPoint)listener.Socket.LocalEndPoint).Address);
        Assert.True(await listener.AdmitsAsync(accepted));
        Assert.Equal(42, new NetworkStream(accepted).ReadByte());
    }

    [Theory]
    [InlineData(0)]
    [InlineData(32)]
    public async Task CallerWithOnlyThePort_IsTurnedAway(int bytes)
    {
        using var listener = LocalListener.OnPort();
        using var other = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        other.Connect(listener.Socket.LocalEndPoint);
        other.Send(new byte[bytes]);
        other.Shutdown(SocketShutdown.Send);

        Assert.False(await listener.AdmitsAsync(listener.Socket.Accept()));
        Assert.Equal(0, other.Receive(new byte[1]));
    }
}
