using System.Collections.Concurrent;
using System.Collections.Specialized;
using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using System.Text;
using System.Web;
using Amazon;
using Amazon.Runtime;

namespace DryadNet.Storage.Tests.S3;

internal sealed record Request(string Method, string Path, NameValueCollection Query, NameValueCollection Headers, byte[] Body)
{
    public string Text => Encoding.UTF8.GetString(Body);

    /// <summary>The key and the scope that it was signed with, as in key/20250131/eu-west-1/s3/aws4_request.</summary>
    public string[] Credential => Headers["Authorization"]?.Split("Credential=")[1].Split(',')[0].Split('/');
}

internal sealed record Answer(int Status, byte[] Body, params string[] Headers)
{
    public Answer(int status, string text = "", params string[] headers)
        : this(status, Encoding.UTF8.GetBytes(text), headers) { }

    /// <summary>The length to announce, if it is not the body's.</summary>
    public int? Promised { get; init; }

    /// <summary>Whether the connection stays open and silent afterwards.</summary>
    public bool Stalls { get; init; }

    public static Answer Silence { get; } = new(0) { Stalls = true };

    public static Answer HangUp { get; } = new(0);

    public static Answer Error(int status, string code, params string[] headers) =>
        new(status, $"<Error><Code>{code}</Code></Error>", headers);
}

/// <summary>An HTTP server that can misbehave. Once the class is used, the SDK's clients cannot connect to anything but loopback.</summary>
internal sealed class LoopbackServer : IDisposable
{
    private static readonly Lazy<X509Certificate2> Certificate = new(() =>
    {
        using var key = ECDsa.Create(ECCurve.NamedCurves.nistP256);
        var names = new SubjectAlternativeNameBuilder();
        names.AddIpAddress(IPAddress.Loopback);
        var request = new CertificateRequest("CN=127.0.0.1", key, HashAlgorithmName.SHA256) { CertificateExtensions = { names.Build() } };
        using X509Certificate2 made = request.CreateSelfSigned(DateTimeOffset.UtcNow.AddDays(-1), DateTimeOffset.UtcNow.AddDays(1));
        return X509CertificateLoader.LoadPkcs12(made.Export(X509ContentType.Pfx), null);
    });

    private readonly TcpListener _listener = new(IPAddress.Loopback, 0);
    private readonly ConcurrentBag<TcpClient> _connections = [];
    private readonly Func<Request, Answer> _answer;
    private readonly bool _tls;

    public LoopbackServer(Func<Request, Answer> answer, bool tls = false)
    {
        ConfineSdk();
        (_answer, _tls) = (answer, tls);
        _listener.Start();
        Url = $"{(tls ? "https" : "http")}://{_listener.LocalEndpoint}";
        _ = Task.Run(AcceptAsync);
    }

    /// <summary>For a process that is to trust the servers that use TLS.</summary>
    public static string CertificatePem => Certificate.Value.ExportCertificatePem();

    public string Url { get; }

    public ConcurrentQueue<Request> Requests { get; } = [];

    public static void ConfineSdk()
    {
        Environment.SetEnvironmentVariable("AWS_EC2_METADATA_DISABLED", "true");
        AWSConfigs.HttpClientFactory ??= new LoopbackOnly();
    }

    public void Dispose()
    {
        _listener.Dispose();
        _connections.ToList().ForEach(connection => connection.Dispose());
    }

    private static async Task<Request> ReadAsync(Stream stream)
    {
        var head = new List<byte>();
        for (byte[] one = [0]; head is not [.., 13, 10, 13, 10]; head.Add(one[0]))
        {
            await stream.ReadExactlyAsync(one);
        }

        string[] lines = Encoding.UTF8.GetString([.. head]).Trim().Split("\r\n");
        var headers = new NameValueCollection();
        Array.ForEach(lines[1..], line => headers[line.Split(':')[0]] = line.Split(':', 2)[1].Trim());
        if (headers["Expect"] is not null)
        {
            await stream.WriteAsync("HTTP/1.1 100 Continue\r\n\r\n"u8.ToArray());
        }

        byte[] body = new byte[int.Parse(headers["Content-Length"] ?? "0")];
        await stream.ReadExactlyAsync(body);
        string[] target = (lines[0].Split(' ')[1] + "?").Split('?');
        var query = new NameValueCollection();
        foreach (string[] pair in target[1].Split('&').Select(pair => (pair + "=").Split('=')))
        {
            query[pair[0]] = HttpUtility.UrlDecode(pair[1]);
        }

        return new Request(lines[0].Split(' ')[0], Uri.UnescapeDataString(target[0]), query, headers, body);
    }

    private async Task AcceptAsync()
    {
        while (true)
        {
            TcpClient connection = await _listener.AcceptTcpClientAsync();
            _connections.Add(connection);
            _ = Task.Run(() => ServeAsync(connection));
        }
    }

    private async Task ServeAsync(TcpClient connection)
    {
        Answer answer = null;
        try
        {
            Stream stream = _tls ? new SslStream(connection.GetStream()) : connection.GetStream();
            await ((stream as SslStream)?.AuthenticateAsServerAsync(Certificate.Value) ?? Task.CompletedTask);
            Request request = await ReadAsync(stream);
            Requests.Enqueue(request);
            if ((answer = _answer(request)).Status != 0)
            {
                string[] head =
                [
                    $"HTTP/1.1 {answer.Status} X",
                    "Connection: close",
                    $"Content-Length: {answer.Promised ?? answer.Body.Length}",
                ];
                await stream.WriteAsync(Encoding.UTF8.GetBytes(string.Join("\r\n", [.. head, .. answer.Headers, "", ""])));
                await stream.WriteAsync(request.Method == "HEAD" ? [] : answer.Body);
            }
        }
        finally
        {
            if (answer?.Stalls != true)
            {
                connection.Dispose();
            }
        }
    }

    private sealed class LoopbackOnly : HttpClientFactory
    {
        public override HttpClient CreateHttpClient(IClientConfig clientConfig) =>
            new(
                new SocketsHttpHandler
                {
                    UseProxy = false,
                    AllowAutoRedirect = false,
                    SslOptions = { RemoteCertificateValidationCallback = (_, shown, _, _) => Certificate.Value.Equals(shown) },
                    ConnectCallback = async (context, token) =>
                    {
                        Assert.Equal("127.0.0.1", context.DnsEndPoint.Host);
                        var socket = new Socket(SocketType.Stream, ProtocolType.Tcp) { NoDelay = true };
                        await socket.ConnectAsync(IPAddress.Loopback, context.DnsEndPoint.Port, token);
                        return new NetworkStream(socket, ownsSocket: true);
                    },
                }
            );
    }
}
