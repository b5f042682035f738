using DryadNet.Cluster;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Recording;

namespace DryadNet.Monitoring;

/// <summary>What the job browser shows. A function that cannot answer throws <see cref="DryadException"/>.</summary>
/// <param name="Name">Whose jobs they are, for people.</param>
/// <param name="Jobs">Those that have a log, oldest first.</param>
/// <param name="Log">By id; null if there is none.</param>
/// <param name="Workers">Null for local jobs.</param>
internal sealed record JobFeed(
    string Name,
    Func<Task<JobSummary[]>> Jobs,
    Func<string, Task<StoredLog?>> Log,
    Func<Task<WorkerSummary[]>>? Workers
)
{
    /// <summary>What serves the pages, for the message when it no longer answers.</summary>
    public string Server { get; init; } = "dryad ui";

    /// <summary>For a cluster's jobs: the head's address for commands, given the host by which the visitor reached the pages.</summary>
    public Func<string, string>? HeadAddress { get; init; }

    public static JobFeed Of(string name, LogFolder folder) => Of(name, folder, new LogIndex(folder));

    public static JobFeed Of(HeadDaemon head, string scheme) =>
        Of($"Cluster on {Environment.MachineName}", head.Logs, head.Index) with
        {
            Workers = () => Task.FromResult(head.DescribeWorkers()),
            Server = "The cluster",
            HeadAddress = host => $"{scheme}://{host}:{head.Port}",
        };

    private static JobFeed Of(string name, LogFolder folder, LogIndex index) =>
        new(name, () => Task.FromResult(index.List()), id => Task.FromResult(folder.Find(id)), null);
}
