using System.Reflection;
using System.Runtime.InteropServices;
using DryadNet.Planner.Translation;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

namespace DryadNet.Cluster.Tests;

/// <summary>A real program for .NET 11, with a tool that runs on .NET 10.</summary>
public sealed class Net11Tests(Net11Tests.Installation installation) : IClassFixture<Net11Tests.Installation>
{
    [Theory]
    [InlineData("debug", "small", "")]
    [InlineData("local", "small", "")]
    [InlineData("local", "spill", "Jobs spilled.\n")]
    public void NewOverloads_GiveTheAnswersOfLinq(string target, string size, string spills)
    {
        string output = ChildProcess.Succeed(installation.Program(size), new Dictionary<string, string> { ["DRYADNET_TARGET"] = target });

        Assert.Equal($"Vertices ran on 11.\n{spills}", output);
    }

    [Fact]
    public void Worker_PicksTheProgramsRuntime_OrSaysThatItLacksIt()
    {
        string[] program = installation.Program("fail");
        using var cluster = new TestCluster(workers: 0);
        cluster.StartWorker("old", under: installation.Path(with11: false));
        cluster.WaitForWorkers(1);

        string refusal = ChildProcess.Run(program, cluster.Variables).Errors;
        Assert.Contains("The program runs on .NET 11, and this machine has only .NET 10", refusal);
        Assert.Contains("1 attempt, the last on old", refusal);

        cluster.StartWorker("both", under: installation.Path(with11: true));
        cluster.WaitForWorkers(2);
        using DryadContext onTen = cluster.Connect();
        Assert.Equal([10], onTen.Range(0, 2, 2).Select(_ => Environment.Version.Major).Distinct());
        string[] lines = ChildProcess.Succeed(program, cluster.Variables).Split('\n');
        Assert.Equal("Vertices ran on 11.", lines[0]);
        Assert.Contains("divide by zero", lines[1]);

        string[] replay = lines[2][lines[2].IndexOf("replay")..].Split(' ');
        (int code, string output, string errors) = ChildProcess.Run(
            [.. installation.Path(with11: true), .. ChildProcess.Dryad(replay)],
            cluster.Variables
        );
        Assert.Equal(1, code);
        Assert.Contains("DivideByZeroException", output + errors);
    }

    [Fact]
    public void OverloadOfALaterVersion_IsRefusedByName()
    {
        Assert.All(typeof(Queryable).GetMethods(BindingFlags.Public | BindingFlags.Static), method => OperatorTable.Of(method));

        var error = Assert.Throws<DryadPlanException>(() => OperatorTable.Of(((Delegate)Take<int>).Method));

        Assert.Contains("does not know Take(source, count)", error.Message);
    }

    private static IQueryable<T> Take<T>(IQueryable<T> source, long count) => source.Where((_, index) => index < count);

    /// <summary>Two folders like /usr/share/dotnet, one with .NET 11 from its runtime pack, and the program compiled against its reference pack.</summary>
    public sealed class Installation : IDisposable
    {
        private const string Core = "shared/Microsoft.NETCore.App";
        private static readonly string Packages = typeof(Installation)
            .Assembly.GetCustomAttributes<AssemblyMetadataAttribute>()
            .Single(attribute => attribute.Key == "Packages")
            .Value;
        private static readonly string RuntimePack = $"{Packages}/microsoft.netcore.app.runtime.linux-x64/11.0.0/runtimes/linux-x64";
        private static readonly string ReferencePack = $"{Packages}/microsoft.netcore.app.ref/11.0.0/ref/net11.0";
        private static readonly bool IsSupported = OperatingSystem.IsLinux() && RuntimeInformation.ProcessArchitecture == Architecture.X64;
        private static readonly bool HasPacks = Directory.Exists(RuntimePack) && Directory.Exists(ReferencePack);

        private readonly TempFolder _folder = new();

        public Installation()
        {
            if (IsSupported && HasPacks)
            {
                Install(RuntimePack);
                Compile(ReferencePack);
            }
        }

        public string[] Program(params string[] arguments)
        {
            Assert.SkipUnless(IsSupported, "The runtime pack is that of Linux on x64.");
            TestEnvironment.Require(HasPacks, "The packs of .NET 11 are missing. Run: dotnet restore tests/Cluster -p:CI=true");
            return [_folder["both/dotnet"], _folder["program/Net11.dll"], .. arguments];
        }

        /// <summary>What makes <c>dotnet</c> in a command mean one of the installations.</summary>
        public string[] Path(bool with11) =>
            ["env", $"PATH={_folder[with11 ? "both" : "ten"]}:{Environment.GetEnvironmentVariable("PATH")}"];

        public void Dispose() => _folder.Dispose();

        private void Copy(string from, string to, string pattern = "*")
        {
            Directory.CreateDirectory(_folder[to]);
            Array.ForEach(new DirectoryInfo(from).GetFiles(pattern), file => file.CopyTo(_folder[$"{to}/{file.Name}"]));
        }

        private void Install(string pack)
        {
            var core = new DirectoryInfo(RuntimeEnvironment.GetRuntimeDirectory());
            DirectoryInfo web = new FileInfo(typeof(Microsoft.AspNetCore.Http.HttpContext).Assembly.Location).Directory;
            foreach (string root in (string[])["ten", "both"])
            {
                Copy(core.Parent.Parent.Parent.FullName, root, "dotnet");
                Copy($"{pack}/native", $"{root}/host/fxr/11.0.0", "libhostfxr.so");
                Copy(core.FullName, $"{root}/{Core}/{core.Name}");
                Copy(web.FullName, $"{root}/shared/Microsoft.AspNetCore.App/{web.Name}");
            }

            Copy($"{pack}/native", $"both/{Core}/11.0.0");
            Copy($"{pack}/lib/net11.0", $"both/{Core}/11.0.0");
        }

        private void Compile(string references)
        {
            Copy(System.IO.Path.GetDirectoryName(ChildProcess.Client()[1]), "program", "*.dll");
            string source = File.ReadAllText($"{TestEnvironment.RepositoryRoot}/tests/Cluster/Neighbours/Net11/Program.cs");
            string[] files =
            [
                .. Directory.GetFiles(references, "*.dll"),
                _folder["program/DryadNet.dll"],
                _folder["program/DryadNet.Abstractions.dll"],
            ];
            Microsoft.CodeAnalysis.Emit.EmitResult result = CSharpCompilation
                .Create("Net11", [CSharpSyntaxTree.ParseText(source)], files.Select(file => MetadataReference.CreateFromFile(file)))
                .Emit(_folder["program/Net11.dll"]);
            Assert.True(result.Success, string.Join('\n', result.Diagnostics));
            _folder.Write(
                "program/Net11.runtimeconfig.json",
                """{ "runtimeOptions": { "tfm": "net11.0", "framework": { "name": "Microsoft.NETCore.App", "version": "11.0.0" } } }"""
            );
        }
    }
}
