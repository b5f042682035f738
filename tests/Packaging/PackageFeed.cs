using System.IO.Compression;

namespace DryadNet.Packaging.Tests;

/// <summary>The packages, packed once from a clone by git URL of the working tree, which need not be a repository itself.</summary>
public sealed class PackageFeed : IDisposable
{
    private readonly bool _hasGit = Environment
        .GetEnvironmentVariable("PATH")
        .Split(Path.PathSeparator)
        .Any(folder => File.Exists(Path.Combine(folder, "git")));

    public PackageFeed()
    {
        if (!_hasGit)
        {
            return;
        }

        Clone();

        // No package that the user has installed can then pass for one of these.
        Shell.Variables["MinVerDefaultPreReleaseIdentifiers"] = $"test{Guid.NewGuid():N}";
        Shell.Dotnet("pack", "clone", "-o", "feed", $"-p:OtherPlatforms={OtherPlatform}");
        Version = Path.GetFileNameWithoutExtension(Directory.GetFiles(Folder, "DryadNet.Cli.*").Single())["DryadNet.Cli.".Length..];

        // What the tests install goes into their own folder. The user's is only read, for the dependencies.
        string packages = NuGetFolder("global-packages");
        Shell.Variables["NUGET_HTTP_CACHE_PATH"] = NuGetFolder("http-cache");
        Shell.Variables["NUGET_FALLBACK_PACKAGES"] = packages;
        Shell.Variables["NUGET_PACKAGES"] = Shell.Folder["packages"];
        Shell.Variables["XDG_DATA_HOME"] = Directory.CreateDirectory(Shell.Folder["data"]).FullName;
        Shell.Folder.Write("nuget.config", "<configuration />");
        Shell.Dotnet("nuget", "add", "source", Folder, "--name", "dryadnet-test", "--configfile", "nuget.config");
        Shell.Folder.Write("Directory.Build.props", "<Project><PropertyGroup><NuGetAudit>false</NuGetAudit></PropertyGroup></Project>");
    }

    /// <summary>The one platform besides this that gets ReadyToRun code, since each takes half a minute.</summary>
    public static string OtherPlatform => OperatingSystem.IsWindows() ? "linux-x64" : "win-x64";

    public string Version { get; }

    public string Commit { get; private set; }

    public string Folder => Shell.Folder["feed"];

    internal Shell Shell { get; } = new();

    /// <summary>For a test class's constructor. A skip in a fixture's own would fail the tests.</summary>
    public PackageFeed Require()
    {
        TestEnvironment.Require(_hasGit, "git is not on the PATH.");
        return this;
    }

    public string PathOf(string id) => Path.Combine(Folder, $"{id}.{Version}.nupkg");

    /// <summary>The files of a package, by their paths in it.</summary>
    public Dictionary<string, byte[]> FilesOf(string id)
    {
        using ZipArchive package = ZipFile.OpenRead(PathOf(id));
        return package.Entries.ToDictionary(
            entry => entry.FullName,
            entry =>
            {
                using var content = new BinaryReader(entry.Open());
                return content.ReadBytes((int)entry.Length);
            }
        );
    }

    public void Dispose() => Shell.Dispose();

    private void Clone()
    {
        Shell.Variables["GIT_CONFIG_NOSYSTEM"] = "1";
        Shell.Variables["GIT_CONFIG_GLOBAL"] = Shell.Folder.Write("gitconfig", "[user]\nname = test\nemail = test@localhost\n");
        string[] origin = ["--git-dir", Shell.Folder["origin.git"], "--work-tree", TestEnvironment.RepositoryRoot];
        Shell.Succeed("git", "init", "--bare", "origin.git");
        Shell.Succeed("git", [.. origin, "add", "--all"]);
        Shell.Succeed("git", [.. origin, "commit", "--message", "The working tree"]);

        // As git for Windows does by default.
        Shell.Succeed("git", "clone", "--config", "core.autocrlf=true", new Uri(Shell.Folder["origin.git"]).AbsoluteUri, "clone");
        Commit = Shell.Succeed("git", "-C", "clone", "rev-parse", "HEAD").Trim();
    }

    private string NuGetFolder(string name) => Shell.Dotnet("nuget", "locals", name, "--list").Split(": ", 2)[1].Trim();
}

[CollectionDefinition]
public sealed class SharedFeed : ICollectionFixture<PackageFeed>;
