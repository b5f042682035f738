using DryadNet.Vertex;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Options;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class ServiceTests(Everywhere everywhere)
{
    private const string Secret = "hunter2";

    private static readonly int[] Numbers = [.. Enumerable.Range(1, 20)];
    private static readonly Dictionary<string, string> Settings = new() { ["Shop:Rate"] = "3", ["Password"] = Secret };

    private static IConfiguration s_configuration;

    [Fact]
    public void Configuration_HasItsValues()
    {
        using var manager = new ConfigurationManager();
        manager.AddInMemoryCollection(Settings);
        IConfigurationSection section = manager.GetSection("Shop");
        s_configuration = new ConfigurationBuilder().AddInMemoryCollection(Settings).Build();

        everywhere.Same(Numbers, q => q.Select(x => manager["shop:rate"] + section.Path + section["Rate"] + (x * Rate())));
    }

    [Fact]
    public void Options_ThatAreBoundToAConfiguration_HaveTheirValues()
    {
        using ServiceProvider services = Services();
        var options = services.GetRequiredService<IOptions<Shop>>();
        var snapshot = services.GetRequiredService<IOptionsSnapshot<Shop>>();
        var monitor = services.GetRequiredService<IOptionsMonitor<Shop>>();

        everywhere.Same(
            Numbers,
            q => q.Sum(x => x * options.Value.Rate * snapshot.Value.Rate * monitor.CurrentValue.Rate * monitor.Get("b").Rate)
        );
        everywhere.Refused(Numbers, q => q.Sum(x => x * services.GetService<IOptions<Shop>>().Value.Rate), "'services'", "container");
    }

    [Fact]
    public void SectionsAndOptions_LeaveOtherSettingsBehind()
    {
        using ServiceProvider services = Services();
        IConfiguration root = services.GetRequiredService<IConfiguration>();
        static bool HasSecret(object value) => System.Text.Encoding.UTF8.GetString(Codec.Serialize(value)).Contains(Secret);

        Assert.True(HasSecret(root));
        Assert.False(HasSecret(root.GetSection("Shop")));
        Assert.False(HasSecret(services.GetRequiredService<IOptions<Shop>>()));
        Assert.True(Shipping.GoesInParts(new { root }));
    }

    [Fact]
    public void Token_HasItsState()
    {
        using var source = new CancellationTokenSource();
        var cancelled = new CancellationToken(canceled: true);

        everywhere.Same(Numbers, q => q.Count(x => !source.Token.IsCancellationRequested && !source.IsCancellationRequested && x > 4));
        everywhere.Same(Numbers, q => q.Count(x => cancelled.IsCancellationRequested && x > 4));
    }

    [Fact]
    public void Token_ThatIsCancelledLater_CancelsTheJob() =>
        everywhere.Each(context =>
        {
            using var source = new CancellationTokenSource();
            using var folder = new TempFolder();
            string started = folder["started"];
            Task<int> sum = Task.Run(() => context.From(Enumerable.Range(0, 100_000).ToArray(), 1).Sum(x => Slowly(started, source.Token)));
            Eventually.Holds(() => Directory.Exists(started) || sum.IsCompleted, "the job to start");

            source.Cancel();

            Assert.ThrowsAny<OperationCanceledException>(() => sum.GetAwaiter().GetResult());
        });

    private static int Slowly(string started, CancellationToken token)
    {
        Directory.CreateDirectory(started);
        Thread.Sleep(1);
        token.ThrowIfCancellationRequested();
        return 1;
    }

    private static int Rate() => s_configuration?.GetValue<int>("Shop:Rate") ?? 0;

    private static ServiceProvider Services()
    {
        IConfiguration root = new ConfigurationBuilder().AddInMemoryCollection(Settings).Build();
        return new ServiceCollection()
            .AddSingleton(root)
            .Configure<Shop>(root.GetSection("Shop"))
            .Configure<Shop>("b", shop => shop.Rate = 7)
            .BuildServiceProvider();
    }

    public sealed class Shop
    {
        public int Rate { get; set; }
    }
}
