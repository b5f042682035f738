namespace DryadNet;

/// <summary>
/// A number that a job's code adds to, such as that of the rows which it rejects. Lambdas may capture it, and a static field may hold it.
/// Each vertex counts once, however often it ran.
/// </summary>
public sealed class DryadCounter
{
    [NonSerialized]
    private readonly List<Func<JobStatus?>>? _running = [];

    [NonSerialized]
    private long _value;

    internal DryadCounter(string name) => Name = name;

    /// <summary>Its key in <see cref="JobStatus.Counters"/>.</summary>
    public string Name { get; }

    /// <summary>On the client: the total of the jobs that have ended. <see cref="JobStatus.Counters"/> has one job's, by name.</summary>
    /// <exception cref="InvalidOperationException">A job's own code asks.</exception>
    public long Value
    {
        get
        {
            if (CounterTally.Current is not null)
            {
                throw new InvalidOperationException(
                    $"A job cannot read the counter '{Name}', since its total is known only when the job has ended. "
                        + "Read it before the query into a variable, or use the index that Select and Index give."
                );
            }

            Follow(null);
            return Interlocked.Read(ref _value);
        }
    }

    /// <summary>Adds to the count. Outside a job it adds to <see cref="Value"/> at once.</summary>
    public void Add(long amount = 1)
    {
        if (CounterTally.Current is { } tally)
        {
            tally.Add(Name, amount);
        }
        else
        {
            Interlocked.Add(ref _value, amount);
        }
    }

    /// <summary>Takes in the counts of the jobs that have ended, and notes one more. The function gives null while its job runs.</summary>
    internal void Follow(Func<JobStatus?>? job)
    {
        // A copy that came back in a result follows no jobs.
        if (_running is null)
        {
            return;
        }

        lock (_running)
        {
            _running.RemoveAll(TakeIfEnded);
            if (job is not null)
            {
                _running.Add(job);
            }
        }
    }

    private bool TakeIfEnded(Func<JobStatus?> job)
    {
        JobStatus? status = job();
        Interlocked.Add(ref _value, status?.Counters.GetValueOrDefault(Name) ?? 0);
        return status is not null;
    }
}
