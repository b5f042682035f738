namespace DryadNet.Cluster.Tests;

/// <summary>Hosts as network namespaces, and among them the host "switch", which leads nowhere else.</summary>
internal sealed class TestNetwork : IDisposable
{
    private readonly string _prefix = $"dryadnet-{Guid.NewGuid():N}"[..17];
    private readonly List<string> _namespaces = [];

    public TestNetwork()
    {
        bool isAllowed = ChildProcess.Run(["sh", "-c", "command -v ip && unshare --net true"]).Code == 0;
        TestEnvironment.Require(isAllowed, "Network namespaces need root and iproute2.");
        AddHost("switch");
        Ip("switch", "link add lan type bridge");
        Ip("switch", "link set lan up");
    }

    public void AddHost(string host)
    {
        ChildProcess.Succeed(["ip", "netns", "add", $"{_prefix}-{host}"]);
        _namespaces.Add($"{_prefix}-{host}");
        Ip(host, "link set lo up");
    }

    /// <summary>Joins the host's eth0 to the switch, at a port that has the host's name.</summary>
    public void Plug(string host, string address)
    {
        Wire(host, "eth0", address, "switch", host);
        Ip("switch", $"link set dev {host} master lan");
    }

    public void Wire(string host, string device, string address, string other, string port)
    {
        Ip(host, $"link add {device} type veth peer name {port} netns {_prefix}-{other}");
        Ip(host, $"address add {address} dev {device}");
        Ip(host, $"link set {device} up");
        Ip(other, $"link set dev {port} up");
    }

    public void Ip(string host, string command) => ChildProcess.Succeed(["ip", "-netns", $"{_prefix}-{host}", .. command.Split(' ')]);

    /// <summary>The command line that runs a command on the host.</summary>
    public string[] On(string host, params string[] command) => ["ip", "netns", "exec", $"{_prefix}-{host}", .. command];

    public void Dispose() => _namespaces.ForEach(name => ChildProcess.Succeed(["ip", "netns", "delete", name]));
}
