using System.IO.Compression;
using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Text;
using System.Text.RegularExpressions;
using System.Xml.Linq;

namespace DryadNet.Packaging.Tests;

/// <summary>What is in the packages, and in the clone that they were packed from.</summary>
[Collection<SharedFeed>]
public sealed class PackageContentTests(PackageFeed feed)
{
    private const long NuGetOrgLimitBytes = 250_000_000;
    private static readonly Guid EmbeddedSource = new("0E8A571B-6926-466E-B4AD-8AB04611F5FE");
    private static readonly string[] Ids = ["DryadNet", "DryadNet.Azure", "DryadNet.Hosting", "DryadNet.Numerics", "DryadNet.Cli"];

    private static readonly string VersionPrefix = XDocument
        .Load(Path.Combine(TestEnvironment.RepositoryRoot, "Directory.Build.props"))
        .Descendants("VersionPrefix")
        .Single()
        .Value;

    private readonly PackageFeed _feed = feed.Require();

    public static TheoryData<string> Packages => [.. Ids];

    [Fact]
    public void UntaggedClone_PacksEveryPackageAsAPrerelease()
    {
        Assert.Equal(Ids.Select(_feed.PathOf).Order(), Directory.GetFiles(_feed.Folder).Order());
        Assert.StartsWith($"{Version.Parse(VersionPrefix).ToString(2)}.0-", _feed.Version);
    }

    [Theory]
    [MemberData(nameof(Packages))]
    public void Package_HasWhatNuGetOrgShows(string id)
    {
        Dictionary<string, byte[]> files = _feed.FilesOf(id);
        XElement Field(string name) => Nuspec(id).Single(element => element.Name.LocalName == name);

        Assert.Equal("MIT", Field("license").Value);
        Assert.StartsWith("MIT License", Encoding.UTF8.GetString(files["LICENSE"]));
        Assert.Contains(Field("copyright").Value, Encoding.UTF8.GetString(files["LICENSE"]));
        Assert.NotEqual("Package Description", Field("description").Value);
        Assert.Equal((_feed.Commit, null), ((string)Field("repository").Attribute("commit"), (string)Field("repository").Attribute("url")));
        Assert.DoesNotMatch(@"\]\((?!https://)|<img", Encoding.UTF8.GetString(files[Field("readme").Value]));
        Assert.InRange(new FileInfo(_feed.PathOf(id)).Length, 1, NuGetOrgLimitBytes);
    }

    [Theory]
    [MemberData(nameof(Packages))]
    public void EveryAssembly_HoldsItsOwnSymbolsAndSources_AndTheVersion(string id)
    {
        KeyValuePair<string, byte[]>[] assemblies = [.. _feed.FilesOf(id).Where(file => Regex.IsMatch(file.Key, @"/DryadNet[^/]*\.dll$"))];
        Assert.NotEmpty(assemblies);
        Assert.All(
            assemblies,
            assembly =>
            {
                using var file = new PEReader([.. assembly.Value]);
                DebugDirectoryEntry Entry(DebugDirectoryEntryType type) => file.ReadDebugDirectory().Last(entry => entry.Type == type);
                using MetadataReaderProvider provider = file.ReadEmbeddedPortablePdbDebugDirectoryData(
                    Entry(DebugDirectoryEntryType.EmbeddedPortablePdb)
                );
                MetadataReader symbols = provider.GetMetadataReader();

                Assert.Equal(
                    file.ReadCodeViewDebugDirectoryData(file.ReadDebugDirectory().Single(entry => entry.IsPortableCodeView)).Guid,
                    new BlobContentId(symbols.DebugMetadataHeader.Id).Guid
                );
                Assert.All(symbols.Documents, source => Assert.StartsWith("/_/", symbols.GetString(symbols.GetDocument(source).Name)));
                Assert.Equal(
                    symbols.Documents.Count,
                    symbols.CustomDebugInformation.Count(one =>
                        symbols.GetGuid(symbols.GetCustomDebugInformation(one).Kind) == EmbeddedSource
                    )
                );
                Assert.True(assembly.Value.AsSpan().IndexOf(Encoding.UTF8.GetBytes($"{_feed.Version}+{_feed.Commit}")) >= 0);

                // The same as in a build that is not packed, so that a tool of either kind serves a program of the other.
                Assert.Equal(
                    new Version(Version.Parse(VersionPrefix).Major, 0, 0, 0),
                    file.GetMetadataReader().GetAssemblyDefinition().Version
                );
            }
        );
    }

