using BenchmarkDotNet.Attributes;

namespace DryadNet.Bench;

/// <summary>Sorting random 64-bit keys on one thread, into a new table or array.</summary>
[MemoryDiagnoser]
public class SortKernel
{
    private DryadContext _context = null!;
    private DryadTable<long> _table = null!;
    private long[] _keys = [];

    [Params(100_000, 4_000_000)]
    public int Rows { get; set; }

    [GlobalSetup]
    public void Setup()
    {
        var random = new Random(1);
        _keys = [.. Enumerable.Range(0, Rows).Select(_ => random.NextInt64())];
        _context = DryadContext.Local(new DryadOptions { Parallelism = 1 });
        _table = _context.From(_keys).Materialize();
        if (!ArraySort().SequenceEqual(_table.OrderBy(key => key)))
        {
            throw new InvalidOperationException("The answers differ.");
        }
    }

    [GlobalCleanup]
    public void Cleanup() => _context.Dispose();

    [Benchmark(Baseline = true)]
    public long[] ArraySort()
    {
        long[] sorted = [.. _keys];
        Array.Sort(sorted);
        return sorted;
    }

    [Benchmark]
    public long DryadNet()
    {
        using DryadTable<long> sorted = _table.OrderBy(key => key).Materialize();
        return sorted.RecordCount;
    }
}
