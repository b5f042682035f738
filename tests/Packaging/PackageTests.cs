using System.Runtime.InteropServices;
using System.Text;

namespace DryadNet.Packaging.Tests;

/// <summary>Installs the packages outside the checkout, and runs programs on them.</summary>
[Collection<SharedFeed>]
public sealed class PackageTests(PackageFeed feed)
{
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
    public void ProgramForAnotherPlatform_GetsThePortableEngine()
    {
        WriteProject("foreign", Source(factor: 6));
        string other = OperatingSystem.IsMacOS() ? "linux-arm64" : "osx-arm64";
        feed.Shell.Dotnet("build", "foreign", "-o", "foreign/out", "-r", other, "-p:UseAppHost=false", "-p:PlatformTarget=AnyCPU");
        Assert.All(
            Directory.GetFiles(feed.Shell.Folder["foreign/out"], "DryadNet*.dll", SearchOption.AllDirectories),
            path => Assert.True(PackageContentTests.IsPortable(File.ReadAllBytes(path)))
        );
        Assert.StartsWith("0:270 1:330", feed.Shell.Dotnet("foreign/out/foreign.dll"));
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
    public void FileBasedProgram_RunsTheReadme_WithDynamicCodeAndReflection()
    {
        string readme = Encoding.UTF8.GetString(feed.FilesOf("DryadNet")["README.md"]);
        feed.Shell.Folder.Write("books/one.txt", "to be\nto do to be\n");
        feed.Shell.Folder.Write(
            "script/app.cs",
            $$"""
            #:package DryadNet@{{feed.Version}}
            {{readme.Split("```csharp")[1].Split("```")[0]}}
            commonest.Take(1).WriteJsonLines("commonest.jsonl");
            commonest.ToDryadTable("commonest");
            Console.Write(System.Runtime.CompilerServices.RuntimeFeature.IsDynamicCodeSupported);
            """
        );

        Assert.Equal("3 to\n2 be\n1 do\nTrue", feed.Shell.Dotnet("run", "script/app.cs"));
        Assert.Equal("{\"Word\":\"to\",\"Count\":3}\n", File.ReadAllText(feed.Shell.Folder["commonest.jsonl"]));
        Assert.Contains("error DRYAD100", feed.Shell.Run("dotnet", "build", "script/app.cs", "-p:PublishAot=true").Output);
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
        feed.Shell.Folder.Write(
            "added/nuget.config",
            $"""<configuration><packageSources><clear /><add key="feed" value="{feed.Folder}" /></packageSources></configuration>"""
        );
        feed.Shell.Dotnet("add", "added", "package", "DryadNet.Numerics", "--prerelease");
        feed.Shell.Dotnet("tool", "install", "DryadNet.Cli", "--prerelease", "--tool-path", "tools", "--configfile", "added/nuget.config");
        Assert.Contains("warning DRYAD001", feed.Shell.Dotnet("build", "added", "-o", "added/out", "--no-restore"));

        string bare = InstallRuntimeWithoutAspNet();
        string dryad = feed.Shell.Folder["tools/dryad"];
        Assert.Equal("5 10 on this process", feed.Shell.Succeed(bare, "added/out/added.dll"));
        Assert.Equal("5 10 on worker-1", feed.Shell.Succeed(dryad, "up", "--workers", "1", "--", bare, "added/out/added.dll"));
        Assert.Equal($"{feed.Version}+{feed.Commit}", feed.Shell.Succeed(dryad, "--version").Trim());
        string tool = Directory.GetFiles(feed.Shell.Folder["tools/.store"], "DryadNet.Cli.dll", SearchOption.AllDirectories).Single();
        Assert.Contains("Framework: 'Microsoft.AspNetCore.App'", feed.Shell.Run(bare, tool, "--version").Errors);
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
        reference ??= $"""<PackageReference Include="DryadNet" Version="{feed.Version}" />""";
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
                {reference}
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

    /// <summary>A dotnet command that finds only Microsoft.NETCore.App, since it looks beside its own file.</summary>
    private string InstallRuntimeWithoutAspNet()
    {
        DirectoryInfo runtimes = new DirectoryInfo(RuntimeEnvironment.GetRuntimeDirectory()).Parent;
        string root = runtimes.Parent.Parent.FullName;
        Directory.CreateDirectory(feed.Shell.Folder["bare/shared"]);
        Directory.CreateSymbolicLink(feed.Shell.Folder[$"bare/shared/{runtimes.Name}"], runtimes.FullName);
        Directory.CreateSymbolicLink(feed.Shell.Folder["bare/host"], Path.Combine(root, "host"));
        File.Copy(Path.Combine(root, "dotnet"), feed.Shell.Folder["bare/dotnet"]);
        return feed.Shell.Folder["bare/dotnet"];
    }
}
