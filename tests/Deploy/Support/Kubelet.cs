using System.Text;
using System.Text.Json.Nodes;
using System.Text.RegularExpressions;

namespace DryadNet.Deploy.Tests;

/// <summary>Does the kubelet's part: runs a Pod with the command, variables, volumes and Secrets on the API server.</summary>
internal sealed partial class Kubelet(Release release, Containers containers)
{
    private readonly Dictionary<string, string> _hosts = [];

    /// <summary>The Pod's host in the network.</summary>
    public string HostOf(JsonNode pod) => _hosts[pod.Name()];

    /// <summary>The folder of a volume. A new one belongs to root, and only an emptyDir is open to all.</summary>
    public string Claim(string name, string mode = "755") => containers.Volume(name, "0:0", mode);

    public ChildProcess Start(JsonNode pod)
    {
        JsonNode container = pod.Container();
        Assert.Equal(Containers.User, (int)pod["spec"]["securityContext"]["runAsUser"]);
        Assert.True((bool)container["securityContext"]["readOnlyRootFilesystem"]);

        // A container that is started again stays in its Pod's network.
        if (_hosts.TryAdd(pod.Name(), $"pod{_hosts.Count}"))
        {
            containers.AddHost(HostOf(pod));
        }

        (string host, string address) = (HostOf(pod), containers.AddressOf(HostOf(pod)));
        var variables = container["env"].Items().ToDictionary(entry => (string)entry["name"], entry => ValueOf(entry, pod, address));
        string[] command = [.. container["command"].Words(), .. container["args"].Words()];
        return containers.Start(
            host,
            [.. command.Select(word => Reference().Replace(word, m => variables[m.Groups[1].Value]))],
            variables,
            Mounts(pod)
        );
    }

    /// <summary>Runs another command in a Pod that has been started.</summary>
    public ChildProcess Run(JsonNode pod, params string[] command) =>
        containers.Start(HostOf(pod), command, new Dictionary<string, string>(), Mounts(pod));

    /// <summary>Gives the one Pod that the Service selects the Service's name.</summary>
    public void Serve(string name)
    {
        JsonNode service = release.Get("service", name)["spec"];
        JsonNode pod = Assert.Single(
            release.List("pods", string.Join(',', service["selector"].AsObject().Select(p => $"{p.Key}={p.Value}")))
        );
        Assert.All(service["ports"].Items(), port => Assert.Equal((int)port["port"], PortOf(pod, port["targetPort"])));
        containers.Register($"{name}.{release.Namespace}.svc", HostOf(pod));
    }

    /// <summary>The HTTP status of the Pod's startup, liveness or readiness probe.</summary>
    public int Probe(JsonNode pod, string kind)
    {
        JsonNode request = pod.Container()[$"{kind}Probe"]["httpGet"];
        return containers.Probe(HostOf(pod), PortOf(pod, request["port"]), (string)request["path"]);
    }

    public void WaitUntilReady(JsonNode pod) => Eventually.Holds(() => Probe(pod, "readiness") == 200, $"{pod.Name()} to be ready");

    private static int GroupOf(string path) => int.Parse(ChildProcess.Succeed(["stat", "-c", "%g", path]));

    private static int PortOf(JsonNode pod, JsonNode name) =>
        (int)pod.Container()["ports"].Items().Single(port => (string)port["name"] == (string)name)["containerPort"];

    private static string Limit(JsonNode pod, string resource) =>
        (string)pod.Container()["resources"]["limits"][resource] switch
        {
            [.. string whole, 'G', 'i'] => $"{long.Parse(whole) << 30}",
            [.. string thousandths, 'm'] => $"{(long.Parse(thousandths) + 999) / 1000}",
            string plain => $"{long.Parse(plain)}",
        };

    private string ValueOf(JsonNode entry, JsonNode pod, string address)
    {
        JsonNode from = entry["valueFrom"];
        if (from?["secretKeyRef"] is { } secret)
        {
            return Encoding.UTF8.GetString(release.Secret((string)secret["name"], (string)secret["key"]));
        }

        return (string)(from?["fieldRef"]?["fieldPath"] ?? from?["resourceFieldRef"]["resource"]) switch
        {
            null => (string)entry["value"],
            "metadata.name" => pod.Name(),
            "status.podIP" => address,
            "limits.cpu" => Limit(pod, "cpu"),
            "limits.memory" => Limit(pod, "memory"),
            string label => (string)pod["metadata"]["labels"][label.Split('\'')[1]] ?? "",
        };
    }

    private IEnumerable<Mount> Mounts(JsonNode pod) =>
        pod.Container()["volumeMounts"]
            .Items()
            .Select(mount => new Mount(Volume(pod, (string)mount["name"]), (string)mount["mountPath"], (bool?)mount["readOnly"] == true));

    private string Volume(JsonNode pod, string name)
    {
        JsonNode volume = pod["spec"]["volumes"].Items().Single(volume => (string)volume["name"] == name);
        string folder = Claim(
            (string)volume["persistentVolumeClaim"]?["claimName"] ?? $"{pod.Name()}-{name}",
            volume["emptyDir"] is null ? "755" : "777"
        );
        foreach (JsonNode secret in (volume["projected"]?["sources"]).Items().Select(source => source["secret"]))
        {
            foreach (JsonNode item in secret["items"].Items())
            {
                string file = Path.Combine(folder, (string)item["path"]);
                File.WriteAllBytes(file, release.Secret((string)secret["name"], (string)item["key"]));
                Containers.Own(file, "0:0", Convert.ToString((int)volume["projected"]["defaultMode"], 8));
            }
        }

        if ((int?)pod["spec"]["securityContext"]["fsGroup"] is { } group)
        {
            string rights = volume["projected"] is null ? "g+rwX" : "g+rX";
            bool isDone =
                (string)pod["spec"]["securityContext"]["fsGroupChangePolicy"] == "OnRootMismatch"
                && volume["projected"] is null
                && GroupOf(folder) == group;
            ChildProcess.Succeed(isDone ? ["true"] : ["sh", "-c", $"chgrp -R {group} \"$0\" && chmod -R {rights} \"$0\"", folder]);
        }

        return folder;
    }

    [GeneratedRegex(@"\$\((\w+)\)")]
    private static partial Regex Reference();
}
