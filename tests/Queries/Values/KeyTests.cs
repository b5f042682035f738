using System.Globalization;
using System.Numerics;

namespace DryadNet.Tests.Values;

public sealed class KeyTests
{
    [Fact]
    public void EqualFloatsWithOtherBits_AreOneKey()
    {
        AreKeys(0.0, -0.0, double.NaN, BitConverter.Int64BitsToDouble(0x7FF8_0000_0000_0123), 1.0, double.NegativeInfinity);
        AreKeys<float?>(-0f, 0f, null, float.NaN, BitConverter.Int32BitsToSingle(0x7FC0_0123));
    }

    [Fact]
    public void EqualDecimalsOfOtherScales_AreOneKey() => AreKeys(1.00m, 1.0m, 1m, 0.0m, decimal.Negate(0m), 10m, decimal.MaxValue, -1m);

    [Fact]
    public void EqualTimes_AreOneKey()
    {
        var noon = new DateTime(2025, 6, 1, 12, 0, 0);
        AreKeys(DateTime.SpecifyKind(noon, DateTimeKind.Utc), noon, DateTime.SpecifyKind(noon, DateTimeKind.Local), noon.AddTicks(1));
        AreKeys(
            new DateTimeOffset(noon, TimeSpan.FromHours(2)),
            new DateTimeOffset(noon.AddHours(-2), TimeSpan.Zero),
            new DateTimeOffset(noon, TimeSpan.Zero)
        );
    }

    [Fact]
    public void CompositeKeys_CompareByTheirMembers()
    {
        AreKeys((1.0m, "a"), (1.00m, "a"), (1m, null), (1m, "A"), (0m, "b"));
        AreKeys(Tuple.Create(0.0, (int?)null), Tuple.Create(-0.0, (int?)null), null, Tuple.Create(0.0, (int?)0));
    }

    [Fact]
    public void OtherBuiltInKeys_Work()
    {
        AreKeys(Guid.Empty, new Guid(-1, 0, 0, new byte[8]), new Guid(1, 0, 0, new byte[8]), Guid.AllBitsSet);
        AreKeys(BigInteger.Pow(2, 100), -BigInteger.One, BigInteger.Pow(4, 50), BigInteger.Zero);
        AreKeys(ulong.MaxValue, 0UL, 1UL << 63);
    }

    [Fact]
    public void Strings_AreEqualOrdinally_AndSortByCulture() =>
        AreKeys("é", "e\u0301", "E", "e", null, "", "f", "\ud800", "\ud801", "a\0", "a");

    [Fact]
    public void OrdinalOrder_IsThatOfUtf16_AlsoForLinesOfAFile()
    {
        using var folder = new TempFolder();
        using DryadContext context = Contexts.Create();
        string[] lines = ["\uFF5E", "😀", "z", "", "é", "a long prefix that is shared \uFF5E", "a long prefix that is shared 😀"];
        IQueryable<string> read = context.ReadLines(folder.Write("lines.txt", string.Join('\n', lines)));
        Assert.Equal(lines.Order(StringComparer.Ordinal), read.Order(StringComparer.Ordinal));
    }

    [Theory]
    [InlineData("sv-SE")]
    [InlineData("de-DE")]
    [InlineData("tr-TR")]
    public void ClientsCulture_TravelsWithTheJob(string culture)
    {
        CultureInfo before = CultureInfo.CurrentCulture;
        CultureInfo.CurrentCulture = new CultureInfo(culture);
        try
        {
            Linq.Same(["z", "ä", "a", "i", "I"], q => q.Order().Select(s => s.ToUpper() + (s.Length / 2.0)));
        }
        finally
        {
            CultureInfo.CurrentCulture = before;
        }
    }

    [Fact]
    public void KeysWithTheirOwnEquality_Work_WithOrWithoutAStableHash()
    {
        AreKeys(new Version(1, 2), new Version(1, 2), new Version(1, 10), null);
        AreKeys(new Rounded(11), new Rounded(12), new Rounded(250), new Rounded(205), new Rounded(3));
    }

    [Fact]
    public void RecordsOfOtherTypes_AreOtherKeys() =>
        Linq.Same([new Animal("a"), new Dog("a"), new Animal("a"), new Dog("a")], q => q.CountBy(animal => animal));

    [Fact]
    public void BoxedKeys_CompareByValue() => Linq.Same(new object[] { 1, 1L, "1", 1, "1", 1.0 }, q => q.CountBy(value => value));

    [Fact]
    public void ArrayKeys_WithAComparer_AreAccepted() =>
        Linq.Same(Enumerable.Range(0, 200), q => q.GroupBy(n => new[] { n % 3, n % 2 }, new SameItems()).Select(g => g.Sum()));

    [Fact]
    public void Join_DropsNullKeys_ButNotKeysThatHoldANull()
    {
        string?[] texts = [null, "a", null];
        Linq.Same(texts, texts, (a, b) => a.Join(b, x => x, y => y, (x, y) => x + y));
        Linq.Same(texts, texts, (a, b) => a.Join(b, x => new { x }, y => new { x = y }, (x, y) => x + y));
    }

    [Fact]
    public void OneKeyWithMostRows_IsSortedGroupedAndJoinedWithinTheBudget()
    {
        int[] skewed = [.. Enumerable.Range(0, 60_000)];
        Linq.Same(skewed, q => q.OrderBy(n => n % 10 == 0 ? n : 0));
        Linq.Same(skewed, q => q.OrderBy(n => 0));
        Linq.Same(skewed, q => q.GroupBy(n => n % 10 == 0 ? n : 0).Select(g => g.Aggregate((a, n) => (a * 31) + n)));
        Linq.Same(skewed[..30], skewed, (a, b) => a.Join(b, x => x, y => y % 10 == 0 ? y : 0, (x, y) => x + y));
    }

    /// <summary>Grouping, joining and sorting by the keys give LINQ's answers, down to which of several equal keys survives.</summary>
    private static void AreKeys<T>(params T[] keys)
    {
        Linq.Same(keys, q => q.GroupBy(key => key).Select(g => new { g.Key, Count = g.Count() }));
        Linq.Same(keys, keys, (a, b) => a.Join(b, x => x, y => y, (x, y) => new { x, y }));
        Linq.Same(keys, q => q.OrderByDescending(key => key));
    }

    private record Animal(string Name);

    private sealed record Dog(string Name) : Animal(Name);

    private readonly record struct Rounded(int Value) : IStableHash, ISortPrefix, IComparable<Rounded>
    {
        public bool Equals(Rounded other) => Value / 10 == other.Value / 10;

        public override int GetHashCode() => Value / 10;

        public ulong GetStableHash() => (ulong)(Value / 10);

        public ulong GetSortPrefix() => (ulong)(Value / 100);

        public int CompareTo(Rounded other) => (Value / 10).CompareTo(other.Value / 10);
    }

    private sealed class SameItems : IEqualityComparer<int[]>
    {
        public bool Equals(int[]? x, int[]? y) => x.AsSpan().SequenceEqual(y);

        public int GetHashCode(int[] obj) => obj.Aggregate(0, HashCode.Combine);
    }
}
