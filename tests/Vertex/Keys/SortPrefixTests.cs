namespace DryadNet.Vertex.Tests;

public sealed class SortPrefixTests
{
    [Fact]
    public void Prefixes_OrderAsTheDefaultComparerDoes()
    {
        double[] reals =
        [
            double.NaN,
            -double.NaN,
            double.NegativeInfinity,
            -1e300,
            -1,
            -double.Epsilon,
            -0.0,
            0.0,
            double.Epsilon,
            2.5,
            double.PositiveInfinity,
        ];
        Assert.All(
            reals.SelectMany(_ => reals, (a, b) => (a, b)),
            pair => Assert.Equal(Math.Sign(pair.a.CompareTo(pair.b)), Math.Sign(SortPrefix.Of(pair.a).CompareTo(SortPrefix.Of(pair.b))))
        );
        decimal[] money =
        [
            decimal.MinValue,
            -9e12m,
            -1.0000001m,
            -1m,
            -1.00m,
            -0.0000001m,
            0m,
            0.000001m,
            1m,
            1.000m,
            8999999999999.9999999m,
            9e12m,
            decimal.MaxValue,
        ];
        Assert.All(
            money.SelectMany(_ => money, (a, b) => (a, b)).Where(pair => pair.a <= pair.b),
            pair => Assert.True(SortPrefix.Of(pair.a) <= SortPrefix.Of(pair.b))
        );
    }

    [Theory]
    [InlineData(1, 0)]
    [InlineData(100, 10)]
    [InlineData(3, 62)]
    [InlineData(long.MaxValue, 1)]
    public void PrefixSort_IsStable(long distinct, int shift)
    {
        var random = new Random(3);
        SortEntry[] entries =
        [
            .. Enumerable.Range(0, 20_000).Select(i => new SortEntry { Prefix = (ulong)random.NextInt64(distinct) << shift, Index = i }),
        ];
        int[] expected = [.. entries.OrderBy(entry => entry.Prefix).Select(entry => entry.Index)];
        PrefixSort.Sort(entries, new SortEntry[entries.Length]);
        Assert.Equal(expected, entries.Select(entry => entry.Index));
    }
}
