using System.Globalization;
using System.Numerics;
using System.Text;

namespace DryadNet.Vertex.Tests;

public sealed class KeyComparerTests
{
    [Fact]
    public void EqualKeys_WithOtherBits_HashAlike()
    {
        AssertAlike(0.0, -0.0);
        AssertAlike(float.NaN, BitConverter.Int32BitsToSingle(0x7FC00123));
        AssertAlike(1.0m, 1.0000000000000000000000000000m);
        AssertAlike(0.0m, new decimal(0, 0, 0, true, 3));
        AssertAlike(new DateTime(5, DateTimeKind.Utc), new DateTime(5, DateTimeKind.Local));
        AssertAlike(DateTimeOffset.UnixEpoch, DateTimeOffset.UnixEpoch.ToOffset(TimeSpan.FromHours(2)));
        AssertAlike(new { A = (double?)0.0, B = Tuple.Create(1.0m) }, new { A = (double?)-0.0, B = Tuple.Create(1.00m) });
        AssertAlike(new KeyValuePair<string, double>("a", 0.0), new("a", -0.0));
        AssertAlike<object>(new Square("a", 0.0), new Square("a", -0.0));
        AssertAlike<Figure>(new Labelled("a", new Caseless("X")), new Labelled("a", new Caseless("x")));
        AssertAlike((1, new Caseless("A")), (1, new Caseless("a")));
        AssertAlike(
            "é",
            "E",
            StringComparer.Create(CultureInfo.InvariantCulture, CompareOptions.IgnoreCase | CompareOptions.IgnoreNonSpace)
        );
        AssertAlike("é", "e\u0301", StringComparer.InvariantCulture);
        AssertAlike("", "\u200D", StringComparer.InvariantCulture);
        AssertAlike("a02", "a2", StringComparer.Create(CultureInfo.InvariantCulture, CompareOptions.NumericOrdering));
        AssertAlike(null, null, StringComparer.OrdinalIgnoreCase);
        AssertAlike<int[]>([1], [1], EqualityComparer<int[]>.Create((a, b) => a[0] == b[0], a => a[0]));
    }

    [Fact]
    public void EachLevelOfSpilling_SpreadsThePartitionOfTheLevelBefore()
    {
        ulong[] hashes =
        [
            .. Enumerable.Range(0, 1 << 22).Select(n => StableHash.OfKey(n * 1024L)).Where(h => StableHash.Partition(h, 2) == 0),
        ];
        for (int level = 0; level < 3; level++)
        {
            ILookup<int, ulong> parts = hashes.ToLookup(hash => HashBits.SpillPartition(hash, level));
            Assert.Equal(HashBits.Fanout, parts.Count);
            Assert.All(parts, part => Assert.InRange(part.Count() * (double)HashBits.Fanout / hashes.Length, 0.5, 1.5));
            hashes = [.. parts[0]];
        }
    }

    [Fact]
    public void OrdinalIgnoreCase_HashesEveryCasePairAlike()
    {
        IEnumerable<string> letters = Enumerable.Range(0, 0x20000).Where(Rune.IsValid).Select(char.ConvertFromUtf32);
        Assert.DoesNotContain(
            letters.GroupBy(letter => letter, StringComparer.OrdinalIgnoreCase),
            same => same.DistinctBy(StableHash.OfIgnoringCase).Count() > 1
        );
    }

    [Fact]
    public void Routes_AreTheSameInAnotherProcess() => Assert.Equal(Routes(""), OtherProcess.Run(Routes));

    // Stored tables depend on these. A change needs a new StableHash.Version.
    [Fact]
    public void Routes_MatchTheFixture() =>
        Assert.Equal(
            File.ReadAllText(
                Path.Combine(TestEnvironment.RepositoryRoot, "tests", "Vertex", "Keys", "Fixtures", $"routes-v{StableHash.Version}.txt")
            ),
            Routes("")
        );

    [Fact]
    public unsafe void Route_AgreesWithTheInlinedHashes()
    {
        Assert.Equal(StableHash.OfKey(-5), Route(-5));
        Assert.Equal(StableHash.OfKey(-5), Route<int?>(-5));
        Assert.Equal(StableHash.OfKey(5), Route(DayOfWeek.Friday));
        Assert.Equal(StableHash.OfKey(1.5m), Route(1.5m));
        Assert.Equal(default(Utf8Text).Hash(), Route<string>(null));
        foreach (string text in new[] { "", "é", new('x', 15), new('x', 16), new('€', 170), new('€', 171) })
        {
            byte[] utf8 = [.. Encoding.UTF8.GetBytes(text), 0];
            fixed (byte* bytes = utf8)
            {
                Assert.Equal(new Utf8Text(bytes, utf8.Length - 1).Hash(), Route(text));
            }
        }
    }

