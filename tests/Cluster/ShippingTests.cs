using System.Globalization;
using System.Reflection;
using System.Runtime.Loader;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class ShippingTests(SharedCluster shared)
{
    private readonly TestCluster _cluster = shared.Cluster;
    private readonly DryadContext _context = shared.Context;

    [Fact]
    public void ProgramsNativeLibrary_AndItsOwnVersionOfAToolsLibrary_AreUsedOnWorkers()
    {
        string[] lines = ChildProcess.Succeed(ChildProcess.Client("libraries"), _cluster.Variables).Split('\n');

        Assert.StartsWith("42 2.0.0", lines[0]);
        Assert.Equal(lines[0], lines[1]);
    }

    [Fact]
    public void LocalContext_LoadsNoGrpc()
    {
        string output = ChildProcess.Succeed(ChildProcess.Client("assemblies"));

        Assert.Contains("DryadNet.Execution", output);
        Assert.DoesNotMatch("Grpc|DryadNet.Protocol", output);
    }

    [Fact]
    public void Plugin_TravelsWithItsDependencies_ButOneWithoutAFileIsRefused()
    {
        using var folder = new TempFolder();
        string helper = Compile(folder, "Helper", "public static class Helper { public static long Triple(long n) => 3 * n; }");
        string plugin = Compile(
            folder,
            "Plugin",
            "public static class Plugin { public static long Run(long n) => Helper.Triple(n); }",
            helper
        );
        static Func<long, long> Entry(Assembly assembly) => assembly.GetType("Plugin").GetMethod("Run").CreateDelegate<Func<long, long>>();
        using DryadContext context = _cluster.Connect();
        Func<long, long> fromFile = Entry(Assembly.LoadFrom(plugin));
        Func<long, long> fromBytes = Entry(new AssemblyLoadContext("bytes").LoadFromStream(new MemoryStream(File.ReadAllBytes(plugin))));

        Assert.Equal(135, context.Range(0, 10, 1).Select(n => fromFile(n)).Sum());
        var error = Assert.Throws<DryadPlanException>(() => context.Range(0, 10, 1).Select(n => fromBytes(n)).Sum());
        Assert.Contains("PublishSingleFile", error.Message);
    }

    [Fact]
    public void ExtraFiles_AppearInTheWorkingDirectory_AndAreShippedOnlyOnce()
    {
        using var folder = new TempFolder();
        folder.Write("model/weights/a.txt", "deep");
        var log = new ListLogger();
        var options = new DryadOptions { ExtraFiles = [folder.Write("words.txt", "flat"), folder["model"]], LoggerFactory = log };
        string Read()
        {
            using DryadContext context = _cluster.Connect(options);
            return context.Range(0, 1).Select(_ => File.ReadAllText("words.txt") + File.ReadAllText("model/weights/a.txt")).Single();
        }

        Assert.Equal("flatdeep", Read());
        Assert.Equal("flatdeep", Read());

        Assert.Single(log.Lines, line => line.StartsWith("Information Shipped"));
        Assert.Contains("absent.txt", Assert.Throws<DryadException>(() => _cluster.Connect(new() { ExtraFiles = ["absent.txt"] })).Message);
    }

    [Fact]
    public void CapturedValue_Collection_AndResult_MayEachExceed4MiB()
    {
        long[] numbers = [.. Enumerable.Range(0, 3_000_000).Select(n => n * 0x61C88646_80B583EBL)];

        Assert.True(numbers.SequenceEqual(_context.Range(0, numbers.Length, 1).Select(n => numbers[n]).ToArray()));
        Assert.True(numbers.SequenceEqual(_context.From(numbers).ToArray()));
        _cluster.AssertNothingLeft();
    }

    [Theory]
    [InlineData(ChannelCompression.None, false)]
    [InlineData(ChannelCompression.Lz4, true)]
    [InlineData(ChannelCompression.Zstd, true)]
    public void Compression_IsTheOneThatTheUserChose(ChannelCompression compression, bool isSmaller)
    {
        using DryadContext context = _cluster.Connect(new DryadOptions { Compression = compression });
        using DryadTable<long> table = context.Range(0, 100_000, 1).Select(n => n % 10).Materialize();

        Assert.Equal(450_000, table.Sum());
        Assert.Equal(isSmaller, _cluster.Data().Max(held => held.Bytes) < 800_000);
    }

    [Fact]
    public void StringsSort_ByTheClientsCulture_AlsoWhenItHasNoCultureData()
    {
        string[] words = ["zebra", "ärm", "Apa", "bok", "Zoo"];
        Dictionary<string, string> invariant = new(_cluster.Variables) { ["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1" };

        Assert.Equal("Apa Zoo bok zebra ärm\n", ChildProcess.Succeed(ChildProcess.Client(["sort", .. words]), invariant));
        Assert.Equal(
            ["Apa", "bok", "zebra", "Zoo", "ärm"],
            Eventually
                .Start(() =>
                {
                    CultureInfo.CurrentCulture = new CultureInfo("sv-SE");
                    return _context.From(words).OrderBy(word => word).ToArray();
                })
                .Outcome()
        );
    }

    [Fact]
    public void CultureThatTheProgramChanged_FormatsOnWorkersAsOnTheClient_ForThatJobOnly()
    {
        var changed = new CultureInfo("th-TH");
        changed.DateTimeFormat.Calendar = new GregorianCalendar();
        changed.DateTimeFormat.ShortDatePattern = "yyyy'~'MM";
        (changed.NumberFormat.NumberDecimalSeparator, changed.NumberFormat.NumberGroupSizes) = ("'", [2]);
        string Format(CultureInfo culture) =>
            Eventually
                .Start(() =>
                {
                    CultureInfo.CurrentCulture = culture;
                    return _context.Range(12345, 1).Select(n => $"{n:N1} {DateTime.UnixEpoch:d}").Single();
                })
                .Outcome();

        Assert.Equal("1,23,45'0 1970~01", Format(changed));
        Assert.Equal("12,345.0 1/1/2513", Format(new CultureInfo("th-TH")));
    }

    private static string Compile(TempFolder folder, string name, string source, params string[] references)
    {
        string path = folder[name + ".dll"];
        Assert.True(
            CSharpCompilation
                .Create(
                    name,
                    [CSharpSyntaxTree.ParseText(source)],
                    references.Append(typeof(object).Assembly.Location).Select(file => MetadataReference.CreateFromFile(file)),
                    new CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary)
                )
                .Emit(path)
                .Success
        );
        return path;
    }
}
