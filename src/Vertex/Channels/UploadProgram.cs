namespace DryadNet.Vertex;

/// <summary>Copies a collection on the client into partitions of even size.</summary>
internal sealed class UploadProgram<T>(IEnumerable<T> source, int? partitions, long limit) : StageProgram
{
    /// <summary>Below this a collection is one partition, so that a small query is not spread over threads for nothing.</summary>
    private const int LeastRowsToSplit = 64;

    protected override IStageOutput Start()
    {
        // The length is known only after the one enumeration that is allowed, so the rows are dealt out in a second pass.
        using var all = new BufferSet<Cell<T>>(this, 1, OperatorBytes, isOutput: true);
        long count = 0;
        using (IEnumerator<T> elements = ReusedObjects.Guard(source, limit).GetEnumerator())
        {
            while (count < limit && elements.MoveNext())
            {
                all.Add(0, new Cell<T>(elements.Current));
                all.Settle();
                if (++count % 1024 == 0)
                {
                    Pulse();
                }
            }
        }

        int parts = partitions ?? ChooseCount(Context.Job, count, all.BytesIn(0));
        var writer = Own(new PartitionWriter<Cell<T>>(this, partitions: parts));
        using RowReader<Cell<T>> reader = all.Read(0);
        ReadOnlySpan<Cell<T>> batch = default;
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

    protected override void RunPartition() { }

    private static int ChooseCount(JobEnvironment job, long rows, long bytes)
    {
        long bySize = (bytes / (job.Settings.PartitionBytes ?? (64 << 20))) + 1;
        long bySlots = Math.Min(rows / LeastRowsToSplit, 4 * job.Slots);
        return (int)Math.Clamp(Math.Max(bySize, bySlots), 1, Math.Clamp(rows, 1, Operators.PartitionCounts.Most));
    }
}
