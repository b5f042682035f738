using System.Runtime.InteropServices;

namespace DryadNet.Deploy.Tests;

internal sealed record Mount(string Source, string Target, bool IsReadOnly = false);

/// <summary>
/// Stands in for a container engine. Each process has a network host of its own, a user that is not root, and a read-only root
/// folder in which the built tool and samples lie where the Dockerfile puts them.
/// </summary>
internal sealed class Containers : IDisposable
{
    /// <summary>The image's user and group.</summary>
    public const int User = 10001;

    private readonly Dictionary<string, string> _addresses = [];
    private readonly List<ChildProcess> _processes = [];

    public Containers()
    {
        Repository.RequireProgram("bwrap");
        Network = new TestNetwork();
        Folder = new TempFolder();
        Folder.Write("hosts", "127.0.0.1 localhost\n");
        AddHost("prober");
    }

    public TestNetwork Network { get; }

    public TempFolder Folder { get; }

    /// <summary>Sends SIGTERM to the container's first process alone.</summary>
    public static void Terminate(ChildProcess container) =>
        ChildProcess.Succeed(["sh", "-c", $"kill -s TERM {ChildProcess.ChildrenOf(container.Id).Single()}"]);

    /// <summary>Returns the new host's address.</summary>
    public string AddHost(string host)
    {
        _addresses.Add(host, $"10.77.0.{_addresses.Count + 1}");
        Network.AddHost(host);
        Network.Plug(host, $"{_addresses[host]}/24");
        return _addresses[host];
    }

    public string AddressOf(string host) => _addresses[host];

    /// <summary>From now on the name resolves to the host, in running containers too.</summary>
    public void Register(string name, string host) => File.AppendAllText(Folder["hosts"], $"{_addresses[host]} {name}\n");

    /// <summary>The folder of a volume, which is made at first use.</summary>
    public string Volume(string name, string owner, string mode)
    {
        string path = Folder[$"volumes/{name}"];
        if (!Directory.Exists(path))
        {
            Directory.CreateDirectory(path);
            Own(path, owner, mode);
        }

        return path;
    }

    public static void Own(string path, string owner, string mode) =>
        ChildProcess.Succeed(["sh", "-c", "chown \"$1\" \"$0\" && chmod \"$2\" \"$0\"", path, owner, mode]);

    /// <summary>The HTTP status that another host gets, or 0 if there is no answer.</summary>
    public int Probe(string host, int port, string path, string from = "prober") =>
        int.Parse(
            ChildProcess
                .Run(
                    Network.On(
                        from,
                        "curl",
                        "-s",
                        "--noproxy",
                        "*",
                        "-o",
                        "/dev/null",
                        "-w",
                        "%{http_code}",
                        $"http://{(from == host ? "127.0.0.1" : _addresses[host])}:{port}{path}"
                    )
                )
                .Output
        );

    public ChildProcess Start(string host, string[] command, IReadOnlyDictionary<string, string> variables, IEnumerable<Mount> mounts)
    {
        string[] sandbox =
        [
            .. "bwrap --unshare-pid --as-pid-1 --proc /proc --dev /dev --chdir / --clearenv".Split(' '),
            .. Image(command)
                .Concat(mounts)
                .SelectMany(m =>
                    (string[])["--dir", Path.GetDirectoryName(m.Target), m.IsReadOnly ? "--ro-bind" : "--bind", m.Source, m.Target]
                ),
            .. "--tmpfs /usr/local/bin --symlink /opt/dryadnet/cli/DryadNet.Cli /usr/local/bin/dryad".Split(' '),
            .. "--symlink /opt/dotnet/dotnet /usr/local/bin/dotnet --remount-ro /".Split(' '),
            .. "--setenv PATH /usr/local/bin:/usr/bin --setenv DOTNET_ROOT /opt/dotnet --setenv HOME /tmp".Split(' '),
            .. "--setenv DOTNET_TC_CallCountingDelayMs FFFFF".Split(' '),
            .. variables.SelectMany(pair => (string[])["--setenv", pair.Key, pair.Value]),
            .. $"setpriv --reuid={User} --regid={User} --clear-groups --no-new-privs".Split(' '),
            .. command,
        ];
        _processes.Add(new ChildProcess(Network.On(host, sandbox)));
        return _processes[^1];
    }

    public void Dispose()
    {
        foreach (ChildProcess process in _processes)
        {
            TestContext.Current.TestOutputHelper?.WriteLine($"Process {process.Id}:\n{process.Output}{process.Errors}");
            process.Dispose();
        }

        Network.Dispose();
        Folder.Dispose();
    }

    private IEnumerable<Mount> Image(string[] command)
    {
        string[] system = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/sys", "/etc/ssl", "/etc/nsswitch.conf", "/etc/ld.so.cache"];
        (string Source, string Target)[] files =
        [
            .. system.Where(Path.Exists).Select(path => (path, path)),
            (Folder["hosts"], "/etc/hosts"),
            (Path.GetFullPath("../../..", RuntimeEnvironment.GetRuntimeDirectory()), "/opt/dotnet"),
            (Path.GetDirectoryName(Repository.Tool), "/opt/dryadnet/cli"),
            (Path.GetDirectoryName(ChildProcess.Client()[1]), "/opt/client"),
            (Repository.File("docs"), "/opt/dryadnet/docs"),
            .. command
                .Where(word => word.StartsWith("/opt/dryadnet/samples/"))
                .Select(word =>
                    (Path.GetDirectoryName(Repository.Sample(Path.GetFileNameWithoutExtension(word))), "/opt/dryadnet/samples")
                ),
        ];
        return files.Select(file => new Mount(file.Source, file.Target, IsReadOnly: true));
    }
}
