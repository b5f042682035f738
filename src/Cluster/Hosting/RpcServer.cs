using System.Net;
using System.Net.Security;
using DryadNet.Protocol;
using Grpc.AspNetCore.Server.Model;
using Grpc.Core;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Server.Kestrel.Core;
using Microsoft.AspNetCore.Server.Kestrel.Https;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>A daemon's gRPC endpoint. No call gets past it without the token and the right protocol version.</summary>
internal sealed class RpcServer : IAsyncDisposable
{
    private readonly WebApplication _application;

    private RpcServer(WebApplication application)
    {
        _application = application;
        Port = new Uri(application.Urls.First()).Port;
    }

    public int Port { get; }

    public static async Task<RpcServer> StartAsync(
        IPEndPoint endpoint,
        SslStreamCertificateContext? certificate,
        ClusterToken token,
        Action<RpcRoutes> map,
        ILoggerFactory logs
    )
    {
        WebApplicationBuilder builder = WebApplication.CreateEmptyBuilder(
            new WebApplicationOptions { ContentRootPath = AppContext.BaseDirectory }
        );
        builder
            .WebHost.UseKestrelCore()
            .UseSockets(sockets => sockets.MaxWriteBufferSize = 2 * SegmentFrame.MaxBytes)
            .ConfigureKestrel(kestrel =>
            {
                kestrel.Limits.MaxRequestBodySize = null;
                kestrel.Limits.MinResponseDataRate = null;
                kestrel.Limits.MaxResponseBufferSize = 2 * SegmentFrame.MaxBytes;
                kestrel.Limits.Http2.InitialStreamWindowSize = 2 << 20;
                kestrel.Limits.Http2.InitialConnectionWindowSize = 64 << 20;
                kestrel.Listen(
                    endpoint,
                    listen =>
                    {
                        listen.Protocols = HttpProtocols.Http2;
                        if (certificate is not null)
                        {
                            listen.UseHttps(
                                new TlsHandshakeCallbackOptions
                                {
                                    OnConnection = _ =>
                                        ValueTask.FromResult(new SslServerAuthenticationOptions { ServerCertificateContext = certificate }),
                                }
                            );
                        }
                    }
                );
            });
        builder.Services.AddSingleton(logs).AddSingleton<IHostLifetime, NoSignals>().AddSingleton<RpcRoutes.Service>();
        builder.Services.AddSingleton<IServiceMethodProvider<RpcRoutes.Service>>(new RpcRoutes(map));
        builder.Services.Configure<HostOptions>(host => host.ShutdownTimeout = TimeSpan.FromMilliseconds(200));
        builder.Services.AddGrpc(grpc => (grpc.MaxReceiveMessageSize, grpc.EnableDetailedErrors) = (null, true));

        WebApplication application = builder.Build();
        application.Use((context, next) => Admit(context, token, next));
        application.MapGrpcService<RpcRoutes.Service>();
        try
        {
            await application.StartAsync();
        }
        catch (Exception exception) when (exception is IOException or System.Net.Sockets.SocketException)
        {
            await application.DisposeAsync();
            throw new DryadException(
                $"Cannot listen on {endpoint}: {exception.GetBaseException().Message}. Choose another address with --listen.",
                exception
            );
        }

        return new RpcServer(application);
    }

    public async ValueTask DisposeAsync()
    {
        await _application.StopAsync();
        await _application.DisposeAsync();
    }

    private static Task Admit(HttpContext context, ClusterToken token, RequestDelegate next)
    {
        if (!token.Matches(context.Request.Headers.Authorization))
        {
            context.Response.StatusCode = StatusCodes.Status401Unauthorized;
            return Task.CompletedTask;
        }

        string? version = context.Request.Headers[ProtocolVersion.Header];
        if (version == ProtocolVersion.Current)
        {
            return next(context);
        }

        context.Response.ContentType = "application/grpc";
        context.Response.Headers.GrpcStatus = $"{(int)StatusCode.FailedPrecondition}";
        string? tool = typeof(RpcServer).Assembly.GetName().Version?.ToString(3);
        context.Response.Headers.GrpcMessage = Uri.EscapeDataString(
            $"Version mismatch: the cluster (DryadNet.Cli {tool}) speaks protocol {ProtocolVersion.Current}, and this program {version}. "
                + "Use the same version of the DryadNet package and of the dryad tool everywhere."
        );
        return Task.CompletedTask;
    }

    /// <summary>The command decides what a signal means, since a worker must go on serving while it hands over.</summary>
    internal sealed class NoSignals : IHostLifetime
    {
        public Task WaitForStartAsync(CancellationToken cancellationToken) => Task.CompletedTask;

        public Task StopAsync(CancellationToken cancellationToken) => Task.CompletedTask;
    }
}
