using DryadNet.Jobs;

namespace DryadNet.Browser.Tests;

public sealed class HeavyKeyTests : IDisposable
{
    private const int Rows = 100_000;

    private readonly LocalJobs _jobs = new();

    public void Dispose() => _jobs.Dispose();

    [Fact]
    public void KeyOfHalfTheRows_IsNamedAndAboutCounted_AndSoIsTheInput()
    {
        HeavyKey[] keys = Shuffle(numbers => numbers.HashPartition(n => new { Name = n % 2 == 0 ? "hot" : "k" + n, Kind = 7 }, 4));

        Assert.Equal(["(\"hot\", 7)"], keys.Select(key => key.Text).Distinct());
        Assert.InRange(keys.Sum(key => key.Rows), 0.35 * Rows, 0.65 * Rows);
        Assert.Contains(_jobs.Last.Attempts, attempt => attempt.End.Splits?.Contains("numbers from 0") == true);
    }

    [Fact]
    public void DistinctKeys_HaveNoHeavyOne() => Assert.Empty(Shuffle(numbers => numbers.HashPartition(n => n, 4)));

    [Fact]
    public void KeyWhoseToStringThrows_DoesNotFailTheJob() =>
        Assert.Equal(["a Shy"], Shuffle(numbers => numbers.HashPartition(n => new Shy(), 4)).Select(key => key.Text).Distinct());

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public void Keys_AreSampledOnlyForAJobThatIsRecorded(bool isRecorded)
    {
        using DryadContext context = _jobs.Open(new() { Parallelism = 2, RecordJobs = isRecorded });
        Shy.WasAsked = false;

        using DryadTable<long> table = context.Range(0, Rows).HashPartition(n => new Shy(), 4).Materialize();

        Assert.Equal(isRecorded, Shy.WasAsked);
    }

    private HeavyKey[] Shuffle(Func<IQueryable<long>, IQueryable<long>> partition)
    {
        using DryadContext context = _jobs.Open(new() { Parallelism = 2 });
        using DryadTable<long> table = partition(context.Range(0, Rows)).Materialize();
        return [.. _jobs.Last.Attempts.Select(attempt => attempt.End.HeavyKey).OfType<HeavyKey>()];
    }

    private sealed class Shy
    {
        public static bool WasAsked { get; set; }

        public override bool Equals(object obj) => obj is Shy;

        public override int GetHashCode() => 1;

        public override string ToString()
        {
            WasAsked = true;
            throw new InvalidOperationException();
        }
    }
}
