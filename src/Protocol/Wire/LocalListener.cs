using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography;
using System.Text;

namespace DryadNet.Protocol;

/// <summary>
/// A socket at which a worker daemon waits for its vertex hosts, and which no other user can use. It is a Unix socket in a private folder.
/// Not every Windows that runs .NET has those, so there it is a port on loopback, and a caller first sends a secret from the address.
/// </summary>
internal sealed class LocalListener : IDisposable
{
    private const string PortPrefix = "port:";
    private const string SocketName = "host";

    /// <summary>On macOS. Linux allows four more.</summary>
    private const int LongestPathBytes = 103;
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

    /// <summary>A new private folder for a socket: in the temporary folder, or in /tmp if that would make the socket's path too long.</summary>
    public static DirectoryInfo CreateFolder()
    {
        string name = $"dryadnet-{RandomNumberGenerator.GetHexString(16, lowercase: true)}";
        bool fits =
            OperatingSystem.IsWindows()
            || Encoding.UTF8.GetByteCount(Path.Combine(Path.GetTempPath(), name, SocketName)) <= LongestPathBytes;
        return UserFiles.CreatePrivateFolder(Path.Combine(fits ? Path.GetTempPath() : "/tmp", name));
    }

    /// <param name="folder">From <see cref="CreateFolder"/>.</param>
    public static LocalListener Open(DirectoryInfo folder) =>
        OperatingSystem.IsWindows() ? OnPort() : new(new UnixDomainSocketEndPoint(Path.Combine(folder.FullName, SocketName)), null);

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
