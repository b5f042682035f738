namespace DryadNet.Tests.Operators;

public sealed class SampleTests
{
    private static readonly int[] Numbers = [.. Enumerable.Range(0, 5000)];

    [Fact]
    public void Sample_DependsOnlyOnTheSeedAndThePosition()
    {
        Linq.Same(Numbers, q => q.Sample(0.1, seed: 7));
        Linq.Same(Numbers, q => q.CountBy(n => n * 7 % 1000).SplitSample(0.5, seed: -1).Others);
        Linq.Same(Numbers, q => q.Take(3).Select(n => n + q.Sample(0.2, 3).Count()));
        Assert.Equal(Numbers.AsQueryable().Sample(0.1, 7).Select(n => -n), Numbers.AsQueryable().Select(n => -n).Sample(0.1, 7));
    }

    // Worked out from the definition of SplitMix64. A release that changed them would change its users' samples.
    [Fact]
    public void Seed_KeepsItsSample() => Assert.Equal([3, 13, 14, 16, 18, 29], Numbers.AsQueryable().Sample(0.1, seed: 42).Take(6));

    [Theory]
    [InlineData(0, 0, 0)]
    [InlineData(0.01, 900, 1100)]
    [InlineData(0.5, 49_500, 50_500)]
    [InlineData(1, 100_000, 100_000)]
    public void SplitSample_DividesTheElementsByTheFraction(double fraction, int least, int most)
    {
        using DryadContext context = Contexts.Create();

        (IQueryable<long> taken, IQueryable<long> others) = context.Range(0, 100_000).SplitSample(fraction, seed: 1);

        Assert.InRange(taken.Count(), least, most);
        Assert.Equal(Enumerable.Range(0, 100_000).Select(n => (long)n), taken.Concat(others).Order());
    }

    [Fact]
    public void NeighbouringSeeds_GiveIndependentSamples()
    {
        IQueryable<int> numbers = Numbers.AsQueryable();

        Assert.All(
            [-1, 0, 1],
            shift => Assert.InRange(numbers.Sample(0.5, 1).Intersect(numbers.Sample(0.5, 2).Select(n => n + shift)).Count(), 1150, 1350)
        );
    }

    [Theory]
    [InlineData(-0.1)]
    [InlineData(5)]
    [InlineData(double.NaN)]
    public void FractionOutOfRange_IsRefusedAtTheCall(double fraction) =>
        Assert.Throws<ArgumentOutOfRangeException>(nameof(fraction), () => Numbers.AsQueryable().SplitSample(fraction, 0));
}
