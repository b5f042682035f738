using System.Text.Json.Nodes;
using System.Text.RegularExpressions;

namespace DryadNet.Deploy.Tests;

/// <summary>The chart's Pods, run as processes.</summary>
public sealed class PodTests
{
    [Fact]
    public void Pods_RunTheExample_AndInMidJob_RestartTheHead_TakeANewWorker_AndDrainAnother()
    {
        using var release = new Release();
        using var containers = new Containers();
        var kubelet = new Kubelet(release, containers);
        release.AddNode(zone: "east-a");
        release.Apply(
            """
            example: { enabled: true }
            shared: { existingClaim: data }
            head: { extraArgs: [--lease=3m] }
            workers: { replicas: 2, resources: { limits: { cpu: 1500m, memory: 1Gi } } }
            """
        );
        JsonNode head = release.WaitForPods("head", 1)[0];
        JsonNode[] workers = release.WaitForPods("worker", 2);
        workers[0] = release.Schedule(workers[0]);
        Assert.Equal("east-a", (string)workers[0]["metadata"]["labels"]["topology.kubernetes.io/zone"]);

        string data = containers.Volume("data", "4242:4242", "755");
        File.WriteAllText(Path.Combine(data, "theirs"), "");
        Containers.Own(Path.Combine(data, "theirs"), "4242:4242", "644");

        // The example and the workers come first, while the head has not even a name.
        ChildProcess example = kubelet.Start(release.WaitForPods("example", 1)[0]);
        ChildProcess[] workerProcesses = [.. workers.Select(kubelet.Start)];
        Eventually.Holds(() => kubelet.Probe(workers[0], "startup") == 200, "the worker to start");
        Assert.Equal(503, kubelet.Probe(workers[0], "readiness"));
        ChildProcess headProcess = kubelet.Start(head);
        kubelet.Serve("dryadnet-head");
        Array.ForEach([head, .. workers], kubelet.WaitUntilReady);
        Assert.All([head, .. workers], pod => Assert.Equal(200, kubelet.Probe(pod, "liveness")));

        Assert.Equal(0, example.WaitForExit());
        Assert.StartsWith(CountWords(Directory.GetFiles(Repository.File("docs"), "*.md")), example.Output);
        Assert.Contains("Submitted program", example.Errors);
        Assert.Equal("4242 755\n4242 644\n", ChildProcess.Succeed(["stat", "-c", "%g %a", data, Path.Combine(data, "theirs")]));

        string token = System.Text.Encoding.UTF8.GetString(release.Secret("dryadnet-token", "token"));
        ChildProcess page = kubelet.Run(
            workers[1],
            "curl",
            "-fsS",
            "--cacert",
            "/etc/dryadnet/certificate.pem",
            "--oauth2-bearer",
            token,
            $"https://dryadnet-head.{release.Namespace}.svc:7443/"
        );
        Assert.Equal(0, page.WaitForExit());
        Assert.Contains("WordCount", page.Output);

        Func<string[], ChildProcess> outside = OutsideClient(release, containers, kubelet, head);
        ChildProcess listing = outside(["dryad", "workers"]);
        Assert.Equal(0, listing.WaitForExit());
        Assert.Matches($@"{workers[0].Name()} +ready +2 +\d+ +\d+ +384 MB +east-a .* https://10\.77\.0\.\d+:7441", listing.Output);
        Assert.Matches($@"{workers[1].Name()} +ready .* default ", listing.Output);

        var gate = new Gate(containers.Volume("data/gate", $"{Containers.User}", "700"));
        ChildProcess client = outside(["dotnet", "/opt/client/DryadNet.ClusterClient.dll", "shuffle", "/shared/gate"]);
        gate.WaitForHeld(4);
        Containers.Terminate(headProcess);
        Assert.Equal(0, headProcess.WaitForExit());
        headProcess = kubelet.Start(head);
        Eventually.Holds(() => headProcess.Errors.Split("Worker dryadnet-worker").Length > 2, "the workers to return");
        release.Kubectl("scale", "deployment/dryadnet-worker", "--replicas=3");
        JsonNode added = release.WaitForPods("worker", 3).ExceptBy(workers.Select(pod => pod.Name()), pod => pod.Name()).Single();
        kubelet.Start(added);
        Assert.Contains(added.Name(), gate.WaitForHeld(6));

        Containers.Terminate(workerProcesses[0]);
        Eventually.Holds(() => kubelet.Probe(workers[0], "readiness") == 503, "the drain");
        Assert.Equal(200, kubelet.Probe(workers[0], "liveness"));
        gate.Open();

        Assert.Equal((0, "exact\n"), (client.WaitForExit(), client.Output));
        Assert.Equal(0, workerProcesses[0].WaitForExit());
        Assert.Empty(Directory.GetFileSystemEntries(kubelet.Claim($"{workers[0].Name()}-scratch")));
        Containers.Terminate(headProcess);
        Assert.Equal(0, headProcess.WaitForExit());
        Assert.Contains($"Worker {workers[0].Name()} handed over", headProcess.Errors);
        Assert.DoesNotContain("is lost", headProcess.Errors);
    }