    [Fact]
    public void Library_HoldsTheWholeEngine_AsPortableAndAsPrecompiledCode()
    {
        Dictionary<string, byte[]> files = _feed.FilesOf("DryadNet");
        foreach (
            string part in (string[])
                [
                    "",
                    ".Abstractions",
                    ".Vertex",
                    ".Storage",
                    ".Planner",
                    ".JobManager",
                    ".Coordination",
                    ".Execution",
                    ".Protocol",
                    ".VertexHost",
                ]
        )
        {
            Assert.True(IsPortable(files[$"lib/net10.0/DryadNet{part}.dll"]));
            Assert.False(IsPortable(files[$"runtimes/{RuntimeInformation.RuntimeIdentifier}/lib/net10.0/DryadNet{part}.dll"]));
            Assert.False(IsPortable(files[$"runtimes/{PackageFeed.OtherPlatform}/lib/net10.0/DryadNet{part}.dll"]));
            Assert.Contains("<summary>", Encoding.UTF8.GetString(files[$"lib/net10.0/DryadNet{part}.xml"]));
        }

        Assert.Empty(OwnDependencies("DryadNet"));
    }

    [Fact]
    public void Library_HoldsRoslynPrivately_PrecompiledForEachPlatform_WithItsLicence()
    {
        Dictionary<string, byte[]> files = _feed.FilesOf("DryadNet");
        Machine MachineOfRoslyn(string folder)
        {
            var context = new AssemblyLoadContext(folder, isCollectible: true);
            using var file = new PEReader(
                context
                    .LoadFromStream(new MemoryStream(files[$"{folder}/net10.0/DryadNet.Compiler.dll"]))
                    .GetManifestResourceStream("Microsoft.CodeAnalysis.CSharp")
            );
            return file.PEHeaders.CoffHeader.Machine;
        }

        string[] folders = ["lib", $"runtimes/{RuntimeInformation.RuntimeIdentifier}/lib", $"runtimes/{PackageFeed.OtherPlatform}/lib"];
        Assert.Distinct(folders.Select(MachineOfRoslyn));
        Assert.DoesNotContain("Microsoft.CodeAnalysis", Encoding.UTF8.GetString(files["DryadNet.nuspec"]));
        Assert.Contains("Roslyn", Encoding.UTF8.GetString(files["THIRD-PARTY-NOTICES.txt"]));
    }

    [Fact]
    public void Library_WithAllItsPlatforms_WouldStayUnder60MB()
    {
        string platforms = XDocument
            .Load(Path.Combine(TestEnvironment.RepositoryRoot, "packaging/DryadNet.Package.csproj"))
            .Descendants("OtherPlatforms")
            .Single()
            .Value;
        using ZipArchive package = ZipFile.OpenRead(_feed.PathOf("DryadNet"));
        long BytesIn(string folder) =>
            package.Entries.Where(entry => entry.FullName.StartsWith(folder)).Sum(entry => entry.CompressedLength);

        Assert.InRange(
            BytesIn("") - BytesIn("runtimes/") + (platforms.Split(',').Length * BytesIn("runtimes/") / 2),
            10_000_000,
            60_000_000
        );
    }

    [Fact]
    public void Numerics_HoldsOneAssembly_AndDependsOnTheLibrary()
    {
        Assert.Equal(
            ["lib/net10.0/DryadNet.Numerics.dll", "lib/net10.0/DryadNet.Numerics.xml"],
            _feed.FilesOf("DryadNet.Numerics").Keys.Where(path => path.StartsWith("lib/")).Order()
        );
        Assert.Equal([("DryadNet", _feed.Version)], OwnDependencies("DryadNet.Numerics"));
    }

    [Fact]
    public void Azure_HoldsOneAssembly_AndDependsOnJustThisVersionOfTheLibrary()
    {
        Assert.Equal(
            ["lib/net10.0/DryadNet.Azure.dll", "lib/net10.0/DryadNet.Azure.xml"],
            _feed.FilesOf("DryadNet.Azure").Keys.Where(path => path.StartsWith("lib/")).Order()
        );
        Assert.Equal([("DryadNet", $"[{_feed.Version}]")], OwnDependencies("DryadNet.Azure"));
    }

