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
        for (int i = 0; i < sinks.Length; i++)
        {
            try
            {
                prepared[i].Commit();
            }
            catch (Exception error) when (i > 0)
            {
                throw new DryadException(
                    $"{sinks[i]} could not be committed: {error.Message} Already committed: {string.Join(", ", sinks[..i].AsEnumerable())}.",
                    error
                );
            }
        }
    }

    /// <summary>Cleans up after every sink, even if one of them fails.</summary>
    public static void Cleanup(StageProgram program, params ReadOnlySpan<DataSink> sinks)
    {
        if (!sinks.IsEmpty)
        {
            try
            {
                sinks[0].Cleanup(program.Context);
            }
            finally
            {
                Cleanup(program, sinks[1..]);
            }
        }
    }
}
