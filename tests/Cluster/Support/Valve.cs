using System.Net;
using System.Net.Sockets;

namespace DryadNet.Cluster.Tests;

/// <summary>A relay on loopback between a client and the head, which can stop their traffic in the middle of a transfer.</summary>
internal sealed class Valve : IDisposable
{
    private readonly TcpListener _listener = new(IPAddress.Loopback, 0);
    private readonly int _headPort;
    private long _bytesLeft = long.MaxValue;

    public Valve(string headUrl)
    {
        _headPort = new Uri(headUrl).Port;
        _listener.Start();
        _ = AcceptAsync();
    }

    public string Url => $"http://{_listener.LocalEndpoint}";

    public bool IsShut => Interlocked.Read(ref _bytesLeft) < 0;

    public void ShutAfter(long bytes) => Interlocked.Exchange(ref _bytesLeft, bytes);

    public void Open() => ShutAfter(long.MaxValue);

    public void Dispose()
    {
        Open();
        _listener.Dispose();
    }

    private async Task AcceptAsync()
    {
        while (true)
        {
            _ = RelayAsync(await _listener.AcceptTcpClientAsync());
        }
    }

    private async Task RelayAsync(TcpClient client)
    {
        using (client)
        using (var head = new TcpClient())
        {
            await head.ConnectAsync(IPAddress.Loopback, _headPort);
            (client.NoDelay, head.NoDelay) = (true, true);
            await Task.WhenAny(CopyAsync(client.GetStream(), head.GetStream()), CopyAsync(head.GetStream(), client.GetStream()));
        }
    }

    private async Task CopyAsync(Stream from, Stream to)
    {
        byte[] buffer = new byte[16 << 10];
        for (int count; (count = await from.ReadAsync(buffer)) > 0;)
        {
            Interlocked.Add(ref _bytesLeft, -count);
            while (IsShut)
            {
                await Task.Delay(10);
            }

            await to.WriteAsync(buffer.AsMemory(0, count));
        }
    }
}
