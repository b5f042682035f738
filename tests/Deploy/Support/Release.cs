using System.Text.Json.Nodes;

namespace DryadNet.Deploy.Tests;

/// <summary>A release of the chart on the test API server, in a namespace of its own that admits only restricted Pods.</summary>
internal sealed class Release : IDisposable
{
    public const string Name = "dryadnet";

    private readonly string _kubeconfig = Environment.GetEnvironmentVariable("KUBECONFIG");
    private readonly TempFolder _home;

    public Release()
    {
        // Any other configuration could be that of somebody's real cluster.
        TestEnvironment.Require(
            File.Exists(_kubeconfig)
                && File.ReadAllText(_kubeconfig).Contains("clusters: [{name: test, cluster: {server: \"https://127.0.0.1:"),
            "There is no Kubernetes test server. Run: eval \"$(tests/services start kubernetes DIR)\""
        );
        _home = new TempFolder();
        Create(
            $$"""
            apiVersion: v1
            kind: Namespace
            metadata: { name: {{Namespace}}, labels: { pod-security.kubernetes.io/enforce: restricted } }
            """
        );
    }

    public static string Chart => Repository.File("deploy/helm/dryadnet");

    public string Namespace { get; } = $"test-{Guid.NewGuid():N}";

    private Dictionary<string, string> Variables =>
        new()
        {
            ["HOME"] = _home.Path,
            ["XDG_CACHE_HOME"] = _home.Path,
            ["XDG_CONFIG_HOME"] = _home.Path,
            ["XDG_DATA_HOME"] = _home.Path,
        };

    public (int Code, string Output, string Errors) TryHelm(params string[] arguments) =>
        ChildProcess.Run(Line("helm", arguments), Variables);

    public string Helm(params string[] arguments) => ChildProcess.Succeed(Line("helm", arguments), Variables);

    public string Kubectl(params string[] arguments) => ChildProcess.Succeed(Line("kubectl", arguments), Variables);

    /// <summary>Installs or upgrades, with the values in YAML.</summary>
    public void Apply(string values) => Helm("upgrade", "--install", Name, Chart, "--values", _home.Write("values.yaml", values));

    public void Create(string yaml) => Kubectl("create", "--validate=false", "--filename", _home.Write("object.yaml", yaml));

    public JsonNode Get(string kind, string name) => JsonNode.Parse(Kubectl("get", kind, name, "--output=json"));

    public JsonNode[] List(string kinds, string selector = "") =>
        [.. JsonNode.Parse(Kubectl("get", kinds, $"--selector={selector}", "--output=json"))["items"].AsArray()];

    public byte[] Secret(string name, string key) => Convert.FromBase64String((string)Get("secret", name)["data"][key]);

    /// <summary>Waits until the controllers have had so many Pods of the component admitted.</summary>
    public JsonNode[] WaitForPods(string component, int count)
    {
        JsonNode[] pods = [];
        Eventually.Holds(
            () => (pods = List("pods", $"app.kubernetes.io/component={component}")).Length == count,
            $"{count} {component} Pods"
        );
        return pods;
    }

    /// <summary>Adds the release's one node, which has the name of its namespace.</summary>
    public void AddNode(string zone) =>
        Create($"apiVersion: v1\nkind: Node\nmetadata: {{ name: {Namespace}, labels: {{ topology.kubernetes.io/zone: {zone} }} }}");

    /// <summary>Does the scheduler's part: puts the Pod on the node.</summary>
    public JsonNode Schedule(JsonNode pod)
    {
        string binding = $$"""
            { "apiVersion": "v1", "kind": "Binding", "metadata": { "name": "{{pod.Name()}}" },
              "target": { "kind": "Node", "name": "{{Namespace}}" } }
            """;
        Kubectl("create", $"--raw=/api/v1/namespaces/{Namespace}/pods/{pod.Name()}/binding", "-f", _home.Write("binding.json", binding));
        return Get("pod", pod.Name());
    }

    public void Dispose()
    {
        Kubectl("delete", "namespace", Namespace, "--wait=false");
        _home.Dispose();
    }

    private string[] Line(string program, string[] arguments) =>
        [program, "--kubeconfig", _kubeconfig, "--namespace", Namespace, .. arguments];
}

internal static class JsonObjects
{
    public static string Name(this JsonNode resource) => (string)resource["metadata"]["name"];

    public static JsonNode Container(this JsonNode pod) => pod["spec"]["containers"].AsArray().Single();

    /// <summary>The elements of an array that may be absent.</summary>
    public static IEnumerable<JsonNode> Items(this JsonNode array) => array?.AsArray() ?? [];

    public static string[] Words(this JsonNode array) => [.. array.Items().Select(word => (string)word)];
}
