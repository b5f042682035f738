using System.Linq.Expressions;
using DryadNet.Jobs;
using DryadNet.Storage;
using DryadNet.Vertex;

namespace DryadNet.Debugging;

/// <summary>Stages every output of a job, and only then commits them.</summary>
internal static class DebugWriter
{
    /// <returns>How many outputs it committed.</returns>
    public static int Write(DebugJob job, IReadOnlyList<DryadOutput> outputs, IReadOnlyList<DataSink> sinks, IReadOnlyList<bool> unordered)
    {
        int committed = 0;
        CleanupReport? report = null;
        try
        {
            List<StagedPart>[] staged =
            [
                .. outputs.Select(
                    (output, i) =>
                        Generics.Call<List<StagedPart>>(
                            typeof(DebugWriter),
                            nameof(Stage),
                            [output.Source.ElementType],
                            job,
                            output.Source.Expression,
                            sinks[i],
                            unordered[i]
                        )
                ),
            ];
            PreparedOutput[] prepared = [.. sinks.Select((sink, i) => sink.Prepare(staged[i], job.Context))];
            job.Context.Cancellation.ThrowIfCancellationRequested();
            foreach (PreparedOutput output in prepared)
            {
                output.Commit();
                committed++;
            }
        }
        catch (Exception error) when (committed > 0)
        {
            CommitState[] commits = (report = Conclude()).Commits;
            string told = OutputStatus.Tell(sinks.Select((sink, i) => new OutputStatus(sink.ToString(), commits[i])));
            throw new DryadException($"{error.Message} {told}", error);
        }
        finally
        {
            report ??= Conclude();
        }

        return report.Problems.Length == 0
            ? committed
            : throw new DryadException($"Every output was committed. {string.Join(' ', report.Problems)}");

        CleanupReport Conclude()
        {
            using var stores = StoreScope.EnterUncancelled();
            job.Context.JobHasFailed = committed < sinks.Count;
            return OutputCommit.Conclude(sinks, job.Context);
        }
    }

    private static List<StagedPart> Stage<T>(DebugJob job, Expression query, DataSink sink, bool isUnordered)
    {
        List<StagedPart> parts = [];
        foreach (IEnumerable<T> partition in job.Interpreter.Partitions<T>(query))
        {
            parts.Add(sink.Stage(isUnordered ? DebugPartitioning.Reorder(partition) : partition, parts.Count, job.Context));
        }

        return parts;
    }
}
