using System.Net;
using DryadNet.Protocol;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Server.Kestrel.Core;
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
internal sealed class StatusServer(WebServer server, MeterProvider meters) : IAsyncDisposable
{
    private const string MetricsPath = "/metrics";

    public int Port => server.Port;

    public static async Task<StatusServer> StartAsync(StatusOptions options, Func<bool> isReady, ILoggerFactory logs)
    {
        MeterProvider meters = Sdk.CreateMeterProviderBuilder()
            .AddMeter("DryadNet", "DryadNet.*", "System.Runtime")
            .AddPrometheusExporter(exporter => exporter.ScrapeResponseCacheDurationMilliseconds = 0)
            .Build();
        WebApplication application = WebServer.CreateBuilder(options.Endpoint, null, HttpProtocols.Http1, logs).Build();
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

        try
        {
            return new StatusServer(await WebServer.StartAsync(application, options.Endpoint, "--status-listen"), meters);
        }
        catch (DryadException)
        {
            meters.Dispose();
            throw;
        }
    }

    public async ValueTask DisposeAsync()
    {
        await server.DisposeAsync();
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
