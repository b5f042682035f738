namespace DryadNet.Vertex;

/// <summary>Copies a collection on the client into partitions of even size.</summary>
internal static class Upload
{
    /// <summary>Below this a collection is one partition, so that a small query is not spread over threads for nothing.</summary>
    private const int LeastRowsToSplit = 64;

    public static IStageOutput Of<TElement, T>(StageProgram program, IEnumerable<TElement> source, int? partitions, long limit, Func<TElement, T> toRow)
        where T : struct, IRow<T>
    {
        // The length is known only after the one enumeration that is allowed, so the rows are dealt out in a second pass.
        using var all = new BufferSet<T>(program, 1, program.OperatorBytes, isOutput: true);
        long count = 0;
        using (IEnumerator<TElement> elements = source.GetEnumerator())
        {
            while (count < limit && elements.MoveNext())
            {
                all.Add(0, toRow(elements.Current));
                all.Settle();
                if (++count % 1024 == 0)
                {
                    program.Pulse();
                }
            }
        }

        int parts = partitions ?? ChooseCount(program.Context.Job, count, all.BytesIn(0));
        var writer = program.Own(new PartitionWriter<T>(program, partitions: parts));
        using RowReader<T> reader = all.Read(0);
        ReadOnlySpan<T> batch = default;
        for (int part = 0; part < parts; part++)
        {
            writer.StartPartition(part);
            for (long left = (count / parts) + (part < count % parts ? 1 : 0); left > 0;)
            {
                batch = batch.IsEmpty && reader.Next() ? reader.Batch : batch;
                int taken = (int)Math.Min(left, batch.Length);
                writer.Append(batch[..taken]);
                batch = batch[taken..];
                left -= taken;
            }
        }

        return writer;
    }

    private static int ChooseCount(JobEnvironment job, long rows, long bytes)
    {
        long bySize = (bytes / (job.Settings.PartitionBytes ?? (64 << 20))) + 1;
        long bySlots = Math.Min(rows / LeastRowsToSplit, 4 * job.Slots);
        return (int)Math.Clamp(Math.Max(bySize, bySlots), 1, Math.Clamp(rows, 1, 65_536));
    }
}
