using System.Runtime.InteropServices;
using System.Text;

namespace DryadNet.Packaging.Tests;

/// <summary>Installs the packages outside the checkout, and runs programs on them.</summary>
[Collection<SharedFeed>]
public sealed class PackageTests(PackageFeed feed)
{
    private readonly PackageFeed _feed = feed.Require();

    private string PackageReference => $"""<PackageReference Include="DryadNet" Version="{_feed.Version}" />""";

    [Fact]
    public void Program_CompilesOnce_AndKeepsItsCodeWhenAMethodIsRebuilt()
    {
        Build("app", factor: 2);
        Assert.Equal("0:90 1:110 Roslyn:True", _feed.Shell.Dotnet("app/out/app.dll"));
        Assert.Equal("0:90 1:110 Roslyn:False", _feed.Shell.Dotnet("app/out/app.dll"));
        string[] before = CachedImages();
        Build("app", factor: 3);
        Assert.StartsWith("0:135 1:165", _feed.Shell.Dotnet("app/out/app.dll"));
        Assert.Equal(before, CachedImages());

        // An entry starts with 16 bytes that depend on its key.
        string[] CachedImages() =>
            [
                .. Directory
                    .GetFiles(_feed.Shell.Folder["cache/code-v1"], "*.bin")
                    .Select(path => Convert.ToBase64String(File.ReadAllBytes(path)[16..]))
                    .Distinct()
                    .Order(),
            ];
    }

    [Theory]
    [InlineData("Microsoft.CodeAnalysis.CSharp", "4.8.0", "4.8", false)]
    [InlineData("Microsoft.CodeAnalysis.CSharp", "5.6.0", "5.6", false)]
    [InlineData("Microsoft.EntityFrameworkCore.Design", "9.0.19", "4.8", false)]
    [InlineData("Microsoft.EntityFrameworkCore.Design", "8.0.31", "4.5", true)]
    [InlineData("Microsoft.CodeAnalysis.CSharp", "5.6.0", "5.6", true)]
    public void Program_RunsBesideAnotherRoslyn(string package, string version, string roslyn, bool referencesTheClone)
    {
        // Its type is in the query, so that each program has code of its own to compile.
        string name = $"beside{version.Replace('.', '_')}{referencesTheClone}";
        WriteProject(
            name,
            """
            using DryadNet;
            using Microsoft.CodeAnalysis.CSharp;

            using var context = DryadContext.Local();
            int tokens = context.From(["1 + 2", "f(x)"]).Select(text => new Code(text)).Sum(code => code.Tokens());
            Console.Write($"{tokens} {typeof(CSharpSyntaxTree).Assembly.GetName().Version!.ToString(2)}");

            record Code(string Text)
            {
                public int Tokens() => SyntaxFactory.ParseExpression(Text).DescendantTokens().Count();
            }
            """,
            $"""<PackageReference Include="{package}" Version="{version}" />"""
                + (referencesTheClone ? """<ProjectReference Include="../clone/src/Client/DryadNet.csproj" />""" : PackageReference)
        );

        // Packing has built the clone's projects.
        Assert.DoesNotContain("NU1608", _feed.Shell.Dotnet("build", name, "-c", "Release", "-p:BuildProjectReferences=false"));
        Assert.Equal($"7 {roslyn}", _feed.Shell.Dotnet($"{name}/bin/Release/net10.0/{name}.dll"));
    }

    [Fact]
    public void ProgramForAnotherPlatform_GetsThePortableEngine()
    {
        WriteProject("foreign", Source(factor: 6));
        _feed.Shell.Dotnet("build", "foreign", "-o", "foreign/out", "-r", "linux-arm", "-p:UseAppHost=false", "-p:PlatformTarget=AnyCPU");
        Assert.All(
            Directory.GetFiles(_feed.Shell.Folder["foreign/out"], "DryadNet*.dll", SearchOption.AllDirectories),
            path => Assert.True(PackageContentTests.IsPortable(File.ReadAllBytes(path)))
        );
        Assert.StartsWith("0:270 1:330", _feed.Shell.Dotnet("foreign/out/foreign.dll"));
    }

    [Fact]
    public void SingleFileProgram_RunsQueries()
    {
        WriteProject("single", Source(factor: 4));
        _feed.Shell.Dotnet(
            "publish",
            "single",
            "-o",
            "single/out",
            "--use-current-runtime",
            "--self-contained",
            "false",
            "-p:PublishSingleFile=true"
        );
        Assert.Empty(Directory.GetFiles(_feed.Shell.Folder["single/out"], "DryadNet*.dll"));
        Assert.StartsWith("0:180 1:220", _feed.Shell.Succeed(_feed.Shell.Folder["single/out/single"]));
    }

    [Fact]
    public void FileBasedProgram_RunsTheReadme_WithDynamicCodeAndReflection()
    {
        string readme = Encoding.UTF8.GetString(_feed.FilesOf("DryadNet")["README.md"]);
        _feed.Shell.Folder.Write("books/one.txt", "to be\nto do to be\n");
        _feed.Shell.Folder.Write(
            "script/app.cs",
            $$"""
            #:package DryadNet@{{_feed.Version}}
            {{readme.Split("```csharp")[1].Split("```")[0]}}
            commonest.Take(1).WriteJsonLines("commonest.jsonl");
            commonest.ToDryadTable("commonest");
            Console.Write(System.Runtime.CompilerServices.RuntimeFeature.IsDynamicCodeSupported);
            """
        );

        Assert.Equal("3 to\n2 be\n1 do\nTrue", _feed.Shell.Dotnet("run", "script/app.cs"));
        Assert.Equal("{\"Word\":\"to\",\"Count\":3}\n", File.ReadAllText(_feed.Shell.Folder["commonest.jsonl"]));
        Assert.Contains("error DRYAD100", _feed.Shell.Run("dotnet", "build", "script/app.cs", "-p:PublishAot=true").Output);
        Assert.Contains("error DRYAD101", _feed.Shell.Run("dotnet", "build", "script/app.cs", "-p:PublishTrimmed=true").Output);
    }

