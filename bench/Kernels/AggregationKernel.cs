using System.Runtime.InteropServices;
using BenchmarkDotNet.Attributes;

namespace DryadNet.Bench;

/// <summary>Counting by key on one thread, with tables that fit the cache and tables that do not.</summary>
[MemoryDiagnoser]
public class AggregationKernel
{
    private const int Rows = 4_000_000;
    private DryadContext _context = null!;
    private DryadTable<long> _table = null!;
    private long[] _keys = [];

    [Params(1_000, 100_000, 2_000_000)]
    public int Groups { get; set; }

    [GlobalSetup]
    public void Setup()
    {
        var random = new Random(1);
        _keys = random.GetItems([.. Enumerable.Range(0, Groups).Select(_ => random.NextInt64())], Rows);
        _context = DryadContext.Local(new DryadOptions { Parallelism = 1 });
        _table = _context.From(_keys).Materialize();
        if (Dictionary() != DryadNet())
        {
            throw new InvalidOperationException("The answers differ.");
        }
    }

    [GlobalCleanup]
    public void Cleanup() => _context.Dispose();

    [Benchmark(Baseline = true)]
    public long Dictionary()
    {
        Dictionary<long, int> counts = [];
        foreach (long key in _keys)
        {
            CollectionsMarshal.GetValueRefOrAddDefault(counts, key, out _)++;
        }

        return counts.Values.Sum(n => (long)n * n);
    }

    [Benchmark]
    public long DryadNet() => _table.CountBy(key => key).Sum(count => (long)count.Value * count.Value);
}
