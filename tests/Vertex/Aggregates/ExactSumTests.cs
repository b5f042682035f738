namespace DryadNet.Vertex.Tests;

public sealed class ExactSumTests
{
    [Fact]
    public void DecimalSum_InAnyParts_HasTheValueAndScaleOfAddingInOrder()
    {
        var random = new Random(7);
        for (int round = 0; round < 500; round++)
        {
            decimal[] values =
            [
                .. Enumerable
                    .Range(0, random.Next(30))
                    .Select(_ => new decimal(random.Next(), random.Next(100), 0, random.Next(2) == 0, (byte)random.Next(14))),
            ];
            var total = default(DecimalSumState);
            foreach (decimal[] chunk in values.Chunk(random.Next(1, 8)))
            {
                var part = default(DecimalSumState);
                Array.ForEach(chunk, value => part.Add(value));
                total.Merge(part);
            }

            Assert.Equal(values.Sum().ToString(), total.Total.ToString());
        }
    }

    [Fact]
    public void Sums_OverflowOnlyIfTheTotalDoes()
    {
        (DecimalSumState money, IntegerSumState whole) = (default, default);
        foreach (int sign in new[] { 1, 1, 1, -1, -1 })
        {
            money.Add(sign * decimal.MaxValue);
            whole.Add(sign * long.MaxValue);
        }

        Assert.Equal((decimal.MaxValue, long.MaxValue), (money.Total, whole.Total));
        money.Add(0.4m);
        Assert.Equal(decimal.MaxValue, money.Total);
        money.Add(1);
        whole.Add(1);
        Assert.Throws<OverflowException>(() => money.Total);
        Assert.Throws<OverflowException>(() => whole.Total);
    }
}