    [Fact]
    public void RegularKeys_SpreadEvenly()
    {
        AssertSpread(i => i * 1024);
        AssertSpread(i => ((long)i << 32) | (uint)i);
        AssertSpread(i => (double)i);
        AssertSpread(i => i / 100m);
        AssertSpread(i => (i % 128, i / 128));
        AssertSpread(i => new KeyValuePair<string, int>("same", i));
        AssertSpread<Figure>(i => new Square("same", i));
        AssertSpread(i => new Hashed(i));
    }

    [Fact]
    public void KeyWithoutStableHash_SpreadsLocally_AndGoesToOnePartitionWhenDistributed()
    {
        Caseless[] keys = [.. Enumerable.Range(0, 100).Select(i => new Caseless($"{i}"))];
        var local = new KeyComparer<Caseless>(null, distributed: false);
        var distributed = new KeyComparer<Caseless>(null, distributed: true);

        Assert.InRange(keys.DistinctBy(local.Route).Count(), 90, 100);
        Assert.InRange(keys.DistinctBy(distributed.Hash).Count(), 90, 100);
        Assert.Single(keys.DistinctBy(distributed.Route));
    }

    [Fact]
    public void OpenKey_ThatTurnsOutToCompareByReference_Throws()
    {
        var keys = new KeyComparer<(int, object)>(null, distributed: false);
        Assert.Contains("Int32[] is compared by reference", Assert.Throws<DryadException>(() => keys.Hash((1, new int[1]))).Message);
        Assert.Throws<DryadException>(() => keys.Route((1, new object())));
    }

    private static ulong Route<T>(T key, IEqualityComparer<T> comparer = null) =>
        new KeyComparer<T>(comparer, distributed: true).Route(key);

    private static string Routes(string unused) =>
        string.Concat(
            new[]
            {
                Route(true),
                Route('c'),
                Route(-7L),
                Route(2.5),
                Route(-1.50m),
                Route("text"),
                Route("a longer piece of text"),
                Route(new DateOnly(2020, 1, 2)),
                Route(new Guid("00112233-4455-6677-8899-aabbccddeeff")),
                Route(BigInteger.Pow(3, 99)),
                Route(("a", 1)),
                Route(new { A = "a", B = (int?)null }),
                Route<Figure>(new Square("a", 1)),
                Route<object>("a"),
                Route<object>(DBNull.Value),
                Route(typeof(int)),
                Route(new Version(1, 2)),
                Route(new Hashed(1)),
                Route((2, new Caseless("a"))),
                Route("Straße", StringComparer.OrdinalIgnoreCase),
                Route("abc", new ByLength()),
            }.Select(hash => $"{hash:x16}\n")
        );

    private static void AssertAlike<T>(T a, T b, IEqualityComparer<T> comparer = null)
    {
        foreach (KeyComparer<T> keys in new KeyComparer<T>[] { new(comparer, distributed: false), new(comparer, distributed: true) })
        {
            Assert.True(keys.Equals(a, b));
            Assert.Equal((keys.Hash(a), keys.Route(a)), (keys.Hash(b), keys.Route(b)));
        }
    }

    private static void AssertSpread<T>(Func<int, T> key)
    {
        var keys = new KeyComparer<T>(null, distributed: true);
        T[] all = [.. Enumerable.Range(0, 16_000).Select(key)];
        Assert.All(all.CountBy(one => StableHash.Partition(keys.Route(one), 16)), partition => Assert.InRange(partition.Value, 850, 1150));
        Assert.InRange(all.DistinctBy(one => keys.Hash(one) & 0xFFFFFF).Count(), 15_900, 16_000);
    }

    private abstract record Figure(string Name);

    private sealed record Square(string Name, double Side) : Figure(Name);

    private sealed record Labelled(string Name, Caseless Label) : Figure(Name);

    private sealed record Caseless(string Text)
    {
        public bool Equals(Caseless other) => StringComparer.OrdinalIgnoreCase.Equals(Text, other?.Text);

        public override int GetHashCode() => StringComparer.OrdinalIgnoreCase.GetHashCode(Text);
    }

    private sealed record Hashed(int Id) : IStableHash
    {
        public bool Equals(Hashed other) => Id == other?.Id;

        public override int GetHashCode() => Id;

        public ulong GetStableHash() => (ulong)Id;
    }

    private sealed class ByLength : IStableHashComparer<string>
    {
        public bool Equals(string x, string y) => x?.Length == y?.Length;

        public int GetHashCode(string obj) => obj.Length;

        public ulong GetStableHash(string value) => (ulong)value.Length;
    }
}
