using DryadNet.Engine;
using DryadNet.Execution;
using DryadNet.Remote;

namespace DryadNet.Tests;

/// <summary>Chooses the context under test. DRYADNET_TARGET points the same tests at the debug context or at a cluster.</summary>
internal static class Contexts
{
    private static readonly string Target = Environment.GetEnvironmentVariable("DRYADNET_TARGET") ?? "";
    private static readonly bool TargetIsDebug = Target == "debug";
    private static readonly Lazy<RemoteBackend> Cluster = new(() => new RemoteBackend(Target, new DryadOptions()));

    /// <summary>Small enough that a few thousand elements spill and make many partitions.</summary>
    public static DryadOptions Tight { get; } =
        new()
        {
            MemoryBytes = 256 << 10,
            PartitionBytes = 2 << 10,
            Parallelism = 2,
        };

    /// <summary>On a cluster the contexts share one session, since each of the thousands would otherwise start its own hosts.</summary>
    public static DryadContext Create(DryadOptions? options = null) =>
        Target.Contains("://")
            ? new DryadContext(new EngineProvider(OptionChecks.Validate(options), new SharedBackend(Cluster.Value)))
            : DryadContext.Create(null, options);

    /// <summary>For tests that watch a job through static fields, which workers do not share.</summary>
    public static DryadContext InProcess(DryadOptions? options = null) => DryadContext.Create(TargetIsDebug ? "debug" : "local", options);

    /// <summary>For tests of what only the engine does, such as wrapping exceptions.</summary>
    public static void RequireEngine() => Assert.SkipWhen(TargetIsDebug, "The debug context runs no engine.");
}
