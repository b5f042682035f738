using System.Net;
using DryadNet.Protocol;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Server.Kestrel.Core;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using OpenTelemetry;
using OpenTelemetry.Metrics;

namespace DryadNet.Cluster;

/// <summary>The settings of a <see cref="StatusServer"/>.</summary>
/// <param name="Endpoint">Where it listens; port 0 takes a free one.</param>
/// <param name="Token">The cluster's secret, which the metrics need.</param>
/// <param name="AllowsPlainText">Whether other machines may send the token, which they must do without TLS.</param>
internal sealed record StatusOptions(IPEndPoint Endpoint, ClusterToken Token, bool AllowsPlainText);

/// <summary>A daemon's plain HTTP endpoint for probes, which need no token and get only a status code, and for Prometheus.</summary>
internal sealed class StatusServer(WebApplication application, MeterProvider meters) : IAsyncDisposable
{
    private const string MetricsPath = "/metrics";

    public int Port => new Uri(application.Urls.First()).Port;

    public static async Task<StatusServer> StartAsync(StatusOptions options, Func<bool> isReady, ILoggerFactory logs)
    {
        WebApplicationBuilder builder = WebApplication.CreateEmptyBuilder(
            new WebApplicationOptions { ContentRootPath = AppContext.BaseDirectory }
        );
        builder
            .WebHost.UseKestrelCore()
            .ConfigureKestrel(kestrel =>
            {
                kestrel.AddServerHeader = false;
                kestrel.Listen(options.Endpoint, listen => listen.Protocols = HttpProtocols.Http1);
            });
        builder.Services.AddSingleton(logs).AddSingleton<IHostLifetime, RpcServer.NoSignals>();
        builder.Services.Configure<HostOptions>(host => host.ShutdownTimeout = TimeSpan.FromMilliseconds(200));

        MeterProvider meters = Sdk.CreateMeterProviderBuilder()
            .AddMeter("DryadNet", "DryadNet.*", "System.Runtime")
            .AddPrometheusExporter(exporter => exporter.ScrapeResponseCacheDurationMilliseconds = 0)
            .Build();
        WebApplication application = builder.Build();
        application.Use(
            (context, next) =>
                context.Request.Path.Value switch
                {
                    "/healthz" => Answer(context, StatusCodes.Status200OK),
                    "/readyz" => Answer(context, isReady() ? StatusCodes.Status200OK : StatusCodes.Status503ServiceUnavailable),
                    MetricsPath => Admit(context, options, next),
                    _ => Answer(context, StatusCodes.Status404NotFound),
                }
        );
        application.UseOpenTelemetryPrometheusScrapingEndpoint(meters, null, MetricsPath, null, null);

        var server = new StatusServer(application, meters);
        try
        {
            await application.StartAsync();
            return server;
        }
        catch (Exception exception) when (exception is IOException or System.Net.Sockets.SocketException)
        {
            await server.DisposeAsync();
            throw new DryadException(
                $"Cannot listen on {options.Endpoint}: {exception.GetBaseException().Message}. Choose another address with --status-listen.",
                exception
            );
        }
    }

    public async ValueTask DisposeAsync()
    {
        await application.StopAsync();
        await application.DisposeAsync();
        meters.Dispose();
    }

    private static Task Admit(HttpContext context, StatusOptions options, RequestDelegate next)
    {
        if (!options.AllowsPlainText && !IPAddress.IsLoopback(context.Connection.RemoteIpAddress!))
        {
            context.Response.StatusCode = StatusCodes.Status403Forbidden;
            return context.Response.WriteAsync(
                "The token would cross the network in plain text. Scrape through loopback, or start the daemon with --insecure-no-tls.\n"
            );
        }

        if (options.Token.Matches(context.Request.Headers.Authorization))
        {
            return next(context);
        }

        context.Response.Headers.WWWAuthenticate = "Bearer";
        return Answer(context, StatusCodes.Status401Unauthorized);
    }

    private static Task Answer(HttpContext context, int status)
    {
        context.Response.StatusCode = status;
        return Task.CompletedTask;
    }
}
