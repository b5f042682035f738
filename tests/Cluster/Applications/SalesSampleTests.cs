using System.Text.Json.Nodes;
using static DryadNet.Cluster.Tests.SampleRunner;

namespace DryadNet.Cluster.Tests;

/// <summary>The same program in F#, in Visual Basic and as one file of C#.</summary>
[Collection(nameof(SharedCluster))]
public sealed class SalesSampleTests(SharedCluster shared) : IDisposable
{
    private readonly SampleRunner _runner = new(shared);

    public void Dispose() => _runner.Dispose();

    [Theory]
    [InlineData("FSharp")]
    [InlineData("VisualBasic")]
    public void Project_AddsUpSalesInEveryContext(string sample) => AssertAddsUpSales(Sample(sample));

    [Fact]
    public void OneFile_AddsUpSalesInEveryContext_AndWithoutDynamicCodeNamesTheRemedy()
    {
        // The library is built already, and other tests are using it. The SDK builds such a program under XDG_DATA_HOME.
        string configuration = new DirectoryInfo(AppContext.BaseDirectory).Parent.Name;
        string program = Path.Combine(TestEnvironment.RepositoryRoot, "samples", "OneFile", "app.cs");
        using var build = new ChildProcess(
            ["dotnet", "build", program, "-c", configuration, "--no-dependencies", "--disable-build-servers"],
            new Dictionary<string, string> { ["XDG_DATA_HOME"] = Directory.CreateDirectory(_runner.Folder["data"]).FullName }
        );
        Assert.True(build.WaitForExit(3 * Eventually.Patience) == 0, build.Output + build.Errors);
        string built = Directory.GetFiles(_runner.Folder["data"], "app.runtimeconfig.json", SearchOption.AllDirectories).Single();
        string[] command = ["dotnet", Path.Combine(Path.GetDirectoryName(built), "app.dll")];
        AssertAddsUpSales(command);

        // What the SDK writes for a program that leaves PublishAot on.
        JsonNode settings = JsonNode.Parse(File.ReadAllText(built));
        settings["runtimeOptions"]["configProperties"]["System.Runtime.CompilerServices.RuntimeFeature.IsDynamicCodeSupported"] = false;
        File.WriteAllText(built, settings.ToJsonString());
        Assert.Contains("#:property PublishAot=false", _runner.Fail("local", command));
    }

    private static string Squeezed(string output) => string.Join(' ', output.Split((char[])null, StringSplitOptions.RemoveEmptyEntries));

    private void AssertAddsUpSales(string[] command)
    {
        string[] cities = ["Lagos", "Lima", "Oslo", "Osaka"];
        IEnumerable<string> madeUp = Enumerable
            .Range(0, 100_000)
            .GroupBy(n => cities[n % 7 % 4], n => n % 1000 / 4m)
            .OrderByDescending(g => g.Sum())
            .Select(g => FormattableString.Invariant($"{g.Key} {g.Count():N0} {g.Sum():N2}"));
        Assert.StartsWith($"{string.Join(' ', madeUp)} Valid", Squeezed(_runner.Succeed("cluster", command)));

        _runner.Folder.Write("sales.csv", "Amount,Note,City\n1.25,,Oslo\n3,,Quito\n1.75,\"a, b\",Oslo\n1000,,Accra\n");
        foreach (string target in (string[])["debug", "local"])
        {
            Assert.StartsWith(
                "Accra 1 1,000.00 Oslo 2 3.00 Quito 1 3.00 Valid",
                Squeezed(_runner.Succeed(target, [.. command, "sales.csv"]))
            );
        }

        Assert.Contains("absent.csv", _runner.Fail("debug", [.. command, "absent.csv"]));
    }
}
