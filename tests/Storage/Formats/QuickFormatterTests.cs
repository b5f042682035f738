using System.Globalization;
using System.Text;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>The quick formatters give exactly the text of .NET's own.</summary>
public sealed class QuickFormatterTests
{
    private readonly Random _random = new(5);

    [Fact]
    public void Integers()
    {
        AreAsInDotNet([0, 9, 10, 99_999_999, 100_000_000, 9_999_999_999_999_999, 10_000_000_000_000_000, long.MinValue], Digits);
        AreAsInDotNet([int.MinValue, int.MaxValue], () => (int)Digits());
        AreAsInDotNet([short.MinValue], () => (short)Digits());
        AreAsInDotNet([byte.MaxValue], () => (byte)Digits());
    }

    [Fact]
    public unsafe void PlainText_IsCopiedUnlessAnyByteIsSpecial()
    {
        byte* bytes = stackalloc byte[50];
        byte[] room = new byte[66];
        foreach (bool allowsNonAscii in (bool[])[false, true])
        {
            var plain = new PlainText(code => code is 0 or (byte)'"' or 127, allowsNonAscii);
            for (int round = 0; round < 20_000; round++)
            {
                var text = new Span<byte>(bytes, _random.Next(1, 51));
                text.Fill((byte)'a');
                byte odd = text[_random.Next(text.Length)] = (byte)_random.Next(256);
                bool isPlain = odd is not (0 or (byte)'"' or 127) && (odd < 128 || allowsNonAscii);

                Assert.Equal(odd < 128, new Utf8Text(bytes, text.Length).IsAscii);
                Assert.Equal(isPlain, plain.TryCopy(new Utf8Text(bytes, text.Length), room, out int length));
                Assert.True(!isPlain || text.SequenceEqual(room.AsSpan(0, length)));
                Assert.False(plain.TryCopy(new Utf8Text(bytes, text.Length), room.AsSpan(0, text.Length + 15), out _));
            }
        }
    }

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
        AreAsInDotNet([DateOnly.MinValue, DateOnly.MaxValue], () => DateOnly.FromDateTime(new DateTime(Ticks())));
        AreAsInDotNet([DateTimeOffset.MinValue], () => new DateTimeOffset(Ticks(), TimeSpan.FromMinutes(30 * _random.Next(-20, 20))));
    }

    private static void AreAsInDotNet<T>(T[] edges, Func<T> next)
        where T : IFormattable
    {
        ValueFormatter<T> format = ValueFormatter.For<T>(CultureInfo.InvariantCulture);
        byte[] text = new byte[64];
        int quick = 0;
        foreach (T value in edges.Concat(Enumerable.Range(0, 20_000).Select(_ => next())))
        {
            string expected = value.ToString(ValueFormatter.FormatOf(typeof(T)), CultureInfo.InvariantCulture);
            Assert.True(format(value, text, out int length));
            Assert.Equal(expected, Encoding.UTF8.GetString(text, 0, length));
            Assert.False(format(value, text.AsSpan(0, length - 1), out _));
            if ((length = QuickFormatters.Write(value, (byte)' ', text.AsSpan(0, QuickFormatters.RoomBytes))) > 0)
            {
                Assert.Equal(expected, Encoding.UTF8.GetString(text, 0, length));
                quick++;
            }
        }

        Assert.True(quick > 2000 || typeof(T) == typeof(DateTimeOffset), $"Only {quick} values were written quickly.");
    }

    private long Digits() => _random.NextInt64(long.MinValue, long.MaxValue) >> _random.Next(64);

    private long Ticks()
    {
        long ticks = _random.NextInt64(TimeSpan.TicksPerDay, DateTime.MaxValue.Ticks - TimeSpan.TicksPerDay);
        return ticks - (ticks % (long)Math.Pow(10, _random.Next(10)));
    }
}
