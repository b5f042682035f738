namespace DryadNet.Vertex;

internal static class RangeBoundaries
{
    /// <summary>Writes the sample that starts each range but the first.</summary>
    public static void Choose<T, TOps>(StageProgram program, TOps ops, int step, PartitionWriter<Sample<T>> output)
        where T : struct, IRow<T>
        where TOps : struct, IOrdering<T>
    {
        using RowList<Sample<T>> samples = ReadAll<T>(program, 0);
        program.Step = step;
        int[] order = new int[samples.Count];
        double total = 0;
        for (int i = 0; i < order.Length; i++)
        {
            order[i] = i;
            total += samples[i].Weight;
        }

        // Samples arrive in the order of their places.
        Array.Sort(order, (a, b) => ops.Compare(in samples[a].Row, in samples[b].Row) is var by and not 0 ? by : a.CompareTo(b));
        int buckets = program.Context.Buckets!.Value,
            chosen = 1;
        double before = 0;
        foreach (int index in order)
        {
            for (; chosen < buckets && before >= total * chosen / buckets; chosen++)
            {
                output.Append() = samples[index];
            }

            before += samples[index].Weight;
        }

        output.Flush();
    }

    public static RowList<Sample<T>> ReadAll<T>(StageProgram program, int input)
        where T : struct, IRow<T>
    {
        RowList<Sample<T>> samples = program.Own(new RowList<Sample<T>>());
        using RowReader<Sample<T>> reader = program.Open<Sample<T>>(input);
        while (reader.Next())
        {
            samples.Add(reader.Batch);
        }

        return samples;
    }

    /// <summary>The range of a key among boundaries that the user gave: how many of them are at or below it.</summary>
    public static int Find<TKey>(IReadOnlyList<TKey> boundaries, TKey key, IComparer<TKey>? comparer)
    {
        comparer ??= Comparer<TKey>.Default;
        (int low, int high) = (0, boundaries.Count);
        while (low < high)
        {
            int middle = (low + high) / 2;
            (low, high) = comparer.Compare(boundaries[middle], key) <= 0 ? (middle + 1, high) : (low, middle);
        }

        return low;
    }
}
