namespace PageRank;

internal readonly record struct Score(int Page, double Rank);

internal readonly record struct Vote(int For, double Weight);

/// <summary>The ranks of a graph's pages, which start equal and come closer to their limit with each round.</summary>
internal abstract class Ranking : IDisposable
{
    public const double Damping = 0.85;
    public const double Tolerance = 1e-9;

    public long PageCount { get; protected init; }

    public long LinkCount { get; protected init; }

    public abstract IQueryable<Score> Scores { get; }

    /// <summary>Runs rounds until the ranks settle, and returns how many.</summary>
    public int Run(int maxRounds)
    {
        int rounds = 0;
        for (; rounds < maxRounds && IsMoving(); rounds++)
        {
            RunRound();
        }

        return rounds;
    }

    public abstract void RunRound();

    public abstract void Dispose();

    protected abstract bool IsMoving();

    /// <summary>What a page gets without any vote. Pages without links share their rank among all pages.</summary>
    protected double Baseline(double rankWithoutLinks) => (1 - Damping + (Damping * rankWithoutLinks)) / PageCount;
}
