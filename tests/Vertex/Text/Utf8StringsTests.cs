using System.Globalization;

namespace DryadNet.Vertex.Tests;

/// <summary>Each method on UTF-8 against the method of string that it stands for, errors included.</summary>
public sealed class Utf8StringsTests : IDisposable
{
    private static readonly string[] Pieces =
    [
        "a",
        "b",
        "0",
        "7",
        "-",
        ".",
        " ",
        " ",
        ",",
        "\0",
        "é",
        "ß",
        "中",
        "\uD7FF",
        "\uE000",
        "\uFFFD",
        "😀",
        "𐀀",
        "abcdefghijklmnop",
        "123456",
    ];

    private readonly TextArena _arena = new();
    private readonly Random _random = new(2008);

    public void Dispose() => _arena.Dispose();

    [Fact]
    public void Split_GivesThePiecesOfStringSplit() =>
        ForTexts(
            (value, text) =>
            {
                Same(
                    () => string.Join('|', value.Split(' ')),
                    () =>
                    {
                        var pieces = new List<string>();
                        Utf8Text local = text;
                        for (var splitter = new Utf8Splitter(in local, ' '); splitter.Next(out Utf8Text piece);)
                        {
                            pieces.Add(Utf8Strings.DecodeSlice(piece));
                        }

                        return string.Join('|', pieces);
                    }
                );
                int index = _random.Next(-1, 4);
                Same(() => value.Split('\0')[index], () => Utf8Strings.DecodeSlice(Utf8Strings.Field(text, '\0', index)));
                Same(() => value.Split(',').Length, () => Utf8Strings.FieldCount(text, ','));
            }
        );

    [Fact]
    public void Substring_CutsAtCodeUnits_EvenThroughASurrogatePair() =>
        ForTexts(
            (value, text) =>
            {
                (int start, int length) = (_random.Next(-1, 8), _random.Next(-1, 20));
                Same(
                    () => value.Substring(start, length),
                    () => Utf8Strings.DecodeSlice(Utf8Strings.Substring(text, start, length, _arena))
                );
                Same(() => value.Substring(start), () => Utf8Strings.DecodeSlice(Utf8Strings.Substring(text, start, _arena)));
                Same(() => value.Length, () => Utf8Strings.Length(text));
            }
        );

    [Fact]
    public void Searches_AgreeWithString() =>
        ForTexts(
            (value, text) =>
            {
                string part = Pieces[_random.Next(Pieces.Length)];
                Same(() => value.Contains(part), () => Utf8Strings.Contains(text, part));
                Same(() => value.Contains(part[^1]), () => Utf8Strings.Contains(text, part[^1]));
                Same(() => value.StartsWith(part[0]), () => Utf8Strings.StartsWith(text, part[0]));
                Same(() => string.IsNullOrEmpty(value), () => Utf8Strings.IsNullOrEmpty(text));
            }
        );

    [Fact]
    public void Parsing_AgreesWithString() =>
        ForTexts(
            (value, text) =>
            {
                CultureInfo culture = _random.Next(2) == 0 ? CultureInfo.InvariantCulture : CultureInfo.GetCultureInfo("de-DE");
                Same(() => int.Parse(value, culture), () => Utf8Strings.ParseInt32(text, culture));
                Same(() => long.Parse(value, culture), () => Utf8Strings.ParseInt64(text, culture));
                Same(() => double.Parse(value, culture), () => Utf8Strings.ParseDouble(text, culture));
            }
        );

    [Fact]
    public void EqualityAndOrder_AreOrdinal() =>
        ForTexts(
            (value, text) =>
            {
                string other = _random.Next(3) == 0 ? value : value?[.._random.Next(value.Length + 1)] + Next();
                other =
                    other is [.., >= '\uD800' and <= '\uDBFF']
                    || other is null
                    || !other.EnumerateRunes().Contains(System.Text.Rune.ReplacementChar)
                        ? other
                        : value;
                Utf8Text otherText = Utf8Strings.Encode(other, _arena);
                int order = Math.Sign(string.CompareOrdinal(value, other));
                Assert.Equal(value == other, Utf8Strings.Equal(text, other));
                Assert.Equal(value == other, text.Equals(otherText));
                Assert.Equal(order, Math.Sign(Utf8Order.Compare(text, otherText)));
                Assert.True(order * Utf8Order.Prefix(text).CompareTo(Utf8Order.Prefix(otherText)) >= 0);
                Assert.True(order * SortPrefix.OfOrdinal(value).CompareTo(SortPrefix.OfOrdinal(other)) >= 0);
                Assert.True(order != 0 || (text.Hash() == otherText.Hash() && Utf8Order.Prefix(text) == Utf8Order.Prefix(otherText)));
            }
        );

    private static void Same<T>(Func<T> expected, Func<T> actual)
    {
        static object Outcome(Func<T> run)
        {
            try
            {
                return run();
            }
            catch (SystemException error)
            {
                return error.GetType();
            }
        }

        Assert.Equal(Outcome(expected), Outcome(actual));
    }

    private string Next() =>
        string.Concat(Enumerable.Range(0, _random.Next(_random.Next(12) + 1)).Select(_ => Pieces[_random.Next(Pieces.Length)]));

    /// <summary>Whole texts, null, and substrings that may start or end in half a pair.</summary>
    private void ForTexts(Action<string, Utf8Text> check)
    {
        for (int i = 0; i < 4000; i++)
        {
            string value = i % 100 == 0 ? null : Next();
            value = i % 3 == 0 && value is { Length: > 2 } ? value[1..^1] : value;
            check(value, Utf8Strings.Encode(value, _arena));
        }
    }
}
