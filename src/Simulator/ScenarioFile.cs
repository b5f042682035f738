using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;

namespace DryadNet.Simulation;

/// <summary>
/// Reads a scenario file: settings, and "runs" that each replace some of them. Without runs, the four policies are compared.
/// </summary>
internal static class ScenarioFile
{
    private const int Version = 1;
    private const int MostMachines = 100_000;
    private const int MostPartitions = 10_000_000;
    private const string EveryPolicy = """
        [{ "name": "No speculation", "policy": "none" }, { "name": "Hadoop", "policy": "hadoop" },
         { "name": "LATE", "policy": "late" }, { "name": "Default", "policy": "default" }]
        """;

    private static readonly JsonSerializerOptions Options = new()
    {
        PropertyNamingPolicy = JsonNamingPolicy.CamelCase,
        UnmappedMemberHandling = JsonUnmappedMemberHandling.Disallow,
        RespectNullableAnnotations = true,
        RespectRequiredConstructorParameters = true,
        Converters = { new JsonStringEnumConverter(allowIntegerValues: false) },
    };

    /// <summary>Throws <see cref="DryadException"/> with the setting that is wrong.</summary>
    public static IReadOnlyList<Scenario> Parse(string json)
    {
        try
        {
            var syntax = new JsonDocumentOptions
            {
                CommentHandling = JsonCommentHandling.Skip,
                AllowTrailingCommas = true,
                AllowDuplicateProperties = false,
            };
            JsonObject shared = JsonNode.Parse(json, documentOptions: syntax) as JsonObject ?? throw Invalid("it must be a JSON object");
            shared.Remove("version", out JsonNode? stated);
            int version = stated is JsonValue value && value.TryGetValue(out int number) ? number : 0;
            if (version > Version)
            {
                throw new DryadException($"The scenario has version {version}, and this tool reads version {Version}. Upgrade the tool.");
            }

            Require(version == Version, $"it must say \"version\": {Version}");
            JsonArray runs =
                (shared.Remove("runs", out JsonNode? given) ? given : JsonNode.Parse(EveryPolicy)) as JsonArray
                ?? throw Invalid("runs must be an array");
            return [.. runs.Select(run => Validate(Merge(shared, run as JsonObject ?? throw Invalid("each of runs must be an object"))))];
        }
        catch (JsonException exception)
        {
            throw new DryadException(
                $"The scenario is not valid{(exception.Path is null ? "" : $" at {exception.Path}")}: {exception.Message}",
                exception
            );
        }
    }

    internal static DryadException Invalid(string why) => new($"The scenario is not valid: {why}.");

    internal static void Require(bool holds, string why)
    {
        if (!holds)
        {
            throw Invalid(why);
        }
    }

    private static Scenario Merge(JsonObject shared, JsonObject run)
    {
        JsonNode merged = shared.DeepClone();
        foreach ((string name, JsonNode? value) in run)
        {
            merged[name] = value?.DeepClone();
        }

        return merged.Deserialize<Scenario>(Options)!;
    }

    private static Scenario Validate(Scenario s)
    {
        Require(s.Seeds > 0 && s.HostsPerRack > 0 && s.InputCopies > 0, "seeds, hostsPerRack and inputCopies must be positive");
        Require(
            s.Machines.Length > 0
                && s.Machines.All(m => m is { Count: > 0, PerHost: > 0, Slots: > 0 and <= 4096, Slowdown: > 0, SpeedDeviation: >= 0 }),
            "each of machines needs a positive count, perHost and slowdown, and 1 to 4096 slots"
        );
        Require(s.Machines.Sum(m => (long)m.Count) <= MostMachines, $"there may be at most {MostMachines} machines");
        Require(
            s is { MachineDiskMBps: > 0, HostDiskMBps: > 0, HostNetworkMBps: > 0, RackNetworkMBps: > 0, NetworkCompression: > 0 },
            "speeds and networkCompression must be positive"
        );
        Require(
            s is { HeartbeatSeconds: >= 0.01, StartSeconds: >= 0, MinRuntimeSeconds: null or (>= 0 and < 1e9) },
            "heartbeatSeconds must be at least 0.01, and other times not negative"
        );
        Require(
            s is { Cap: >= 0 and <= 1, SlowNodeThreshold: >= 0 and <= 1, SlowTaskThreshold: >= 0 and <= 1 },
            "cap and the thresholds must be from 0 to 1"
        );
        Require(
            s.Inputs.Length > 0 && s.Inputs.All(i => i is { MegabytesPerPartition: > 0 } && i.CountOn(s.MachineCount) is not null),
            "each of inputs needs partitions or partitionsPerMachine, and a positive size"
        );
        Require(
            s.Stages.Length > 0 && s.Stages.All(stage => stage is { Phases.Length: > 0, OutputRatio: > 0, KeyMegabytes: null or > 0 }),
            "each of stages needs phases, and a positive outputRatio and keyMegabytes"
        );
        Require(
            s.Stages.SelectMany(stage => stage.Phases)
                .All(p => p is { FixedSeconds: >= 0, CpuSeconds: >= 0, CpuSecondsPerGigabyte: >= 0, DiskPasses: >= 0, Jitter: >= 0 }),
            "no figure of a phase may be negative"
        );
        foreach (Partitioning partitioning in s.Inputs.Concat(s.Stages.Select(stage => stage.Shuffle).OfType<Partitioning>()))
        {
            Require(
                partitioning.CountOn(s.MachineCount) is null or (> 0 and <= MostPartitions),
                $"there must be from 1 to {MostPartitions} partitions"
            );
            Require(partitioning.Heavy.All(weight => weight > 0), "the factors in heavy must be positive");
        }

        SimulatedJob.Plan(s);
        return s;
    }
}
