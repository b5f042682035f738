using System.Xml.Linq;

namespace DryadNet.Packaging.Tests;

public class ProjectLayoutTests
{
    // What each project in src may reference, directly or through one of these.
    private static readonly Dictionary<string, string[]> Allowed = new()
    {
        ["Abstractions"] = [],
        ["Vertex"] = ["Abstractions"],
        ["Storage"] = ["Vertex"],
        ["Roslyn"] = [],
        ["Compiler"] = [],
        ["Planner"] = ["Storage", "Compiler"],
        ["Azure"] = ["Storage"],
        ["JobManager"] = ["Abstractions"],
        ["Coordination"] = ["JobManager"],
        ["Execution"] = ["Coordination", "Storage"],
        ["Protocol"] = ["Vertex"],
        ["VertexHost"] = ["Execution", "Protocol"],
        ["Client"] = ["Planner", "VertexHost"],
        ["Cluster"] = ["Coordination", "Protocol"],
        ["Monitoring"] = ["Cluster"],
        ["Simulator"] = ["JobManager"],
        ["Cli"] = ["Monitoring", "Simulator", "Storage"],
        ["Analyzers"] = [],
        ["Hosting"] = ["Client"],
        ["Numerics"] = ["Client"],
    };

    public static TheoryData<string> Projects =>
        [.. Directory.GetDirectories(Root("src")).Where(d => Directory.GetFiles(d, "*.csproj").Length > 0).Select(Path.GetFileName)];

    [Theory]
    [MemberData(nameof(Projects))]
    public void Project_ReferencesOnlyTheLayersBelowIt(string project)
    {
        Assert.Subset(Closure(project, p => Allowed[p]), Closure(project, References));
        Assert.DoesNotContain(Items("src/" + project, "PackageReference"), package => package.StartsWith("Microsoft.CodeAnalysis.C"));
    }

    // Numerics shows what the public API is enough for.
    [Theory]
    [MemberData(nameof(Projects))]
    public void Project_ShowsItsInternalsOnlyToThoseThatReferenceIt(string project) =>
        Assert.Equal(
            Allowed.Keys.Where(user => user != "Numerics" && References(user).Contains(project)).Select(AssemblyOf).Order(),
            Items("src/" + project, "InternalsVisibleTo").SelectMany(names => names.Split(';')).Order()
        );

    [Fact]
    public void SharedSettings_ShowInternalsToNoProject() =>
        Assert.Empty(
            XDocument
                .Load(Root("src/Directory.Build.props"))
                .Descendants("InternalsVisibleTo")
                .SelectMany(item => ((string)item.Attribute("Include")).Split(';'))
                .Intersect(Allowed.Keys.Select(AssemblyOf))
        );

    // Daemons check the blocks that they copy, so they reach Vertex through Protocol. They may not use it themselves.
    [Fact]
    public void Daemons_ReferenceNoStorage()
    {
        HashSet<string> projects = Closure("Cluster", References);
        Assert.Empty(projects.Intersect(["Storage", "Execution", "Monitoring"]));
        Assert.DoesNotContain("Vertex", References("Cluster"));
        Assert.All(
            projects.SelectMany(p => Items("src/" + p, "PackageReference")),
            package => Assert.DoesNotMatch("AWS|Azure|Parquet", package)
        );
    }

    [Fact]
    public void Library_NeedsNoAspNet() =>
        Assert.Empty(Closure("Client", References).SelectMany(p => Items("src/" + p, "FrameworkReference")));

    [Fact]
    public void Package_DependsOnWhatItsAssembliesDo() =>
        Assert.Equal(
            Closure("Client", References).SelectMany(p => Items("src/" + p, "PackageReference")).Distinct().Order(),
            Items("packaging", "PackageReference").Order()
        );

    [Fact]
    public void NumericsPackage_DependsOnWhatItsAssemblyDoes() =>
        Assert.Equal(Items("src/Numerics", "PackageReference").Order(), Items("packaging/Numerics", "PackageReference").Order());

    [Fact]
    public void HostingPackage_DependsOnWhatItsAssemblyDoes() =>
        Assert.Equal(Items("src/Hosting", "PackageReference").Order(), Items("packaging/Hosting", "PackageReference").Order());

    [Fact]
    public void AzurePackage_DependsOnWhatItsAssemblyDoes() =>
        Assert.Equal(Items("src/Azure", "PackageReference").Order(), Items("packaging/Azure", "PackageReference").Order());

    [Fact]
    public void Solution_ListsEveryProject()
    {
        string solution = File.ReadAllText(Root("DryadNet.sln"));
        Assert.All(
            ((string[])["src", "tests", "samples", "bench", "packaging"]).SelectMany(folder =>
                Directory.GetFiles(Root(folder), "*.??proj", SearchOption.AllDirectories)
            ),
            project => Assert.Contains("\\" + Path.GetFileName(project), solution)
        );
    }

    private static string AssemblyOf(string project) =>
        Path.GetFileNameWithoutExtension(Directory.GetFiles(Root("src/" + project), "*.csproj").Single());

    private static string Root(string path) => Path.Combine(TestEnvironment.RepositoryRoot, path);

    private static IEnumerable<string> Items(string folder, string kind) =>
        XDocument
            .Load(Directory.GetFiles(Root(folder), "*.csproj").Single())
            .Descendants(kind)
            .Where(item => (string)item.Attribute("ReferenceOutputAssembly") != "false" && (string)item.Attribute("PrivateAssets") != "all")
            .Select(item => (string)item.Attribute("Include"));

    private static IEnumerable<string> References(string project) =>
        Items("src/" + project, "ProjectReference").Select(path => path.Split('/', '\\')[^2]);

    private static HashSet<string> Closure(string project, Func<string, IEnumerable<string>> next) =>
        [project, .. next(project).SelectMany(p => Closure(p, next))];
}
