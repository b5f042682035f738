using DryadNet.Jobs;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>The last steps of a job that has outputs.</summary>
internal static class OutputCommit
{
    /// <summary>Prepares every sink from the parts that come in at its input, and only then commits them one by one.</summary>
    public static void Commit(StageProgram program, params DataSink[] sinks)
    {
        var prepared = new PreparedOutput[sinks.Length];
        for (int i = 0; i < sinks.Length; i++)
        {
            var parts = new List<StagedPart>();
            using RowReader<Cell<StagedPart>> reader = program.Open<Cell<StagedPart>>(i);
            while (reader.Next())
            {
                foreach (Cell<StagedPart> part in reader.Batch)
                {
                    parts.Add(part.Value);
                }
            }

            prepared[i] = sinks[i].Prepare(parts, program.Context);
        }

        program.Pulse();
        foreach (PreparedOutput output in prepared)
        {
            output.Commit();
        }
    }

    public static void Cleanup(StageProgram program, params DataSink[] sinks)
    {
        CleanupReport report = Conclude(sinks, program.Context);

        // An attempt that could do nothing at all leaves the work to one on another worker.
        program.Context.Cleanup =
            report.Problems.Length >= sinks.Length && Array.TrueForAll(report.Commits, state => state == CommitState.Unknown)
                ? throw new IOException(string.Join(' ', report.Problems))
                : report;
    }

    /// <summary>Finds out what became of every output and cleans up after it, whatever happens with the others.</summary>
    public static CleanupReport Conclude(IReadOnlyList<DataSink> sinks, VertexContext context)
    {
        var commits = new CommitState[sinks.Count];
        var problems = new List<string>();
        foreach ((int i, DataSink sink) in sinks.Index())
        {
            // What keeps an output from being looked at is told by its cleanup, or leaves its state unknown.
            _ = Attempt(() => commits[i] = sink.Settle(context));
            if (Attempt(() => sink.Cleanup(context)) is { } problem)
            {
                problems.Add($"Cleaning up after {sink} failed. {problem}");
            }
        }

        return new CleanupReport(commits, [.. problems]);
    }

    private static string? Attempt(Action step)
    {
        try
        {
            step();
            return null;
        }
        catch (Exception e) when (e is not OperationCanceledException)
        {
            return e.Message;
        }
    }
}
