using System.ComponentModel;
using System.Diagnostics;
using System.Reflection;
using System.Security.Cryptography;
using System.Threading.Channels;
using Microsoft.Extensions.Caching.Memory;
using Microsoft.Extensions.DependencyInjection;

namespace DryadNet.Cluster.Tests;

/// <summary>What each worker has of its own: its handles, its folder and its command line.</summary>
[Collection(nameof(Everywhere))]
public sealed class WorkersOwnTests(Everywhere everywhere)
{
    private static readonly int[] Numbers = [.. Enumerable.Range(1, 20)];

    [Fact]
    public void HttpClient_HasTheClientsSettings_AlsoAfterTheyChange()
    {
        foreach (string key in (string[])["first", "second"])
        {
            foreach (HttpClient client in (HttpClient[])[Web.Client, Web.Deferred.Value])
            {
                client.BaseAddress = new Uri($"http://127.0.0.1/{key}/");
                client.DefaultRequestHeaders.Authorization = new("Bearer", key);
            }

            everywhere.Same(Numbers, q => q.Select(_ => Web.Describe()));
        }
    }

    [Fact]
    public void Keys_AreTheClients()
    {
        Secrets.Signer.Key = [1, 2, 3];
        everywhere.Same(Numbers, q => q.Select(x => Secrets.Seal(x)));
    }

    [Fact]
    public void Signal_HasTheClientsState_OrIsRefused()
    {
        Signals.Ready.Set();
        everywhere.Same(Numbers, q => q.Count(_ => Signals.GoesOn()));

        Signals.Stop.Cancel();
        everywhere.Refused(Numbers, q => q.Count(_ => Signals.GoesOn()), "Signals.Stop");
    }

    [Fact]
    public void Handle_ThatTheProgramSetsUp_IsRefused()
    {
        SetUp.Key.KeySize = 1024;
        SetUp.OnFirstUse.Timeout = TimeSpan.FromSeconds(3);
        SetUp.Replaced = new HttpClient(new SocketsHttpHandler { AllowAutoRedirect = false });

        everywhere.Refused(
            Numbers,
            q => q.Sum(_ => SetUp.Bits()),
            "SetUp.Key",
            nameof(Handle_ThatTheProgramSetsUp_IsRefused),
            "initializer"
        );
        everywhere.Refused(Numbers, q => q.Sum(_ => SetUp.Seconds()), "SetUp.s_client");
        everywhere.Refused(Numbers, q => q.Sum(_ => SetUp.OtherSeconds()), "SetUp.Replaced");
    }

    [Fact]
    public void RelativeFile_ThatTheCodeTestsFor_IsRefused_UnlessItIsSent()
    {
        File.WriteAllText("tested-3.txt", "");
        try
        {
            string here = Environment.CurrentDirectory;
            everywhere.Refused(Numbers, q => q.Count(x => File.Exists($"tested-{x}.txt")), "File.Exists", "tested-3.txt", "ExtraFiles");
            everywhere.Refused(Numbers, q => q.Count(x => HasPart(x)), "tested-3.txt");
            everywhere.Refused(["tested-3.txt"], q => q.Count(name => new FileInfo(name).Exists), "tested-3.txt");
            everywhere.Same(Numbers, q => q.Count(x => File.Exists(Path.Combine(here, $"tested-{x}.txt"))));
            everywhere.Same(Numbers, q => q.Count(x => File.Exists($"absent-{x}.txt")));
            everywhere.Same(Numbers, q => q.Count(_ => AtStart.Found()));

            using DryadContext sending = everywhere.Cluster.Connect(new() { ExtraFiles = ["tested-3.txt"] });
            Assert.Equal(1, sending.From(Numbers).Count(x => HasPart(x)));
        }
        finally
        {
            File.Delete("tested-3.txt");
        }
    }

    [Fact]
    public void CommandLineAndCurrentDirectory_AreRefusedInRows()
    {
        everywhere.Refused(Numbers, q => q.Sum(_ => Environment.GetCommandLineArgs().Length), "GetCommandLineArgs", "variable");
        everywhere.Refused(Numbers, q => q.Select(x => Path.GetFullPath($"{x}")), "GetFullPath", "second argument");
        everywhere.Same(Numbers, q => q.Count(x => File.Exists(Path.GetFullPath($"absent-{x}"))));
    }

    [Fact]
    public void Registry_ThatTheProgramFills_IsRefused()
    {
        Registries.Cache.Set(3, 100);
        Registries.Services.GetRequiredService<Tally>().Count = 3;
        TypeDescriptor.AddAttributes(typeof(Tally), new TypeConverterAttribute(typeof(StringConverter)));

        everywhere.Refused(Numbers, q => q.Sum(x => Registries.Cached(x)), "Registries.Cache");
        everywhere.Refused(Numbers, q => q.Sum(_ => Registries.Served()), "Registries.Services");
        everywhere.Refused(Numbers, q => q.Select(_ => TypeDescriptor.GetConverter(typeof(Tally)).ToString()), "TypeDescriptor");
        everywhere.Refused(Numbers, q => q.Select(_ => Activity.Current.GetBaggageItem("tenant")), "GetBaggageItem");
    }

