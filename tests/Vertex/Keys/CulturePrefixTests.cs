using System.Globalization;

namespace DryadNet.Vertex.Tests;

public sealed class CulturePrefixTests
{
    // Contractions, expansions, marks in either order, ignorables, kana and halves of surrogate pairs.
    private static readonly string[] Pieces =
    [
        .. "aAbcChHdDiIzZsS -_'09\0\u00AD\u200Dıİåäöéèßæœ\u0301\u0323\u0308ñяЯαあアｱ漢\uFDFA\uD83D\uDE00\uFFFF".Select(c => c.ToString()),
        "ch",
        "aa",
        "dzs",
        "😀",
        "the same long start of a text ",
        "a start after which the head is cut in the middle of the letter c",
        new('\u00AD', 62),
    ];

    [Theory]
    [InlineData("")]
    [InlineData("en-US")]
    [InlineData("cs-CZ")]
    [InlineData("da-DK")]
    [InlineData("fr-CA")]
    [InlineData("hu-HU")]
    [InlineData("ja-JP")]
    [InlineData("th-TH")]
    [InlineData("tr-TR")]
    public void Prefixes_NeverContradictTheComparer(string name)
    {
        var culture = CultureInfo.CurrentCulture = CultureInfo.GetCultureInfo(name);
        var random = new Random(3);
        string?[] texts = [null, .. Enumerable.Range(0, 4000).Select(_ => string.Concat(random.GetItems(Pieces, random.Next(5))))];
        foreach (StringComparer? given in new[] { null, StringComparer.Create(culture, false) })
        {
            Assert.True(CulturePrefix.Supports(given));
            IComparer<string?> comparer = given ?? (IComparer<string?>)Comparer<string?>.Default;
            string?[] sorted = [.. texts.Order(comparer)];
            ulong[] prefixes = Array.ConvertAll(sorted, text => CulturePrefix.Of(text, given));
            for (int i = 1; i < sorted.Length; i++)
            {
                if (comparer.Compare(sorted[i - 1], sorted[i]) == 0 ? prefixes[i - 1] != prefixes[i] : prefixes[i - 1] > prefixes[i])
                {
                    Assert.Fail(
                        $"{Codes(sorted[i - 1])} and {Codes(sorted[i])} have the prefixes {prefixes[i - 1]:X} and {prefixes[i]:X}."
                    );
                }
            }

            Assert.True(prefixes.Distinct().Count() > 1000);
        }
    }

    [Fact]
    public void OtherComparers_HaveNoSuchPrefix() =>
        Assert.All<object>(
            [
                StringComparer.OrdinalIgnoreCase,
                StringComparer.InvariantCultureIgnoreCase,
                StringComparer.Create(CultureInfo.InvariantCulture, CompareOptions.NumericOrdering),
                Comparer<string>.Create((a, b) => 0),
            ],
            comparer => Assert.False(CulturePrefix.Supports(comparer))
        );

    private static string Codes(string? text) => $"[{string.Join(' ', text?.Select(c => $"{(int)c:X}") ?? ["null"])}]";
}
