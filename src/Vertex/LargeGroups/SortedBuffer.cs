using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Takes values, and gives them back by rank, then by a comparer, then in the order that they came. It spills.</summary>
internal sealed class SortedBuffer<T> : IDisposable
{
    private readonly Sorter<Cell<(ulong Rank, T Value)>, Ordering> _sorter;
    private readonly BufferSet<Cell<(ulong Rank, T Value)>> _sorted;

    /// <param name="budget">What it may use.</param>
    /// <param name="comparer">Null if ranks alone decide.</param>
    /// <param name="limit">How many of the first are wanted.</param>
    public SortedBuffer(GroupBudget budget, IComparer<T>? comparer = null, long limit = long.MaxValue)
    {
        _sorted = new(budget.Program, 1, budget.Bytes);
        _sorter = new(budget.Program, new Ordering(comparer), limit, budget.Program.Step, Keep) { MemoryBytes = budget.Bytes };
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(ulong rank, T value) => _sorter.Append() = new((rank, value));

    /// <summary>Counts the values so far against the budget. That is otherwise done a batch at a time.</summary>
    public void Settle() => _sorter.Flush();

    /// <summary>Called once, after the last value was added.</summary>
    public IEnumerable<(ulong Rank, T Value)> Read()
    {
        _sorter.Finish();
        _sorter.Dispose();
        using RowReader<Cell<(ulong Rank, T Value)>> reader = _sorted.Read(0);
        while (reader.Next())
        {
            for (int i = 0; i < reader.Batch.Length; i++)
            {
                yield return reader.Batch[i].Value;
            }
        }
    }

    public void Dispose()
    {
        _sorter.Dispose();
        _sorted.Dispose();
    }

    private void Keep(ReadOnlySpan<Cell<(ulong Rank, T Value)>> rows)
    {
        _sorted.AddRange(0, rows);
        _sorted.Settle();
    }

    private readonly struct Ordering(IComparer<T>? comparer) : IOrdering<Cell<(ulong Rank, T Value)>>
    {
        public bool PrefixDecides => comparer is null;

        public ulong Prefix(in Cell<(ulong Rank, T Value)> row) => row.Value.Rank;

        public ulong Prefix(in Cell<(ulong Rank, T Value)> row, int key, int offset) => row.Value.Rank;

        public Tie TieOf(int key, ulong prefix) => Tie.Compare;

        public int Compare(in Cell<(ulong Rank, T Value)> left, in Cell<(ulong Rank, T Value)> right) =>
            left.Value.Rank.CompareTo(right.Value.Rank) is not 0 and int order
                ? order
                : comparer?.Compare(left.Value.Value, right.Value.Value) ?? 0;
    }
}
