using System.Collections.Concurrent;
using DryadNet.Protocol;
using DryadNet.Recording;

namespace DryadNet.Bench;

/// <summary>As a context's progress, adds up what its jobs shuffle and broadcast, from the head's event logs.</summary>
internal sealed class ChannelMeter(ServerAddress head) : IProgress<JobStatus>
{
    private readonly ConcurrentDictionary<string, bool> _isCounted = new();

    public void Report(JobStatus value) => _isCounted.TryAdd(value.Id, false);

    /// <summary>The bytes that vertices have read from other stages, or as a whole table, since the last call.</summary>
    public long TakeBytes()
    {
        using var connection = new Connection(head);
        long bytes = 0;
        foreach (string id in _isCounted.Keys.Where(id => _isCounted.TryUpdate(id, true, false)))
        {
            // A worker's level of an aggregation tree reads only what that worker has.
            bytes += LogOf(id, connection)
                .Attempts.Where(attempt => !attempt.Stage.Label.EndsWith('w'))
                .DistinctBy(attempt => attempt.Start.Vertex)
                .SelectMany(attempt => attempt.Start.Inputs)
                .Where(input => input.From.Length > 0 || input.IsWhole)
                .Sum(input => input.Bytes);
        }

        return bytes;
    }

    // The log is written behind the job's back, so its end may come a moment later.
    private static RecordedJob LogOf(string id, Connection head)
    {
        while (true)
        {
            var job = RecordedJob.Read(
                head.CallAsync(HeadMethods.GetLog, new JobName(id), CancellationToken.None).GetAwaiter().GetResult()
            );
            if (job.HasEnded)
            {
                return job;
            }

            Thread.Sleep(20);
        }
    }
}
