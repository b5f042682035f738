using System.Security.Authentication;
using Grpc.Core;
using Grpc.Net.Client;

namespace DryadNet.Protocol;

/// <summary>Calls to one daemon, over connections of their own. Every call carries the token and the protocol version.</summary>
internal sealed class Connection : IDisposable
{
    private static readonly TimeSpan ConnectTimeout = TimeSpan.FromSeconds(8);
    private static readonly TimeSpan PingInterval = TimeSpan.FromSeconds(30);

    // Longer than any lease. Timeout.InfiniteTimeSpan will not do: .NET takes it as -1 ms, and hangs up on any late answer.
    private static readonly TimeSpan PingTimeout = TimeSpan.FromDays(20);

    private readonly GrpcChannel _channel;
    private readonly CallInvoker _invoker;
    private readonly Metadata _headers;

    public Connection(ServerAddress address, TimeSpan? pingInterval = null)
    {
        Address = address;
        var handler = new SocketsHttpHandler
        {
            ConnectTimeout = ConnectTimeout,

            // A server allows each connection 100 streams, and further calls would wait behind those that never end.
            EnableMultipleHttp2Connections = true,
            InitialHttp2StreamWindowSize = 2 << 20,

            // A firewall may silently forget an idle connection, such as that of a worker's orders. Only leases judge who is alive.
            KeepAlivePingDelay = pingInterval ?? PingInterval,
            KeepAlivePingTimeout = PingTimeout,
            KeepAlivePingPolicy = HttpKeepAlivePingPolicy.WithActiveRequests,
            UseProxy = false,
            AllowAutoRedirect = false,
            SslOptions = { RemoteCertificateValidationCallback = address.Trust },
        };

        // Given a client in place of a handler, gRPC leaves out its load balancer, whose back-off would delay a reconnection.
        _channel = GrpcChannel.ForAddress(
            address.Url,
            new GrpcChannelOptions
            {
                HttpClient = new HttpClient(handler) { Timeout = Timeout.InfiniteTimeSpan },
                DisposeHttpClient = true,
                MaxReceiveMessageSize = null,
            }
        );
        _invoker = _channel.CreateCallInvoker();
        _headers = new Metadata { { ClusterToken.Header, address.Token.HeaderValue }, { ProtocolVersion.Header, ProtocolVersion.Current } };
    }

    public ServerAddress Address { get; }

    public async Task<TReply> CallAsync<TRequest, TReply>(
        Method<TRequest, TReply> method,
        TRequest request,
        CancellationToken cancellationToken
    )
        where TRequest : class
        where TReply : class
    {
        using AsyncUnaryCall<TReply> call = _invoker.AsyncUnaryCall(method, null, Options(cancellationToken), request);
        return await call.ResponseAsync.ConfigureAwait(false);
    }

    public AsyncServerStreamingCall<TReply> Read<TRequest, TReply>(
        Method<TRequest, TReply> method,
        TRequest request,
        CancellationToken cancellationToken
    )
        where TRequest : class
        where TReply : class => _invoker.AsyncServerStreamingCall(method, null, Options(cancellationToken), request);

    public AsyncClientStreamingCall<TRequest, TReply> Write<TRequest, TReply>(
        Method<TRequest, TReply> method,
        CancellationToken cancellationToken
    )
        where TRequest : class
        where TReply : class => _invoker.AsyncClientStreamingCall(method, null, Options(cancellationToken));

    public AsyncDuplexStreamingCall<TRequest, TReply> Converse<TRequest, TReply>(
        Method<TRequest, TReply> method,
        CancellationToken cancellationToken
    )
        where TRequest : class
        where TReply : class => _invoker.AsyncDuplexStreamingCall(method, null, Options(cancellationToken));

    /// <summary>Whether trying again cannot help, since the two ends are set up differently.</summary>
    public static bool IsRefusal(RpcException exception) =>
        exception.StatusCode is StatusCode.Unauthenticated or StatusCode.FailedPrecondition || IsUntrusted(exception);

    /// <summary>Whether no TLS connection could be made. That can pass by itself while a certificate is being replaced.</summary>
    public static bool IsUntrusted(RpcException exception) => Causes(exception).Any(cause => cause is AuthenticationException);

    /// <summary>Whether a call failed for want of an answer: the daemon died or is out of reach, or the connection was closed.</summary>
    public static bool IsBreak(Exception exception) =>
        exception
            is ObjectDisposedException
                or OperationCanceledException
                or RpcException { StatusCode: StatusCode.Unavailable or StatusCode.Cancelled }
                or RpcException { Status.DebugException: not null }
        // A write to a stream can throw the socket's own exception.
        || (exception is IOException && exception.Source?.StartsWith("System.Net.", StringComparison.Ordinal) == true);

    /// <summary>A failed call in the user's terms.</summary>
    public DryadException Explain(RpcException exception) =>
        new(
            exception.StatusCode switch
            {
                StatusCode.Unauthenticated =>
                    $"The token is wrong: {Address} refused it. Set {ClusterVariables.Token} to the token that the head was started with.",
                StatusCode.FailedPrecondition or StatusCode.NotFound or StatusCode.Aborted => exception.Status.Detail,
                _ when Causes(exception).OfType<CertificateRefusedException>().FirstOrDefault() is { } refusal =>
                    $"No trusted TLS connection could be made to {Address}. {refusal.Message}",
                _ when Causes(exception).FirstOrDefault(cause => cause is AuthenticationException) is { } cause =>
                    $"No trusted TLS connection could be made to {Address}: {cause.Message} Check that it serves https.",
                StatusCode.Cancelled or StatusCode.DeadlineExceeded =>
                    $"Cannot reach {Address}: it did not answer in time. Check that it runs and that no firewall is in between.",
                _ => $"Cannot reach {Address}: {Causes(exception).LastOrDefault()?.Message.TrimEnd('.') ?? exception.Status.Detail}. "
                    + "Check that it runs, and the address, its http or https included.",
            },
            exception
        );

    public void Dispose() => _channel.Dispose();

    private static IEnumerable<Exception> Causes(RpcException exception)
    {
        for (Exception? cause = exception.Status.DebugException; cause is not null; cause = cause.InnerException)
        {
            yield return cause;
        }
    }

    private CallOptions Options(CancellationToken cancellationToken) => new(_headers, cancellationToken: cancellationToken);
}
