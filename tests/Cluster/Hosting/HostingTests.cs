using System.Collections.Concurrent;
using System.Net;
using System.Text.Json.Nodes;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Diagnostics.HealthChecks;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class HostingTests(SharedCluster shared)
{
    private static CancellationToken Cancellation => TestContext.Current.CancellationToken;

    [Fact]
    public async Task Context_TakesItsOptionsFromConfigurationAndThenCode_LogsThroughTheHost_AndEndsWithIt()
    {
        var categories = new Categories();
        DryadOptions bound = null;
        HostApplicationBuilder builder = Builder(
            "Target=local",
            "parallelism=3",
            "MaxAttempts=2",
            "Compression=Zstd",
            "Speculation:MinRuntime=00:00:07",
            "ExtraFiles:0=rates.csv",
            "S3:0:Bucket=logs",
            "S3:0:Endpoint=http://127.0.0.1:1"
        );
        builder.Logging.AddProvider(categories);
        builder
            .Services.AddDryadNet(options => (bound = options) with { Parallelism = options.Parallelism + 2 })
            .AddHealthChecks()
            .AddDryadNet();
        using IHost host = builder.Build();
        await host.StartAsync(Cancellation);
        DryadContext context = host.Services.GetRequiredService<DryadContext>();

        Assert.Equal(
            (2, ChannelCompression.Zstd, TimeSpan.FromSeconds(7), "rates.csv", "logs", false),
            (
                bound.MaxAttempts,
                bound.Compression,
                bound.Speculation.MinRuntime.Value,
                bound.ExtraFiles.Single(),
                bound.S3.Single().Bucket,
                bound.ShowProgress.Value
            )
        );
        Assert.Equal(45, context.Range(0, 10).Sum());
        Assert.Contains(categories.Written, category => category.StartsWith("DryadNet"));
        Assert.Equal((HealthStatus.Healthy, 5), await HealthOf(host));

        await host.StopAsync(Cancellation);
        Assert.Throws<ObjectDisposedException>(() => context.Range(0, 10).Sum());
        Assert.Equal((HealthStatus.Unhealthy, null), await HealthOf(host));
    }

    [Theory]
    [InlineData("Paralelism=2", "'DryadNet:Paralelism', which is not a setting.*Parallelism")]
    [InlineData("Parallelism=many", "Parallelism")]
    [InlineData("Parallelism=0", "Parallelism must be")]
    [InlineData("S3:0:Buckit=logs", "Buckit")]
    [InlineData("Certificate=no-such.pem", "no-such.pem")]
    [InlineData("Target=lokal", "'lokal' is not a target")]
    public async Task BadSetting_StopsTheHostFromStarting(string setting, string message)
    {
        HostApplicationBuilder builder = Builder(setting);
        builder.Services.AddDryadNet();
        using IHost host = builder.Build();
        Assert.Matches(message, (await Assert.ThrowsAnyAsync<Exception>(() => host.StartAsync(Cancellation))).ToString());
    }

    [Fact]
    public async Task HeadThatRefuses_LetsTheHostStart_AndIsUnhealthy()
    {
        HostApplicationBuilder builder = Builder($"Target={shared.Cluster.Url}", $"Token={Protocol.ClusterToken.Generate().Secret}");
        builder.Services.AddHealthChecks().AddDryadNet();
        using IHost host = builder.Build();
        await host.StartAsync(Cancellation);
        Assert.Equal((HealthStatus.Unhealthy, null), await HealthOf(host));
        await host.StopAsync(Cancellation);
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public async Task Lambda_GetsServices_ThatAreMadeOnceInTheProcessWhereItRuns(bool onCluster)
    {
        HostApplicationBuilder builder = Builder($"Target={(onCluster ? shared.Cluster.Url : "local")}", $"Token={shared.Cluster.Token}");
        var rate = new Rate(3);
        builder.Services.AddDryadNetWorkerServices(workers => workers.AddSingleton(rate).AddSingleton<IPricer, Pricer>());
        builder.Services.AddSingleton(new OnlyInTheHost()).AddHealthChecks().AddDryadNet();
        using IHost host = builder.Build();
        await host.StartAsync(Cancellation);
        (DryadContext context, WorkerServices services) = (
            host.Services.GetRequiredService<DryadContext>(),
            host.Services.GetRequiredService<WorkerServices>()
        );

        var rows = context.Range(0, 100, 6).Select(n => services.Get<IPricer>().Price(n)).ToList();

        Assert.Equal(Enumerable.Range(0, 100).Select(n => 3L * n), rows.Select(row => row.Price));
        Assert.All(rows.GroupBy(row => row.Process), process => Assert.Single(process.DistinctBy(row => row.Instance)));
        Assert.All(rows, row => Assert.Equal(onCluster, row.Process != Environment.ProcessId));
        Assert.Contains(
            "AddDryadNetWorkerServices",
            Assert
                .Throws<DryadJobException>(() => context.Range(0, 1).Select(_ => services.Get<OnlyInTheHost>().ToString()).ToList())
                .Message
        );
        Assert.Equal(HealthStatus.Healthy, (await HealthOf(host)).Status);

        await host.StopAsync(Cancellation);
        Assert.Equal(!onCluster, Pricer.Disposed.ContainsKey(rows[0].Instance));
    }

    [Fact]
    public async Task WebApiSample_FiltersPagesAndAggregates()
    {
        using var service = new ChildProcess(
            ChildProcess.Built("samples/WebApi", "WebApi", "--urls", "http://127.0.0.1:0"),
            new Dictionary<string, string> { ["DRYADNET_TARGET"] = "local" }
        );
        using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false })
        {
            BaseAddress = new Uri(service.WaitForLine("      Now listening on: ")),
        };
        async Task<JsonArray> Get(string path) => JsonNode.Parse(await client.GetStringAsync(path, Cancellation)).AsArray();
        int[] chosen = [.. Enumerable.Range(0, 100_000).Where(n => n % 5 == 1 && n % 365 >= 31 && n % 1000 >= 400)];
        const string Filter = "city=Lima&from=2025-02-01&atLeast=100";

        Assert.Equal(chosen[100..150], (await Get($"/sales?{Filter}&page=3")).Select(sale => (int)sale["id"]));
        Assert.Equal(chosen, (await Get($"/sales/export?{Filter}")).Select(sale => (int)sale["id"]).Order());
        Assert.Equal(
            [("Lima", chosen.Length, chosen.Sum(n => n % 1000 * 0.25m))],
            (await Get($"/sales/by-city?{Filter}")).Select(city => ((string)city["city"], (int)city["sales"], (decimal)city["total"]))
        );
        Assert.Equal(HttpStatusCode.BadRequest, (await client.GetAsync("/sales?page=0", Cancellation)).StatusCode);
        Assert.Equal("Healthy", await client.GetStringAsync("/health", Cancellation));

        service.Send(Signal.Terminate);
        Assert.Equal(0, service.WaitForExit());
    }

    private static HostApplicationBuilder Builder(params string[] settings)
    {
        HostApplicationBuilder builder = Host.CreateEmptyApplicationBuilder(null);
        builder.Configuration.AddCommandLine([.. settings.Select(setting => $"DryadNet:{setting}")]);
        return builder;
    }

    private static async Task<(HealthStatus Status, int? Slots)> HealthOf(IHost host)
    {
        HealthReportEntry entry = (await host.Services.GetRequiredService<HealthCheckService>().CheckHealthAsync(Cancellation)).Entries[
            "dryadnet"
        ];
        return (entry.Status, (int?)entry.Data.GetValueOrDefault("slots"));
    }

    private interface IPricer
    {
        (long Price, int Process, Guid Instance) Price(long amount);
    }

    private sealed record Rate(int Factor);

    private sealed class OnlyInTheHost;

    private sealed class Pricer(Rate rate, ILogger<Pricer> logger) : IPricer, IDisposable
    {
        private readonly Guid _instance = Guid.NewGuid();

        public static ConcurrentDictionary<Guid, bool> Disposed { get; } = [];

        public (long Price, int Process, Guid Instance) Price(long amount) =>
            (logger is null ? -1 : amount * rate.Factor, Environment.ProcessId, _instance);

        public void Dispose() => Disposed.GetOrAdd(_instance, true);
    }

    private sealed class Categories : ILoggerProvider
    {
        public ConcurrentQueue<string> Written { get; } = [];

        public ILogger CreateLogger(string categoryName) => new Logger(Written, categoryName);

        public void Dispose() { }

        private sealed class Logger(ConcurrentQueue<string> written, string category) : ILogger
        {
            public IDisposable BeginScope<TState>(TState state) => null;

            public bool IsEnabled(LogLevel logLevel) => true;

            public void Log<TState>(
                LogLevel logLevel,
                EventId eventId,
                TState state,
                Exception exception,
                Func<TState, Exception, string> formatter
            ) => written.Enqueue(category);
        }
    }
}
