using System.Globalization;

namespace DryadNet.Vertex;

/// <summary>
/// What a job's code finds around it without having captured it, as it was on the thread that started the job. It is one of the job's
/// captured values, though no generated code names it.
/// </summary>
internal sealed class JobSurroundings
{
    public CultureInfo Culture { get; init; } = CultureInfo.CurrentCulture;

    public CultureInfo UICulture { get; init; } = CultureInfo.CurrentUICulture;

    /// <summary>The statics that another process must be given, each after those that its class's initializer reads.</summary>
    public IReadOnlyList<StaticValue> Statics { get; init; } = [];

    /// <summary>The values of [ThreadStatic] fields, AsyncLocals and ThreadLocals, which each attempt's thread must be given.</summary>
    public IReadOnlyList<StaticValue> PerThread { get; init; } = [];

    /// <summary>The other cultures that the job's values hold.</summary>
    public IReadOnlyList<CultureInfo> OtherCultures { get; init; } = [];

    /// <summary>The names of the job's counters.</summary>
    public IReadOnlyList<string> Counters { get; init; } = [];

    /// <summary>The values that lead to the WorkerLocals which statics hold.</summary>
    public IReadOnlyList<object> WorkerLocals { get; init; } = [];

    public static JobSurroundings? Among(IReadOnlyList<object?> captures)
    {
        for (int slot = captures.Count - 1; slot >= 0; slot--)
        {
            if (captures[slot] is JobSurroundings found)
            {
                return found;
            }
        }

        return null;
    }
}

/// <summary>Gives the calling thread a job's surroundings and a tally for its counters, for as long as an attempt runs.</summary>
internal sealed class AttemptScope : IDisposable
{
    private readonly List<StaticValue> _displaced = [];
    private readonly CounterTally _tally;

    public AttemptScope(JobEnvironment job)
    {
        JobSurroundings? surroundings = JobSurroundings.Among(job.Captures);
        if (surroundings is not null)
        {
            (CultureInfo.CurrentCulture, CultureInfo.CurrentUICulture) = (surroundings.Culture, surroundings.UICulture);
        }

        foreach ((StaticPlace place, object? value) in surroundings?.PerThread ?? [])
        {
            _displaced.Add(new StaticValue(place, place.Get()));
            place.Set(value);
        }

        CounterTally.Current = _tally = new CounterTally(surroundings?.Counters ?? []);
    }

    public Dictionary<string, long>? Counters => _tally.Totals;

    public void Dispose()
    {
        CounterTally.Current = null;
        _displaced.ForEach(before => before.Place.Set(before.Value));
    }
}
