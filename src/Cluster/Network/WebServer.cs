using System.Net;
using System.Net.Security;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Connections;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Server.Kestrel.Core;
using Microsoft.AspNetCore.Server.Kestrel.Https;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>Kestrel on one port, with no configuration from files or the environment.</summary>
internal sealed class WebServer(WebApplication application) : IAsyncDisposable
{
    public int Port { get; } = new Uri(application.Urls.First()).Port;

    public static WebApplicationBuilder CreateBuilder(
        IPEndPoint endpoint,
        ServerCertificate? certificate,
        HttpProtocols protocols,
        ILoggerFactory logs,
        Func<ConnectionDelegate, ConnectionDelegate>? intercept = null
    )
    {
        WebApplicationBuilder builder = WebApplication.CreateEmptyBuilder(
            new WebApplicationOptions { ContentRootPath = AppContext.BaseDirectory }
        );
        builder
            .WebHost.UseKestrelCore()
            .ConfigureKestrel(kestrel =>
            {
                kestrel.AddServerHeader = false;
                kestrel.Listen(endpoint, Listen);
            });
        builder.Services.AddSingleton(logs).AddSingleton<IHostLifetime, NoSignals>();
        builder.Services.Configure<HostOptions>(host => host.ShutdownTimeout = TimeSpan.FromMilliseconds(200));
        return builder;

        void Listen(ListenOptions listen)
        {
            listen.Protocols = protocols;
            if (intercept is not null)
            {
                listen.Use(intercept);
            }

            if (certificate is not null)
            {
                listen.UseHttps(
                    new TlsHandshakeCallbackOptions
                    {
                        OnConnection = _ =>
                            ValueTask.FromResult(new SslServerAuthenticationOptions { ServerCertificateContext = certificate.Context }),
                    }
                );
            }
        }
    }

    /// <exception cref="DryadException">The endpoint is taken; the message names the option that chooses another.</exception>
    public static async Task<WebServer> StartAsync(WebApplication application, IPEndPoint endpoint, string option)
    {
        try
        {
            await application.StartAsync();
            return new WebServer(application);
        }
        catch (Exception exception) when (exception is IOException or System.Net.Sockets.SocketException)
        {
            await application.DisposeAsync();
            throw new DryadException(
                $"Cannot listen on {endpoint}: {exception.GetBaseException().Message}. Choose another address with {option}.",
                exception
            );
        }
    }

    public async ValueTask DisposeAsync()
    {
        await application.StopAsync();
        await application.DisposeAsync();
    }

    /// <summary>The command decides what a signal means, since a worker must go on serving while it hands over.</summary>
    private sealed class NoSignals : IHostLifetime
    {
        public Task WaitForStartAsync(CancellationToken cancellationToken) => Task.CompletedTask;

        public Task StopAsync(CancellationToken cancellationToken) => Task.CompletedTask;
    }
}
