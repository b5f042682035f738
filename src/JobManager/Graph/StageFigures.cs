using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>A stage's counts. Each vertex adds to them once, however often it runs.</summary>
internal sealed class StageFigures
{
    public PartitionSize Written { get; private set; }

    public long RecordsShuffled { get; private set; }

    public long RecordsRead { get; private set; }

    public long BytesRead { get; private set; }

    public long BytesSpilled { get; private set; }

    public long RowsSkipped { get; private set; }

    public Dictionary<string, long> Counters { get; } = [];

    public int FailedAttempts { get; set; }

    public int SpeculativeAttempts { get; set; }

    public TimeSpan? FirstStart { get; set; }

    public TimeSpan LastEnd { get; set; }

    public void Add(VertexResult result, PartitionSize total, bool isShuffle)
    {
        Written = Sizes.Add(Written, total);
        RecordsShuffled += isShuffle ? total.Rows : 0;
        RecordsRead += result.RowsRead;
        BytesRead = Sizes.Add(BytesRead, result.BytesRead);
        BytesSpilled += result.BytesSpilled;
        RowsSkipped += result.RowsSkipped;
        foreach ((string name, long amount) in result.Counters ?? Enumerable.Empty<KeyValuePair<string, long>>())
        {
            Counters[name] = Counters.GetValueOrDefault(name) + amount;
        }
    }
}
