namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class HashTests(Everywhere everywhere)
{
    private static readonly string[] Words = [.. Enumerable.Range(0, 400).Select(n => $"word {n % 100}")];

    [Fact]
    public void DryadHash_IsTheSameEverywhere() => everywhere.Same(Words, q => q.Select(s => DryadHash.Of(ValueTuple.Create(s, 1), 7)));

    [Fact]
    public void DryadHash_OfEqualValues_IsEqual()
    {
        Assert.Equal(DryadHash.Of(1.0m), DryadHash.Of(1.00m));
        Assert.Equal(DryadHash.Of(0.0), DryadHash.Of(-0.0));
        Assert.Equal(DryadHash.Of("a"), DryadHash.Of<object>("a"));
        Assert.NotEqual(DryadHash.Of("a"), DryadHash.Of("a", seed: 1));
        Assert.NotEqual(DryadHash.Of((1, 2)), DryadHash.Of((2, 1)));
    }

    [Fact]
    public void DryadHash_NeverChanges() =>
        Assert.Equal([-2386029730029661895, -2648413868686725443], [DryadHash.Of("Oslo"), DryadHash.Of(0)]);

    [Fact]
    public void DryadHash_OfAList_SaysWhatToHash() =>
        Assert.Contains("tuple", Assert.Throws<ArgumentException>(() => DryadHash.Of(new List<int>())).Message);
}
