namespace DryadNet;

/// <summary>What one attempt has added to each <see cref="DryadCounter"/>. The tasks that its code starts add to it too.</summary>
internal sealed class CounterTally
{
    private static readonly AsyncLocal<CounterTally?> Running = new();

    private Count[] _counts = [];

    /// <param name="names">The counters that are reported even if nothing is added to them.</param>
    public CounterTally(IEnumerable<string> names)
    {
        foreach (string name in names)
        {
            Add(name, 0);
        }
    }

    /// <summary>Null outside a job.</summary>
    public static CounterTally? Current
    {
        get => Running.Value;
        set => Running.Value = value;
    }

    /// <summary>Null if there are no counters.</summary>
    public Dictionary<string, long>? Totals => _counts.Length == 0 ? null : _counts.ToDictionary(count => count.Name, count => count.Value);

    public void Add(string name, long amount)
    {
        while (true)
        {
            Count[] counts = Volatile.Read(ref _counts);
            foreach (Count count in counts)
            {
                if (count.Name == name)
                {
                    Interlocked.Add(ref count.Value, amount);
                    return;
                }
            }

            Interlocked.CompareExchange(ref _counts, [.. counts, new Count(name)], counts);
        }
    }

    private sealed class Count(string name)
    {
        public long Value;

        public string Name => name;
    }
}
