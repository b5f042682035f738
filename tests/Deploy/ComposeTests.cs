using System.Text.Json.Nodes;

namespace DryadNet.Deploy.Tests;

/// <summary>The Compose file as Compose reads it, with its services run as processes.</summary>
public sealed class ComposeTests
{
    [Fact]
    public void Services_RunTheSample_AndTheWorkersOutliveTheHead()
    {
        Repository.RequireProgram("docker-compose");
        using var containers = new Containers();
        string[] config =
        [
            "docker-compose",
            "--file",
            Repository.File("deploy/compose.yaml"),
            "--profile=sample",
            "config",
            "--format=json",
        ];
        JsonNode services = JsonNode.Parse(
            ChildProcess.Succeed(config, new Dictionary<string, string> { ["DOCKER_CONFIG"] = containers.Folder["docker"] })
        )["services"];
        JsonNode build = services["head"]["build"];
        Assert.True(File.Exists(Path.Combine((string)build["context"], (string)build["dockerfile"])));

        Assert.All(["head", "worker"], service => Assert.Equal("unless-stopped", (string)services[service]["restart"]));

        ChildProcess Start(string service, string host, string[] command = null)
        {
            if (command is null)
            {
                containers.AddHost(host);
                containers.Register(host, host);
            }

            JsonNode settings = services[service];
            string Volume(string name) => containers.Volume(name, $"{Containers.User}:{Containers.User}", "700");
            return containers.Start(
                host,
                command ?? [.. settings["entrypoint"].Words().DefaultIfEmpty("dryad"), .. settings["command"].Words()],
                (settings["environment"]?.AsObject() ?? []).ToDictionary(pair => pair.Key, pair => (string)pair.Value),
                [
                    .. settings["tmpfs"].Words().Select(path => new Mount(Volume($"{host}-tmp"), path.Split(':')[0])),
                    .. settings["volumes"]
                        .Items()
                        .Select(v => new Mount(Volume((string)v["source"] ?? host), (string)v["target"], (bool?)v["read_only"] == true)),
                ]
            );
        }

        ChildProcess head = Start("head", "head");
        head.WaitForLine("Listening on ");
        Assert.Equal(0, Start("head", "head", services["head"]["healthcheck"]["test"].Words()[1..]).WaitForExit());
        Start("worker", "worker-1");
        Start("worker", "worker-2");
        ChildProcess sample = Start("sample", "sample");

        Assert.Equal(0, sample.WaitForExit());
        Assert.Matches("^Sorted 1,000,000 records.*\n.*\n.*\nValid", sample.Output);
        Eventually.Holds(() => head.Errors.Split(" joined from ").Length > 2, "both workers");

        head.Kill();
        head = Start("head", "head", ["dryad", .. services["head"]["command"].Words()]);
        Eventually.Holds(() => head.Errors.Contains("Resuming") && head.Errors.Split("Worker ").Length > 2, "both workers to return");
    }
}
