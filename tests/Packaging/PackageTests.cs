using System.IO.Compression;
using System.Reflection.PortableExecutable;
using System.Runtime.InteropServices;

namespace DryadNet.Packaging.Tests;

/// <summary>Packs the solution once, and uses the package from projects outside the checkout.</summary>
public sealed class PackageTests(PackageTests.Feed feed) : IClassFixture<PackageTests.Feed>
{
    [Fact]
    public void Package_HoldsTheWholeEngine_AsPortableAndAsPrecompiledCode()
    {
        using ZipArchive package = ZipFile.OpenRead(feed.Shell.Folder[$"feed/DryadNet.{feed.Version}.nupkg"]);
        bool IsPrecompiled(string path)
        {
            var image = new MemoryStream();
            package.GetEntry(path).Open().CopyTo(image);
            using var file = new PEReader([.. image.ToArray()]);
            return file.PEHeaders.CorHeader.ManagedNativeHeaderDirectory.Size > 0;
        }

        foreach (
            string part in (string[])["", ".Abstractions", ".Vertex", ".Storage", ".Planner", ".JobManager", ".Execution", ".Protocol"]
        )
        {
            Assert.False(IsPrecompiled($"lib/net10.0/DryadNet{part}.dll"));
            Assert.True(IsPrecompiled($"runtimes/{RuntimeInformation.RuntimeIdentifier}/lib/net10.0/DryadNet{part}.dll"));
        }

        Assert.NotNull(package.GetEntry("lib/net10.0/DryadNet.xml"));
        Assert.DoesNotContain("id=\"DryadNet", new StreamReader(package.GetEntry("DryadNet.nuspec").Open()).ReadToEnd());
    }

    [Fact]
    public void Program_CompilesOnce_AndAgainWhenItIsRebuilt()
    {
        Build("app", factor: 2);
        Assert.Equal("0:90 1:110 Roslyn:True", feed.Shell.Dotnet("app/out/app.dll"));
        Assert.Equal("0:90 1:110 Roslyn:False", feed.Shell.Dotnet("app/out/app.dll"));
        Build("app", factor: 3);
        Assert.Equal("0:135 1:165 Roslyn:True", feed.Shell.Dotnet("app/out/app.dll"));
    }

    [Fact]
    public void Analyzer_ComesWithThePackage()
    {
        WriteProject(
            "warned",
            """
            using var context = DryadNet.DryadContext.Local();
            Console.Write(context.ReadLines("numbers.txt").Select(int.Parse).Sum());
            """
        );
        Assert.Contains("warning DRYAD001", feed.Shell.Dotnet("build", "warned"));
    }

    [Fact]
    public void SingleFileProgram_RunsQueries()
    {
        WriteProject("single", Source(factor: 4));
        feed.Shell.Dotnet(
            "publish",
            "single",
            "-o",
            "single/out",
            "--use-current-runtime",
            "--self-contained",
            "false",
            "-p:PublishSingleFile=true"
        );
        Assert.Empty(Directory.GetFiles(feed.Shell.Folder["single/out"], "DryadNet*.dll"));
        Assert.StartsWith("0:180 1:220", feed.Shell.Succeed(feed.Shell.Folder["single/out/single"]));
    }

    [Fact]
    public void FileBasedProgram_RunsQueries()
    {
        feed.Shell.Folder.Write("script/app.cs", $"#:package DryadNet@{feed.Version}\n{Source(factor: 5)}");
        Assert.Contains("0:225 1:275", feed.Shell.Dotnet("run", "script/app.cs"));
    }

    [Fact]
    public void Tool_RunsAProgramOnItsWorkers()
    {
        WriteProject(
            "remote",
            """
            using var context = DryadNet.DryadContext.Create();
            Console.Write(context.Range(0, 1).Select(_ => Environment.GetEnvironmentVariable("DRYADNET_WORKER")).Single());
            """
        );
        feed.Shell.Dotnet("tool", "install", "DryadNet.Cli", "--version", feed.Version, "--tool-path", "tools");
        string[] run = ["up", "--workers", "1", "--", "dotnet", "run", "--project", "remote"];
        Assert.EndsWith("worker-1", feed.Shell.Succeed(feed.Shell.Folder["tools/dryad"], run));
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

    private void WriteProject(string name, string source)
    {
        feed.Shell.Folder.Write($"{name}/Program.cs", source);
        feed.Shell.Folder.Write(
            $"{name}/{name}.csproj",
            $"""
            <Project Sdk="Microsoft.NET.Sdk">
              <PropertyGroup>
                <OutputType>Exe</OutputType>
                <TargetFramework>net10.0</TargetFramework>
                <ImplicitUsings>enable</ImplicitUsings>
              </PropertyGroup>
              <ItemGroup>
                <PackageReference Include="DryadNet" Version="{feed.Version}" />
              </ItemGroup>
            </Project>
            """
        );
    }

    private void Build(string name, int factor)
    {
        WriteProject(name, Source(factor));
        feed.Shell.Dotnet("build", name, "-o", $"{name}/out");
    }

    public sealed class Feed : IDisposable
    {
        public Feed()
        {
            Shell.Dotnet(
                "pack",
                Path.Combine(TestEnvironment.RepositoryRoot, "DryadNet.sln"),
                "-o",
                "feed",
                "--artifacts-path",
                "artifacts"
            );
            Version = Shell.Dotnet("msbuild", Path.Combine(TestEnvironment.RepositoryRoot, "packaging"), "-getProperty:Version").Trim();

            // An empty package folder keeps an earlier build of the same version out; the usual one serves the rest.
            string packages = Shell.Dotnet("nuget", "locals", "global-packages", "--list").Split(": ", 2)[1].Trim();
            Shell.Variables["NUGET_PACKAGES"] = Shell.Folder["packages"];
            Shell.Folder.Write(
                "nuget.config",
                $"""
                <configuration>
                  <packageSources>
                    <add key="feed" value="feed" />
                    <add key="downloaded" value="{packages}" />
                  </packageSources>
                </configuration>
                """
            );
            Shell.Folder.Write("Directory.Build.props", "<Project><PropertyGroup><NuGetAudit>false</NuGetAudit></PropertyGroup></Project>");
        }

        public string Version { get; }

        internal Shell Shell { get; } = new();

        public void Dispose() => Shell.Dispose();
    }
}
