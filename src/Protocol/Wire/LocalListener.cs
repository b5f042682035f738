using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography;

namespace DryadNet.Protocol;

/// <summary>
/// A socket at which a worker daemon waits for its vertex hosts, and which no other user can use. It is a Unix socket in a private folder.
/// Not every Windows that runs .NET has those, so there it is a port on loopback, and a caller first sends a secret from the address.
/// </summary>
internal sealed class LocalListener : IDisposable
{
    private const string PortPrefix = "port:";
    private const int SecretBytes = 32;
    private static readonly TimeSpan Patience = TimeSpan.FromSeconds(30);

    private readonly byte[]? _secret;

    private LocalListener(EndPoint endpoint, byte[]? secret)
    {
        (Socket, _secret) = (Create(endpoint), secret);
        try
        {
            Socket.Bind(endpoint);
            Socket.Listen();
        }
        catch
        {
            Socket.Dispose();
            throw;
        }

        Address = secret is null ? $"{endpoint}" : $"{PortPrefix}{Convert.ToHexString(secret)}@{Socket.LocalEndPoint}";
    }

    public Socket Socket { get; }

    /// <summary>What <see cref="Connect"/> needs.</summary>
    public string Address { get; }

    /// <summary>The system may clear old files out of its temporary folder.</summary>
    public bool IsReachable => _secret is not null || File.Exists(Address);

    /// <param name="path">In a private folder, and at most about 100 bytes long.</param>
    public static LocalListener Open(string path) => OperatingSystem.IsWindows() ? OnPort() : new(new UnixDomainSocketEndPoint(path), null);

    public static LocalListener OnPort() => new(new IPEndPoint(IPAddress.Loopback, 0), RandomNumberGenerator.GetBytes(SecretBytes));

    public static Socket Connect(string address)
    {
        string[]? parts = address.StartsWith(PortPrefix, StringComparison.Ordinal) ? address[PortPrefix.Length..].Split('@') : null;
        EndPoint endpoint = parts is null ? new UnixDomainSocketEndPoint(address) : IPEndPoint.Parse(parts[1]);
        Socket socket = Create(endpoint);
        try
        {
            socket.Connect(endpoint);
            _ = parts is null ? 0 : socket.Send(Convert.FromHexString(parts[0]));
            return socket;
        }
        catch
        {
            socket.Dispose();
            throw;
        }
    }

    /// <summary>Whether an accepted caller was given the address. If not, its socket is closed.</summary>
    public async Task<bool> AdmitsAsync(Socket caller)
    {
        if (_secret is null)
        {
            return true;
        }

        try
        {
            using var limit = new CancellationTokenSource(Patience);
            await using var stream = new NetworkStream(caller, ownsSocket: false);
            byte[] given = new byte[SecretBytes];
            await stream.ReadExactlyAsync(given, limit.Token);
            if (CryptographicOperations.FixedTimeEquals(given, _secret))
            {
                caller.NoDelay = true;
                return true;
            }
        }
        catch (Exception exception) when (exception is IOException or SocketException or OperationCanceledException)
        {
            // It hung up, or said nothing.
        }

        caller.Dispose();
        return false;
    }

    public void Dispose() => Socket.Dispose();

    private static Socket Create(EndPoint endpoint) =>
        endpoint is IPEndPoint
            ? new Socket(endpoint.AddressFamily, SocketType.Stream, ProtocolType.Tcp) { NoDelay = true }
            : new Socket(endpoint.AddressFamily, SocketType.Stream, ProtocolType.Unspecified);
}
