using System.Net;
using System.Reflection;
using DryadNet.Protocol;
using Grpc.AspNetCore.Server.Model;
using Grpc.Core;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Connections;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Server.Kestrel.Core;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>A daemon's gRPC endpoint. No call gets past it without the token and the right protocol version.</summary>
internal static class RpcServer
{
    private const int WriteBufferBytes = 512 << 10;

    public static Task<WebServer> StartAsync(
        IPEndPoint endpoint,
        ServerCertificate? certificate,
        ClusterToken token,
        Action<RpcRoutes> map,
        ILoggerFactory logs,
        Func<ConnectionDelegate, ConnectionDelegate>? intercept = null
    )
    {
        WebApplicationBuilder builder = WebServer.CreateBuilder(endpoint, certificate, HttpProtocols.Http2, logs, intercept);
        builder
            .WebHost.UseSockets(sockets => sockets.MaxWriteBufferSize = WriteBufferBytes)
            .ConfigureKestrel(kestrel =>
            {
                kestrel.Limits.MaxRequestBodySize = null;

                // Only leases decide when a silent peer is given up.
                kestrel.Limits.MinRequestBodyDataRate = null;
                kestrel.Limits.MinResponseDataRate = null;
                kestrel.Limits.MaxResponseBufferSize = WriteBufferBytes;
                kestrel.Limits.Http2.InitialStreamWindowSize = 2 << 20;
                kestrel.Limits.Http2.InitialConnectionWindowSize = 64 << 20;
            });
        builder.Services.AddSingleton<RpcRoutes.Service>();
        builder.Services.AddSingleton<IServiceMethodProvider<RpcRoutes.Service>>(new RpcRoutes(map));
        builder.Services.AddGrpc(grpc => (grpc.MaxReceiveMessageSize, grpc.EnableDetailedErrors) = (null, true));

        WebApplication application = builder.Build();
        application.Use((context, next) => Admit(context, token, next));
        application.MapGrpcService<RpcRoutes.Service>();
        return WebServer.StartAsync(application, endpoint, "--listen");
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
        string? tool = typeof(RpcServer).Assembly.GetCustomAttribute<AssemblyInformationalVersionAttribute>()?.InformationalVersion;
        context.Response.Headers.GrpcMessage = Uri.EscapeDataString(
            $"Version mismatch: the cluster (DryadNet.Cli {tool}) speaks protocol {ProtocolVersion.Current}, and this program {version}. "
                + "Use the same version of the DryadNet package and of the dryad tool everywhere."
        );
        return Task.CompletedTask;
    }
}