    [Fact]
    public void Tool_HoldsNothingOfOnePlatform() =>
        Assert.All(
            _feed.FilesOf("DryadNet.Cli").Where(file => file.Key.StartsWith("tools/")),
            file =>
            {
                Assert.Matches(@"^tools/net10\.0/any/[^/]+\.(dll|json|xml)$", file.Key);
                Assert.True(!file.Key.EndsWith(".dll") || IsPortable(file.Value));
            }
        );

    [Fact]
    public void Tool_HasANoticeForExactlyTheLibrariesThatItBundles_AndTheTextOfEachLicence()
    {
        Dictionary<string, byte[]> files = _feed.FilesOf("DryadNet.Cli");
        string text = Encoding.UTF8.GetString(files["THIRD-PARTY-NOTICES.txt"]).ReplaceLineEndings("\n");
        MatchCollection notices = Regex.Matches(text, @"(?m)^(?:  (?<file>\S+\.dll)\n)+  (?:Copyright|©) .+\n  Licence: (?<licence>.+)$");

        Assert.Equal(
            files.Keys.Select(Path.GetFileName).Where(name => name.EndsWith(".dll") && !name.StartsWith("DryadNet.")).Order(),
            notices.SelectMany(notice => notice.Groups["file"].Captures).Select(file => file.Value).Order()
        );
        Assert.All(notices, notice => Assert.Contains($"\n===== {notice.Groups["licence"].Value} =====\n", text));
    }

    [Fact]
    public void Clone_HasEveryFixture_ByteForByte()
    {
        string tests = Path.Combine(TestEnvironment.RepositoryRoot, "tests");
        string[] fixtures =
        [
            .. Directory
                .GetDirectories(tests, "Fixtures", SearchOption.AllDirectories)
                .Where(folder => !Path.GetRelativePath(tests, folder).Split(Path.DirectorySeparatorChar).Contains("bin"))
                .SelectMany(folder => Directory.GetFiles(folder, "*", SearchOption.AllDirectories)),
        ];
        Assert.NotEmpty(fixtures);
        Assert.All(
            fixtures,
            path =>
                Assert.Equal(
                    File.ReadAllBytes(path),
                    File.ReadAllBytes(_feed.Shell.Folder[$"clone/tests/{Path.GetRelativePath(tests, path)}"])
                )
        );
    }

    [Theory]
    [InlineData("deploy/helm/dryadnet/Chart.yaml", @"(?m)^(?:version|appVersion): (\S+)")]
    [InlineData("deploy/compose.yaml", @"dryadnet:(\d+\.\S+)")]
    [InlineData("deploy/Dockerfile", @"dryadnet:(\d+\.\S+)")]
    [InlineData("docs/deployment.md", @"dryadnet:(\d+\.\S+)")]
    public void Deployment_NamesTheVersionOfTheSource(string file, string pattern) =>
        Assert.Equal(
            [VersionPrefix],
            Regex
                .Matches(File.ReadAllText(Path.Combine(TestEnvironment.RepositoryRoot, file)), pattern)
                .Select(m => m.Groups[1].Value)
                .Distinct()
        );

    internal static bool IsPortable(byte[] assembly)
    {
        using var file = new PEReader([.. assembly]);
        return file.PEHeaders is { CoffHeader.Machine: Machine.I386, CorHeader: { ManagedNativeHeaderDirectory.Size: 0 } header }
            && (header.Flags & (CorFlags.ILOnly | CorFlags.Requires32Bit)) == CorFlags.ILOnly;
    }

    private IEnumerable<XElement> Nuspec(string id) => XDocument.Load(new MemoryStream(_feed.FilesOf(id)[$"{id}.nuspec"])).Descendants();

    private IEnumerable<(string Id, string Version)> OwnDependencies(string id) =>
        Nuspec(id)
            .Where(element => element.Name.LocalName == "dependency")
            .Select(element => (Id: (string)element.Attribute("id"), (string)element.Attribute("version")))
            .Where(dependency => dependency.Id.StartsWith("DryadNet"));
}