    [Fact]
    public void Worker_ReadsS3_WithTheChartsSettings()
    {
        const string Endpoint = "http://127.0.0.1:21807";
        using var release = new Release();
        using var containers = new Containers();
        var kubelet = new Kubelet(release, containers);
        release.Kubectl(
            "create",
            "secret",
            "generic",
            "keys",
            "--from-literal=AWS_ACCESS_KEY_ID=dryadnet",
            "--from-literal=AWS_SECRET_ACCESS_KEY=dryadnet-test-secret"
        );
        release.Apply(
            $$"""
            s3: { endpoint: "{{Endpoint}}", region: us-east-1, existingSecret: keys }
            head: { extraArgs: [--lease=3m] }
            workers: { replicas: 1 }
            example: { enabled: true, command: [dryad, submit, --wait, /opt/dryadnet/samples/WordCount.dll, "s3://books/license"] }
            """
        );
        JsonNode worker = release.WaitForPods("worker", 1)[0];
        kubelet.Start(release.WaitForPods("head", 1)[0]);
        kubelet.Serve("dryadnet-head");
        kubelet.Start(worker);

        // The server listens on loopback, so it runs on the worker's host.
        string OnWorker(params string[] command) => ChildProcess.Succeed(containers.Network.On(kubelet.HostOf(worker), command));
        string[] services =
        [
            "env",
            $"DRYADNET_TOOLS={Environment.GetEnvironmentVariable("DRYADNET_TOOLS")}",
            "bash",
            Repository.File("tests/services"),
        ];
        OnWorker([.. services, "start", "s3", containers.Folder.Path]);
        try
        {
            string[] curl =
            [
                "curl",
                "-fsS",
                "--noproxy",
                "*",
                "--aws-sigv4",
                "aws:amz:us-east-1:s3",
                "-u",
                "dryadnet:dryadnet-test-secret",
                "-H",
                "x-amz-content-sha256: UNSIGNED-PAYLOAD",
            ];
            OnWorker([.. curl, "-X", "PUT", $"{Endpoint}/books"]);
            OnWorker([.. curl, "-T", Repository.File("LICENSE"), $"{Endpoint}/books/license"]);
            kubelet.WaitUntilReady(worker);

            ChildProcess example = kubelet.Start(release.WaitForPods("example", 1)[0]);

            Assert.Equal(0, example.WaitForExit());
            Assert.StartsWith(CountWords(Repository.File("LICENSE")), example.Output);
        }
        finally
        {
            OnWorker([.. services, "stop", "s3", containers.Folder.Path]);
        }
    }

    private static string CountWords(params string[] files)
    {
        string[] words =
        [
            .. files.SelectMany(file => Regex.Matches(File.ReadAllText(file), "[A-Za-z]+")).Select(word => word.Value.ToLowerInvariant()),
        ];
        return FormattableString.Invariant($"{words.Length:N0} words, {words.Distinct().Count():N0} distinct\n");
    }

    /// <summary>Runs commands on a machine that has the release's Secrets, and a cable to the head alone.</summary>
    private static Func<string[], ChildProcess> OutsideClient(Release release, Containers containers, Kubelet kubelet, JsonNode head)
    {
        containers.Network.AddHost("laptop");
        containers.Network.Wire("laptop", "eth0", "10.78.0.2/24", kubelet.HostOf(head), "eth1");
        containers.Network.Ip(kubelet.HostOf(head), "address add 10.78.0.1/24 dev eth1");
        string home = containers.Volume("laptop", $"{Containers.User}", "700");
        File.WriteAllBytes(Path.Combine(home, "certificate.pem"), release.Secret("dryadnet-tls", "tls.crt"));
        Dictionary<string, string> variables = new()
        {
            ["DRYADNET_TARGET"] = "https://10.78.0.1:7440",
            ["DRYADNET_TOKEN"] = System.Text.Encoding.UTF8.GetString(release.Secret("dryadnet-token", "token")),
            ["DRYADNET_CERTIFICATE"] = "/tmp/certificate.pem",
        };
        return command => containers.Start("laptop", command, variables, [new Mount(home, "/tmp")]);
    }
}
