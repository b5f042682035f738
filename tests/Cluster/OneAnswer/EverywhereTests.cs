namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class EverywhereTests(Everywhere everywhere)
{
    [Fact]
    public void Workers_KeepTheirOwnEnvironmentVariables() =>
        Assert.Equal("Asia/Kathmandu", everywhere.OnCluster.Range(0, 1).Select(_ => Environment.GetEnvironmentVariable("TZ")).Single());

    [Fact]
    public void SortThatSpills_GivesTheAnswerOfLinq() => everywhere.Same(Enumerable.Range(0, 30_000), q => q.OrderBy(n => $"{n}"));
}
