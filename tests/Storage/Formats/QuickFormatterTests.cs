using System.Globalization;
using System.Text;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>The quick formatters give exactly the text of .NET's own.</summary>
public sealed class QuickFormatterTests
{
    private readonly Random _random = new(5);

    [Fact]
    public void Doubles() =>
        AreAsInDotNet<double>(
            [0, -0.0, 1e-4, 9.9999e-5, 1e9, 999_999_999.999999, 0.1 + 0.2, 100, double.NaN, double.NegativeInfinity, double.Epsilon],
            () => _random.Next(8) == 0 ? BitConverter.Int64BitsToDouble(_random.NextInt64()) : Digits() / Math.Pow(10, _random.Next(10))
        );

    [Fact]
    public void Decimals() =>
        AreAsInDotNet(
            [0m, new(0, 0, 0, true, 2), 1.00m, ulong.MaxValue, -1e-28m, decimal.MaxValue, decimal.MinValue],
            () => Digits() * new decimal(_random.Next(1, 20), 0, 0, false, (byte)_random.Next(29))
        );

    [Fact]
    public void Times()
    {
        AreAsInDotNet([DateTime.MinValue, DateTime.MaxValue], () => new DateTime(Ticks(), (DateTimeKind)_random.Next(3)));
        AreAsInDotNet([DateTimeOffset.MinValue], () => new DateTimeOffset(Ticks(), TimeSpan.FromMinutes(30 * _random.Next(-20, 20))));
    }

    private static void AreAsInDotNet<T>(T[] edges, Func<T> next)
        where T : IFormattable
    {
        ValueFormatter<T> format = ValueFormatter.For<T>(CultureInfo.InvariantCulture);
        byte[] text = new byte[64];
        foreach (T value in edges.Concat(Enumerable.Range(0, 20_000).Select(_ => next())))
        {
            string expected = value.ToString(ValueFormatter.FormatOf(typeof(T)), CultureInfo.InvariantCulture);
            Assert.True(format(value, text, out int length));
            Assert.Equal(expected, Encoding.UTF8.GetString(text, 0, length));
            Assert.False(format(value, text.AsSpan(0, length - 1), out _));
        }
    }

    private long Digits() => _random.NextInt64(long.MinValue, long.MaxValue) >> _random.Next(64);

    private long Ticks()
    {
        long ticks = _random.NextInt64(TimeSpan.TicksPerDay, DateTime.MaxValue.Ticks - TimeSpan.TicksPerDay);
        return ticks - (ticks % (long)Math.Pow(10, _random.Next(10)));
    }
}
