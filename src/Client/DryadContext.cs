using System.Runtime.CompilerServices;
using DryadNet.Debugging;
using DryadNet.Engine;
using DryadNet.Execution;
using DryadNet.Operators;
using DryadNet.Protocol;
using DryadNet.Remote;
using DryadNet.Storage;

namespace DryadNet;

/// <summary>Where queries run. Thread-safe; one context runs many jobs, also at the same time.</summary>
public sealed partial class DryadContext : IDisposable
{
    internal DryadContext(QueryProvider provider) => Provider = provider;

    internal QueryProvider Provider { get; }

    /// <summary>A context for a target that the program need not know, so that one binary runs anywhere.</summary>
    /// <param name="target">"local", "debug" or a head's URL. Null reads DRYADNET_TARGET and falls back to "local".</param>
    /// <param name="options">The context's settings.</param>
    public static DryadContext Create(string? target = null, DryadOptions? options = null)
    {
        target ??= Environment.GetEnvironmentVariable(ClusterVariables.Target) is { Length: > 0 } variable ? variable : "local";
        return target.ToUpperInvariant() switch
        {
            "LOCAL" => Local(options),
            "DEBUG" => Debug(options),
            _ when target.Contains("://", StringComparison.Ordinal) => Cluster(target, Checked(options)),
            _ => throw new DryadException($"'{target}' is not a target. Use \"local\", \"debug\" or a head's URL."),
        };
    }

    /// <summary>The whole engine inside this process, on all cores.</summary>
    public static DryadContext Local(DryadOptions? options = null)
    {
        options = Checked(options);
        return new(new EngineProvider(options, new LocalBackend(options)));
    }

    /// <summary>The planner's checks, then LINQ to Objects on the calling thread. Exceptions are not wrapped.</summary>
    public static DryadContext Debug(DryadOptions? options = null) => new(new DebugProvider(Checked(options)));

    /// <summary>A query over a collection, which is enumerated once for each job that uses it.</summary>
    /// <param name="source">The elements. What exceeds the memory budget is spooled to disk.</param>
    /// <param name="partitions">How many consecutive pieces to cut it into, at most 65,536. Default: chosen from its size.</param>
    public IQueryable<T> From<T>(IEnumerable<T> source, int? partitions = null)
    {
        ArgumentNullException.ThrowIfNull(source);
        PartitionCounts.Check(partitions);
        return Root<T>(new CollectionSource(source, partitions));
    }

    /// <summary>From for an asynchronous sequence. Each job that uses it first reads it to the end, and gives it the job's token.</summary>
    /// <inheritdoc cref="From" path="/param"/>
    public IQueryable<T> FromAsync<T>(IAsyncEnumerable<T> source, int? partitions = null)
    {
        ArgumentNullException.ThrowIfNull(source);
        return From(new AsyncSequence<T>(source), partitions);
    }

    /// <summary>Starts one job that writes all the outputs and computes what they share once.</summary>
    public DryadJob Submit(params IEnumerable<DryadOutput> outputs)
    {
        ArgumentNullException.ThrowIfNull(outputs);
        DryadOutput[] all = [.. outputs];
        if (all.Length == 0 || all.Any(output => output is null))
        {
            throw new ArgumentException("Submit needs at least one output, and none may be null.", nameof(outputs));
        }

        return Provider.Start(all, CancellationToken.None);
    }

    /// <summary>Cancels this context's jobs and frees its materialized tables and scratch files.</summary>
    public void Dispose() => Provider.Dispose();

    internal IQueryable<T> Source<T>(DataSource source) => Root<T>(source);

    /// <summary>The source, or for <see cref="DryadRow"/> its untyped form.</summary>
    internal IQueryable<T> Source<T>(DataSource source, Func<Storage.Untyped.RowSource> untyped) =>
        Root<T>(typeof(T) == typeof(DryadRow) ? untyped() : source);

    private IQueryable<T> Root<T>(object source)
    {
        WarmUpEngine(readsParquet: false);
        return Provider.Root<T>(source);
    }

    private void WarmUpEngine(bool readsParquet)
    {
        if (Provider is EngineProvider { RunsOnSeveralCores: true })
        {
            WarmUp.Engine(readsParquet);
        }
    }

    // Small queries would run without dynamic code, and fail only once their rows spill or travel.
    private static DryadOptions Checked(DryadOptions? options) =>
        RuntimeFeature.IsDynamicCodeSupported
            ? OptionChecks.Validate(options)
            : throw new DryadException(
                "DryadNet compiles queries as the program runs, but this program has dynamic code turned off, as native AOT does. "
                    + "Set PublishAot to false in its project, or add the line \"#:property PublishAot=false\" to a one-file program."
            );

    // A method of its own, so that a local context never loads gRPC.
    private static DryadContext Cluster(string url, DryadOptions options) =>
        new(new EngineProvider(options, new RemoteBackend(url, options)));
}
