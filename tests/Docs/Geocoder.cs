using System.Net;
using System.Net.Sockets;
using System.Text;

namespace DryadNet.Docs.Tests;

/// <summary>The web service of the recipes, on loopback.</summary>
internal sealed class Geocoder : IDisposable
{
    private static readonly Dictionary<string, string> Countries = new() { ["/Oslo"] = "Norway", ["/Lima"] = "Peru" };

    // HttpListener cannot be given a free port by the system.
    private readonly TcpListener _listener = new(IPAddress.Loopback, 0);

    public Geocoder()
    {
        _listener.Start();
        _ = ServeAsync();
    }

    public string Url => $"http://{_listener.LocalEndpoint}/";

    public void Dispose() => _listener.Dispose();

    private async Task ServeAsync()
    {
        while (true)
        {
            using TcpClient client = await _listener.AcceptTcpClientAsync();
            using var request = new StreamReader(client.GetStream());
            string path = (await request.ReadLineAsync())?.Split(' ')[1] ?? "";
            while (await request.ReadLineAsync() is { Length: > 0 }) { }

            string reply = Countries.TryGetValue(path, out string country)
                ? $"200 OK\r\nConnection: close\r\n\r\n{{\"country\": \"{country}\"}}"
                : "404 Not Found\r\nConnection: close\r\n\r\n";
            await client.GetStream().WriteAsync(Encoding.ASCII.GetBytes($"HTTP/1.1 {reply}"));
        }
    }
}
