using System.Globalization;
using System.Text;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Tests.Formats;

public sealed class ValueParserTests
{
    private static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

    [Fact]
    public void Numbers_AreThoseOfTheBaseLibrary_BitForBit()
    {
        var random = new Random(3);
        for (int round = 0; round < 20_000; round++)
        {
            string text =
                (round % 3 == 0 ? "-" : "")
                + string.Concat(random.GetItems("000123456789999999.e-".AsSpan(0, round % 5 == 0 ? 21 : 19), random.Next(22)));

            // The base library does not read a minus sign after a fraction.
            text = text.Contains('.') ? text.TrimEnd('-') : text;
            bool isDouble = double.TryParse(text, NumberStyles.Float, Invariant, out double real);
            bool isDecimal = decimal.TryParse(text, NumberStyles.Float, Invariant, out decimal exact);

            Assert.Equal(
                isDouble ? BitConverter.DoubleToInt64Bits(real) : null,
                Parse<double>(text) is { } d ? BitConverter.DoubleToInt64Bits(d) : (long?)null
            );
            Assert.Equal(isDecimal ? decimal.GetBits(exact) : null, Parse<decimal>(text) is { } m ? decimal.GetBits(m) : null);
            if (!text.Contains('.'))
            {
                Assert.Equal(long.TryParse(text, out long whole) ? whole : null, Parse<long>(text));
                Assert.Equal(ushort.TryParse(text, out ushort small) ? small : null, Parse<ushort>(text));
            }
        }
    }

    [Fact]
    public void ShortNumber_WithAnyOtherByteInAnyPlace_IsRefused()
    {
        ValueParser<decimal> parser = ValueParser.For<decimal>(null);
        foreach (byte other in Enumerable.Range(0, 256).Where(code => !"0123456789.eE".Contains((char)code)).Select(code => (byte)code))
        {
            for (int place = 1; place < 7; place++)
            {
                byte[] text = [.. "19.09199"u8];
                text[place] = other;
                Assert.False(parser.TryParse(text, out _), $"{other} at {place}");
            }
        }
    }

    [Fact]
    public void LongInteger_IsReadToTheEndsOfItsRange_AndRefusedWithAnyOtherByte()
    {
        string[] texts = ["9223372036854775807", "-9223372036854775808", "9223372036854775808", "18446744073709551617", "-12345678"];
        Assert.Equal([long.MaxValue, long.MinValue, null, null, -12_345_678], texts.Select(text => Parse<long>(text)));
        Assert.Equal([long.MaxValue, null, 1UL << 63, null, null], texts.Select(text => Parse<ulong>(text)));

        ValueParser<long> parser = ValueParser.For<long>(null);
        foreach (byte other in "/:a\0\t-"u8.ToArray().Append((byte)0xB1))
        {
            for (int place = 1; place < 17; place++)
            {
                byte[] text = [.. "123456789012345678"u8];
                text[place] = other;
                Assert.False(parser.TryParse(text, out _), $"{other} at {place}");
            }
        }
    }

    [Fact]
    public void IsoTimes_AreThoseOfTheBaseLibrary()
    {
        var random = new Random(4);
        for (int round = 0; round < 2000; round++)
        {
            string text =
                $"{random.Next(10_000):D4}-{random.Next(14):D2}-{random.Next(33):D2}"
                + $"T{random.Next(24):D2}:{random.Next(61):D2}:{random.Next(60):D2}"
                + $".{random.Next():D9}"[..(round % 4 == 0 ? 0 : random.Next(2, 10))]
                + random.GetItems(["", "Z", "+02:00"], 1)[0];
            bool valid = DateTime.TryParse(text, Invariant, DateTimeStyles.AdjustToUniversal, out DateTime time);

            Assert.Equal(valid ? time.ToString("O") : null, Parse<DateTime>(text)?.ToString("O"));
        }
    }

    [Theory]
    [InlineData("838:59:59", "34.22:59:59")]
    [InlineData("-26:03:00", "-1.02:03:00")]
    [InlineData("3 days", "3.00:00:00")]
    [InlineData("3 days 01:00:00", "3.01:00:00")]
    [InlineData("1 day, 2:03:04.5", "1.02:03:04.5000000")]
    [InlineData("0 days 00:00:00.000000100", "00:00:00.0000001")]
    [InlineData("-1 days +23:00:00", "-01:00:00")]
    [InlineData("-1 day, 23:00:00", "-01:00:00")]
    [InlineData("-1 days -02:00:00", "-1.02:00:00")]
    [InlineData("P1DT2H3M4S", "1.02:03:04")]
    [InlineData("P-1DT23H0M0S", "-01:00:00")]
    [InlineData("-PT93784.25S", "-1.02:03:04.2500000")]
    [InlineData("PT-1H-30M", "-01:30:00")]
    [InlineData("", null)]
    [InlineData("P", null)]
    [InlineData("P1M", null)]
    [InlineData("P1DT", null)]
    [InlineData("1 mon 3 days", null)]
    [InlineData("25:00", null)]
    [InlineData("25:61:00", null)]
    [InlineData("99999999 days", null)]
    public void Durations_AreReadAsDatabasesAndPandasWriteThem(string text, string? expected) =>
        Assert.Equal(expected, Parse<TimeSpan>(text)?.ToString());

    [Theory]
    [InlineData("1,5", null)]
    [InlineData("1,234", null)]
    [InlineData("1,5", "en-US")]
    [InlineData("0,123", "en-US")]
    [InlineData("1234,567", "en-US")]
    [InlineData("1.5", "de-DE")]
    [InlineData("12%", null)]
    [InlineData("2024-", null)]
    [InlineData("", null)]
    public void NumberWithASeparatorOutOfPlace_IsRefused(string text, string? culture) =>
        Assert.Equal((null, null, null), (Parse<double>(text, culture), Parse<decimal>(text, culture), Parse<int>(text, culture)));

    [Theory]
    [InlineData("03/04/2025", null)]
    [InlineData("3-Apr-25", null)]
    [InlineData("April 2025", null)]
    [InlineData("April 2025", "en-US")]
    [InlineData("April 3", "en-US")]
    [InlineData("Thursday, April 3 10:30", "en-US")]
    [InlineData("3/4 10:30", "en-US")]
    [InlineData("10:30:15", "en-US")]
    [InlineData("13/04/2025", "en-US")]
    [InlineData("2025-04", null)]
    [InlineData("45750", "en-US")]
    public void DateThatWouldNeedAGuess_IsRefused(string text, string? culture) => Assert.Null(Parse<DateTime>(text, culture));

    [Fact]
    public void OtherValues_AreNotStretched()
    {
        Assert.Null(Parse<int>("1.000"));
        Assert.Equal(TimeSpan.FromHours(25), Parse<TimeSpan>("25:00:00"));
        Assert.Null(Parse<Color>("Red,Green"));
        Assert.Null(Parse<DateOnly>("2025-01-01 10:00:00"));
        Assert.Equal(double.NegativeInfinity, Parse<double>("-inf"));
        Assert.Equal(1234567, Parse<int>("12,34,567", "en-IN"));
    }

    private static T? Parse<T>(string text, string? culture = null)
        where T : struct =>
        ValueParser.For<T>(culture is null ? null : new CultureInfo(culture)).TryParse(Encoding.UTF8.GetBytes(text), out T value)
            ? value
            : null;
}