    [Fact]
    public void AddedPackageAndInstalledTool_RunJobs_AndOnlyTheToolNeedsAspNet()
    {
        WriteProject(
            "added",
            """
            using DryadNet;
            using DryadNet.Numerics;

            using var context = DryadContext.Create();
            context.Range(1, 9).Select(n => new Point(n, 2 * n)).WriteParquet("points.parquet");
            using var points = DistributedMatrix.From(context.ReadParquet<Point>("points.parquet").Select(p => new[] { p.X, p.Y }));
            Console.Write($"{string.Join(' ', points.Mean())} on ");
            Console.Write(context.Range(0, 1).Select(_ => Environment.GetEnvironmentVariable("DRYADNET_WORKER")).Single() ?? "this process");

            // For the analyzer, which comes from a dependency here.
            _ = context.ReadLines("numbers.txt").Select(int.Parse);

            record Point(double X, double Y);
            """,
            reference: ""
        );

        // With no other source, the latest version is the one under test.
        _feed.Shell.Folder.Write(
            "added/nuget.config",
            $"""<configuration><packageSources><clear /><add key="feed" value="{_feed.Folder}" /></packageSources></configuration>"""
        );
        _feed.Shell.Dotnet("add", "added", "package", "DryadNet.Numerics", "--prerelease");
        _feed.Shell.Dotnet("tool", "install", "DryadNet.Cli", "--prerelease", "--tool-path", "tools", "--configfile", "added/nuget.config");
        Assert.Contains("warning DRYAD001", _feed.Shell.Dotnet("build", "added", "-o", "added/out", "--no-restore"));

        string bare = InstallRuntimeWithoutAspNet();
        string dryad = _feed.Shell.Folder["tools/dryad"];
        Assert.Equal("5 10 on this process", _feed.Shell.Succeed(bare, "added/out/added.dll"));
        Assert.Equal("5 10 on worker-1", _feed.Shell.Succeed(dryad, "up", "--workers", "1", "--", bare, "added/out/added.dll"));
        Assert.Equal($"{_feed.Version}+{_feed.Commit}", _feed.Shell.Succeed(dryad, "--version").Trim());
        string tool = Directory.GetFiles(_feed.Shell.Folder["tools/.store"], "DryadNet.Cli.dll", SearchOption.AllDirectories).Single();
        Assert.Contains("Framework: 'Microsoft.AspNetCore.App'", _feed.Shell.Run(bare, tool, "--version").Errors);
    }

    // The factor is in a method that the query only calls, so the generated source stays the same when it changes.
    private static string Source(int factor) =>
        $$"""
            using DryadNet;

            using var context = DryadContext.Local();
            var sums = context.Range(1, 10)
                .Select(n => new { Half = n % 2, Value = new Scaled(n) })
                .GroupBy(x => 1 - x.Half)
                .Select(g => new { g.Key, Sum = g.Sum(x => x.Value.Amount()) })
                .OrderBy(x => x.Key)
                .ToList();
            bool roslyn = AppDomain.CurrentDomain.GetAssemblies().Any(a => a.FullName!.StartsWith("Microsoft.CodeAnalysis"));
            Console.Write($"{string.Join(' ', sums.Select(x => $"{x.Key}:{x.Sum}"))} Roslyn:{roslyn}");

            record Scaled(long Number)
            {
                public long Amount() => (2 * Number - 1) * {{factor}};
            }
            """;

    private void WriteProject(string name, string source, string reference = null)
    {
        reference ??= PackageReference;
        _feed.Shell.Folder.Write($"{name}/Program.cs", source);
        _feed.Shell.Folder.Write(
            $"{name}/{name}.csproj",
            $"""
            <Project Sdk="Microsoft.NET.Sdk">
              <PropertyGroup>
                <OutputType>Exe</OutputType>
                <TargetFramework>net10.0</TargetFramework>
                <ImplicitUsings>enable</ImplicitUsings>
              </PropertyGroup>
              <ItemGroup>
                {reference}
              </ItemGroup>
            </Project>
            """
        );
    }

    private void Build(string name, int factor)
    {
        WriteProject(name, Source(factor));
        _feed.Shell.Dotnet("build", name, "-o", $"{name}/out");
    }

    /// <summary>A dotnet command that finds only Microsoft.NETCore.App, since it looks beside its own file.</summary>
    private string InstallRuntimeWithoutAspNet()
    {
        DirectoryInfo runtimes = new DirectoryInfo(RuntimeEnvironment.GetRuntimeDirectory()).Parent;
        string root = runtimes.Parent.Parent.FullName;
        Directory.CreateDirectory(_feed.Shell.Folder["bare/shared"]);
        Directory.CreateSymbolicLink(_feed.Shell.Folder[$"bare/shared/{runtimes.Name}"], runtimes.FullName);
        Directory.CreateSymbolicLink(_feed.Shell.Folder["bare/host"], Path.Combine(root, "host"));
        File.Copy(Path.Combine(root, "dotnet"), _feed.Shell.Folder["bare/dotnet"]);
        return _feed.Shell.Folder["bare/dotnet"];
    }
}
