using System.Net;
using System.Net.Sockets;
using DryadNet.Protocol;

namespace DryadNet.Cluster.Tests;

/// <summary>Reaching a head, with TLS and without.</summary>
public sealed class ConnectingTests
{
    [Theory]
    [InlineData(false, "refused")]
    [InlineData(true, "did not answer in time")]
    public void UnreachableHead_IsNamed(bool listens, string reason)
    {
        using var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        socket.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        if (listens)
        {
            socket.Listen();
        }

        string url = $"http://{socket.LocalEndPoint}";
        string message = Assert.Throws<DryadException>(() => DryadContext.Create(url, new DryadOptions { Token = "any" })).Message;

        Assert.StartsWith($"Cannot reach the head at {url}", message);
        Assert.Contains(reason, message);
    }

    // Only the address is checked here; nothing is dialled or bound.
    [Fact]
    public void PlainTextBeyondLoopback_NeedsTheFlagThatSaysSo()
    {
        const string url = "http://192.0.2.1:7440";
        var token = ClusterToken.Generate();

        Assert.Contains("plain text", Assert.Throws<DryadException>(() => ServerAddress.OfHead(url, token)).Message);
        Assert.Contains("--insecure-no-tls", Assert.Throws<DryadException>(() => Cli.Addresses.ToListenOn(new Uri(url), false)).Message);
        Assert.False(ServerAddress.OfHead(url, token, allowPlainText: true).UsesTls);
        Assert.Equal(7440, Cli.Addresses.ToListenOn(new Uri(url), allowPlainText: true).Port);
        Assert.DoesNotContain(
            "secret",
            Assert.Throws<DryadException>(() => ServerAddress.ParseUrl("http://me:secret@127.0.0.1:1")).Message
        );
    }

    [Fact]
    public void PlainTextBeyondLoopback_Works_OnlyWhereEachProcessAllowsIt()
    {
        bool isAllowed = ChildProcess.Run(["sh", "-c", "command -v ip && unshare --net true"]).Code == 0;
        TestEnvironment.Require(isAllowed, "Network namespaces need root and iproute2.");

        // The address exists only in a namespace that leads nowhere.
        const string url = "http://10.79.0.1:7440";
        const string network = "ip link set lo up && ip address add 10.79.0.1/32 dev lo && exec \"$@\"";
        using var folder = new TempFolder();
        Dictionary<string, string> variables = new() { ["DRYADNET_TARGET"] = url, ["DRYADNET_TOKEN"] = "word" };
        string[] serve = ChildProcess.Dryad("head", "--listen", url, "--state", folder["head"], "--insecure-no-tls");
        using var head = new ChildProcess(["unshare", "--net", "sh", "-c", network, "sh", .. serve], variables);
        head.WaitForLine("Listening on ");
        string[] inside = ["nsenter", $"--net=/proc/{head.Id}/ns/net"];
        string[] work = [.. inside, .. ChildProcess.Dryad("worker", "--scratch", folder["worker"], "--join-time", "3m")];
        string[] sort = [.. inside, .. ChildProcess.Client("sort", "b", "a")];
        using var worker = new ChildProcess([.. work, "--insecure-no-tls"], variables);

        Assert.All([work, sort], command => Assert.Contains("plain text", ChildProcess.Run(command, variables).Errors));
        Assert.Equal("a b\n", ChildProcess.Succeed(sort, new Dictionary<string, string>(variables) { ["DRYADNET_INSECURE_NO_TLS"] = "1" }));
    }

    [Fact]
    public void HeadWithNoSecretsGiven_MakesPrivateOnes_AndOnlyItsCertificateIsTrusted()
    {
        using var state = new TempFolder();
        using var head = new ChildProcess(ChildProcess.Dryad("head", "--listen", "https://127.0.0.1:0", "--state", state.Path));
        string url = head.WaitForLine("Listening on ");
        var options = new DryadOptions { Token = File.ReadAllText(state["token"]) };

        DryadContext.Create(url, options with { Certificate = ServerTrust.ReadPem(state["certificate.pem"])[0] }).Dispose();
        Assert.Contains("No trusted TLS", Assert.Throws<DryadException>(() => DryadContext.Create(url, options)).Message);
        Assert.Throws<DryadException>(() => DryadContext.Create(url, options with { Certificate = ServerCertificate.Generate().Own }));
        Assert.Equal("600\n600\n", ChildProcess.Succeed(["stat", "-c", "%a", state["token"], state["key.pem"]]));
        ChildProcess.Succeed(["chmod", "644", state["token"]]);
        Assert.Contains("chmod 600", Assert.Throws<DryadException>(() => ClusterToken.Read(state["token"])).Message);
        head.Send(Signal.Terminate);
        Assert.Equal(0, head.WaitForExit());
    }
}
