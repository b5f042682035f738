using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Merges sorted runs through a heap, in several passes if memory cannot hold a block of each. Ties go to the earlier run.</summary>
internal sealed class RunMerger<T, TOps>(StageProgram program, TOps ops, SpillWriter spill)
    where T : struct, IRow<T>
    where TOps : struct, IOrdering<T>
{
    private TOps _ops = ops;

    public void Merge(List<List<Extent>> runs, long limit, Outlet<T> outlet)
    {
        // Decoded objects take several times the room of their block.
        int blockBytes = BlockWriter.TargetBytes * (RuntimeHelpers.IsReferenceOrContainsReferences<T>() ? 6 : 2);
        int fanIn = (int)Math.Clamp(program.OperatorBytes / blockBytes, 8, 1024);
        while (runs.Count > fanIn)
        {
            var merged = new List<List<Extent>>();
            for (int first = 0; first < runs.Count; first += fanIn)
            {
                MergeOnce(runs.GetRange(first, Math.Min(fanIn, runs.Count - first)), limit, new Outlet<T>(program, spill.Write));
                merged.Add(spill.EndRun());
            }

            runs = merged;
        }

        MergeOnce(runs, limit, outlet);
    }

    private void MergeOnce(List<List<Extent>> runs, long limit, Outlet<T> outlet)
    {
        var all = new List<Cursor>();
        try
        {
            var heap = new Cursor[runs.Count];
            int count = 0;
            foreach (List<Extent> run in runs)
            {
                var cursor = new Cursor(new RowReader<T>(run, spill.Codecs), all.Count);
                all.Add(cursor);
                if (cursor.Reader.Next())
                {
                    cursor.Prefix = _ops.Prefix(in cursor.Row);
                    heap[count++] = cursor;
                }
            }

            for (int i = (count / 2) - 1; i >= 0; i--)
            {
                SiftDown(heap.AsSpan(0, count), i);
            }

            for (; count > 0 && limit > 0; limit--)
            {
                Cursor least = heap[0];
                outlet.Append() = least.Row;
                if (Advance(least, outlet))
                {
                    least.Prefix = _ops.Prefix(in least.Row);
                }
                else
                {
                    heap[0] = heap[--count];
                }

                SiftDown(heap.AsSpan(0, count), 0);
            }

            outlet.Flush();
        }
        finally
        {
            all.ForEach(cursor => cursor.Reader.Dispose());
        }
    }

    private static bool Advance(Cursor cursor, Outlet<T> outlet)
    {
        if (++cursor.Index < cursor.Reader.Batch.Length)
        {
            return true;
        }

        // The rows that wait in the outlet borrow their texts from this block.
        outlet.Flush();
        cursor.Index = 0;
        return cursor.Reader.Next();
    }

    private void SiftDown(Span<Cursor> heap, int parent)
    {
        for (int child; (child = (2 * parent) + 1) < heap.Length; parent = child)
        {
            child += child + 1 < heap.Length && Precedes(heap[child + 1], heap[child]) ? 1 : 0;
            if (!Precedes(heap[child], heap[parent]))
            {
                return;
            }

            (heap[parent], heap[child]) = (heap[child], heap[parent]);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private bool Precedes(Cursor left, Cursor right)
    {
        if (left.Prefix != right.Prefix)
        {
            return left.Prefix < right.Prefix;
        }

        int order = _ops.PrefixDecides ? 0 : _ops.Compare(in left.Row, in right.Row);
        return order < 0 || (order == 0 && left.Run < right.Run);
    }

    private sealed class Cursor(RowReader<T> reader, int run)
    {
        public ulong Prefix;
        public int Index;

        public RowReader<T> Reader => reader;

        public int Run => run;

        public ref readonly T Row => ref reader.Batch[Index];
    }
}