    [Fact]
    public void Output_ThatWouldStayOnTheWorker_IsRefused()
    {
        var tally = new Tally();
        everywhere.Refused(Numbers, q => q.Sum(x => Outputs.Report(x, tally)), "Count");
        everywhere.Refused(Numbers, q => q.Count(x => Outputs.Post(x)), "Outputs.Queue");
        everywhere.Refused(Numbers, q => q.Sum(x => Outputs.Write(x)), "Outputs.Text");
        everywhere.Refused<int[]>(
            [
                [2, 1],
            ],
            q => q.Sum(row => Outputs.Least(row)),
            "the items",
            "From"
        );
    }

    [Fact]
    public void EntryAssembly_IsTheClients() => everywhere.Same(Numbers, q => q.Select(_ => Assembly.GetEntryAssembly().GetName().Name));

    [Fact]
    public void Static_ThatIsReadByReflection_HasTheClientsValue()
    {
        Flags.Factor = 4;
        everywhere.Same(Numbers, q => q.Sum(x => x * (int)typeof(Flags).GetProperty(nameof(Flags.Factor)).GetValue(null)));
    }

    [Fact]
    public void EnumerationClass_IsAKey()
    {
        everywhere.Same(Numbers, q => q.GroupBy(x => Size.Of(x)).Select(group => $"{group.Key == Size.Big} {group.Sum()}"));
        everywhere.Same(Numbers, q => q.Select(x => new { Size = Size.Of(x), Odd = x % 2 }).Distinct().Count());
    }

    private static bool HasPart(int number) => File.Exists($"tested-{number}.txt");

    private static class AtStart
    {
        private static readonly bool WasThere = HasPart(3);

        public static bool Found() => WasThere;
    }

    private static class Flags
    {
        public static int Factor { get; set; }
    }

    private static class Signals
    {
        public static readonly ManualResetEventSlim Ready = new();
        public static readonly CancellationTokenSource Stop = new();

        public static bool GoesOn() => Ready.IsSet && !Stop.IsCancellationRequested;
    }

    private sealed class Tally : IProgress<int>
    {
        public int Count { get; set; }

        public void Report(int value) => Count++;
    }

    private static class Registries
    {
        public static readonly MemoryCache Cache = new(new MemoryCacheOptions());
        public static readonly ServiceProvider Services = new ServiceCollection().AddSingleton(new Tally()).BuildServiceProvider();

        public static int Cached(int number) => Cache.GetOrCreate(number, _ => number);

        public static int Served() => Services.GetRequiredService<Tally>().Count;
    }

    private static class Outputs
    {
        public static readonly Channel<int> Queue = Channel.CreateUnbounded<int>();
        public static readonly StringWriter Text = new();

        public static bool Post(int number) => Queue.Writer.TryWrite(number);

        public static int Report(int number, IProgress<int> progress)
        {
            progress.Report(number);
            return number;
        }

        public static int Write(int number)
        {
            Text.Write(number);
            return number;
        }

        public static int Least(int[] row)
        {
            Array.Sort(row);
            return row[0];
        }
    }

    private static class Web
    {
        public static readonly HttpClient Client = new();
        public static readonly Lazy<HttpClient> Deferred = new(() => new());

        public static string Describe() =>
            $"{Client.BaseAddress} {Client.DefaultRequestHeaders.Authorization} {Deferred.Value.BaseAddress}";
    }

    private static class Secrets
    {
        public static readonly HMACSHA256 Signer = new();
        private static readonly Aes Cipher = Aes.Create();

        public static string Seal(int number)
        {
            lock (Signer)
            {
                return Convert.ToHexString(Signer.ComputeHash(Cipher.EncryptCbc(BitConverter.GetBytes(number), Cipher.IV)));
            }
        }
    }

    private static class SetUp
    {
        public static readonly RSA Key = RSA.Create();
        private static HttpClient s_client;

        public static HttpClient OnFirstUse => s_client ??= new();

        public static HttpClient Replaced { get; set; } = new();

        public static int Bits() => Key.KeySize;

        public static int Seconds() => OnFirstUse.Timeout.Seconds;

        public static int OtherSeconds() => Replaced.Timeout.Seconds;
    }

    private sealed class Size
    {
        public static readonly Size Small = new();
        public static readonly Size Big = new();

        private Size() { }

        public static Size Of(int number) =>
            number > 15 ? null
            : number > 5 ? Big
            : Small;
    }
}
