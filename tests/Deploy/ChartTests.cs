using System.Text.Json.Nodes;

namespace DryadNet.Deploy.Tests;

/// <summary>The Helm chart against an API server and its controllers.</summary>
public sealed class ChartTests : IDisposable
{
    private const string Kinds = "deployments,statefulsets,pods,jobs,services,secrets,serviceaccounts,networkpolicies,hpa,pdb,pvc";

    private readonly Release _release = new();

    [Fact]
    public void Release_IsInstalledUpgradedScaledAndRemoved_WithRestrictedPods()
    {
        _release.Helm("lint", "--strict", Release.Chart);
        _release.Apply("example: { enabled: true }");
        JsonNode head = _release.WaitForPods("head", 1)[0];
        JsonNode example = _release.WaitForPods("example", 1)[0];
        string[] workers = [.. _release.WaitForPods("worker", 3).Select(pod => pod.Name())];
        string[] Secrets() => [.. _release.List("secrets", "app.kubernetes.io/name").Select(secret => secret["data"].ToJsonString())];
        string[] secrets = Secrets();
        Assert.Equal(2, secrets.Length);
        string version = System.Diagnostics.FileVersionInfo.GetVersionInfo(typeof(DryadContext).Assembly.Location).ProductVersion;
        Assert.Equal($"dryadnet:{version}", (string)head.Container()["image"]);
        Assert.Equal(workers.Append(head.Name()).Order(), Admitted("dryadnet-worker"));
        Assert.Equal(workers.Append(head.Name()).Append(example.Name()).Order(), Admitted("dryadnet-head"));
        Assert.Equal("Never", (string)example["spec"]["restartPolicy"]);
        Assert.Equal(0, (int)_release.List("jobs")[0]["spec"]["backoffLimit"]);
        Assert.Equal("StatefulSet", (string)head["metadata"]["ownerReferences"][0]["kind"]);
        Assert.Contains("claimName\":\"dryadnet-head\"", head.ToJsonString());

        Upgrade("--reuse-values", "workers.replicas=5");
        Assert.Subset(_release.WaitForPods("worker", 5).Select(pod => pod.Name()).ToHashSet(), workers.ToHashSet());
        Upgrade("--reuse-values", "workers.replicas=2");
        _release.WaitForPods("worker", 2);

        Upgrade("--reset-then-reuse-values", "image.tag=next");
        Eventually.Holds(() => (string)_release.WaitForPods("head", 1)[0].Container()["image"] == "dryadnet:next", "the new head");
        Assert.Equal(
            [(string)head.Container()["image"], (string)head.Container()["image"], "dryadnet:next"],
            _release.WaitForPods("worker", 3).Select(pod => (string)pod.Container()["image"]).Order()
        );
        Assert.Equal(secrets, Secrets());

        _release.Helm("uninstall", Release.Name);
        Eventually.Holds(() => _release.List(Kinds, "app.kubernetes.io/name") is [], "everything to go");
    }

    [Fact]
    public void ZonesAutoscalingAndOwnSecrets_AreAdmitted()
    {
        _release.Apply(
            """
            token: { existingSecret: my-token }
            tls: { existingSecret: my-tls, trustedKey: ca.crt }
            head: { service: { type: NodePort }, state: { existingClaim: my-state } }
            workers:
              zones: [east-a, 2]
              nodeSelector: { disk: fast }
              autoscaling: { enabled: true }
              scratch: { storageClass: local }
              env: [{ name: TZ, value: UTC }]
            networkPolicy:
              clients: [{ ipBlock: { cidr: 192.0.2.0/24 } }]
              monitoring: [{ namespaceSelector: { matchLabels: { team: metrics } } }]
            """
        );

        JsonNode[] workers = _release.WaitForPods("worker", 2);
        Assert.Equal(["2", "east-a"], workers.Select(pod => (string)pod["spec"]["nodeSelector"]["topology.kubernetes.io/zone"]));
        Assert.Equal(
            ["2", "east-a"],
            workers.Select(pod => (string)pod.Container()["env"].Items().Single(e => (string)e["name"] == "ZONE")["value"])
        );
        Assert.All(workers, pod => Assert.Equal("fast", (string)pod["spec"]["nodeSelector"]["disk"]));
        Assert.All(workers, pod => Assert.Equal(Containers.User, (int)pod["spec"]["securityContext"]["fsGroup"]));
        Assert.All(workers, pod => Assert.DoesNotContain("tls.key", pod.ToJsonString()));
        Assert.Equal("Local", (string)_release.Get("service", "dryadnet-head")["spec"]["externalTrafficPolicy"]);
        Assert.Contains("my-tls", _release.WaitForPods("head", 1)[0].ToJsonString());
        Assert.Equal(
            ["dryadnet-worker-2", "dryadnet-worker-east-a"],
            _release.List("hpa").Select(hpa => (string)hpa["spec"]["scaleTargetRef"]["name"])
        );
        Assert.Empty(_release.List("secrets", "app.kubernetes.io/name"));
        Eventually.Holds(
            () => _release.List("pvc").Select(claim => claim.Name()).SequenceEqual(workers.Select(pod => $"{pod.Name()}-scratch")),
            "scratch"
        );
    }

    [Fact]
    public void PodsThatMayGainPrivileges_AreRefusedByTheNamespace()
    {
        _release.Apply("securityContext: { allowPrivilegeEscalation: true }");

        Eventually.Holds(
            () => _release.Get("deployment", "dryadnet-worker").ToJsonString().Contains("violates PodSecurity"),
            "the refusal"
        );
        Eventually.Holds(
            () =>
                _release
                    .List("events")
                    .Any(e => (string)e["involvedObject"]["name"] == "dryadnet-head" && e.ToJsonString().Contains("violates PodSecurity")),
            "the head's refusal"
        );
        Assert.Empty(_release.List("pods"));
    }

    [Theory]
    [InlineData("workers.resources.limits.memory=null", "come from its limits")]
    [InlineData("workers.scratch.storageClass=local,shared.existingClaim=data", "Set podSecurityContext.fsGroup")]
    [InlineData("tls.trustedKey=ca.crt", "tls.existingSecret")]
    public void ValuesThatCannotWork_AreRefused(string value, string advice)
    {
        (int code, _, string errors) = _release.TryHelm("install", Release.Name, Release.Chart, "--set", value);

        Assert.Equal(1, code);
        Assert.Contains(advice, errors);
    }

    public void Dispose() => _release.Dispose();

    private void Upgrade(string reuse, string value) =>
        _release.Helm("upgrade", Release.Name, Release.Chart, reuse, "--set", value, "--set", "example.enabled=false");

    /// <summary>The Pods that a NetworkPolicy lets in, as the API server reads its selectors.</summary>
    private IEnumerable<string> Admitted(string policy) =>
        _release
            .Get("networkpolicy", policy)["spec"]["ingress"]
            .Items()
            .SelectMany(rule => rule["from"].Items())
            .Select(peer => peer["podSelector"])
            .Select(selector =>
                selector["matchLabels"]
                    .AsObject()
                    .Select(label => $"{label.Key}={label.Value}")
                    .Concat(selector["matchExpressions"].Items().Select(e => $"{e["key"]} in ({string.Join(',', e["values"].Words())})"))
            )
            .SelectMany(terms => _release.List("pods", string.Join(',', terms)))
            .Select(pod => pod.Name())
            .Order();
}
