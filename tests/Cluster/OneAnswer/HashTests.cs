namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class HashTests(Everywhere everywhere)
{
    private static readonly string[] Words = [.. Enumerable.Range(0, 400).Select(n => $"word {n % 100}")];

    [Fact]
    public void HashOfOneProcess_InARowOrKey_IsRefused()
    {
        Func<string, int> hash = s => StringComparer.Ordinal.GetHashCode(s);
        everywhere.Refused(Words, q => q.Select(s => s.GetHashCode()).Distinct().Count(), "GetHashCode", "DryadHash");
        everywhere.Refused(Words, q => q.GroupBy(s => HashCode.Combine(s, 1) % 8).Count(), "HashCode.Combine", "DryadHash");
        everywhere.Refused(Words, q => q.Where(s => hash(s) % 10 == 0), "StringComparer.GetHashCode");
        everywhere.Refused(Words, q => q.Map(MinHash), "HashCode.Combine in HashTests.MinHash");
        everywhere.Refused(Words, q => q.Map(s => s.Split().Min(word => (word, 1).GetHashCode())), "DryadHash");
        everywhere.Refused(Words, q => q.FlatMap(Bands), "DryadHash");
        everywhere.Refused(Words, q => q.Select(s => new Sketch(s).Bucket), "DryadHash");
        everywhere.Refused(Words, q => q.Map(s => s.GetHashCode() % 2 == 0 ? "A" : "B"), "DryadHash");
    }

    [Fact]
    public void HashThatStaysInItsProcess_OrIsTheSameInAll_IsAllowed() =>
        everywhere.Same(
            Words,
            q =>
                q.Select(s => new
                {
                    Length = s.Length.GetHashCode(),
                    Own = new Name(s).GetHashCode() == new Name(s).GetHashCode(),
                    Count = Names(s),
                })
        );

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

    private static int[] MinHash(string text)
    {
        int[] signature = [.. Enumerable.Repeat(int.MaxValue, 4)];
        foreach (string word in text.Split())
        {
            for (int i = 0; i < signature.Length; i++)
            {
                signature[i] = Math.Min(signature[i], HashCode.Combine(word, i));
            }
        }

        return signature;
    }

    private static IEnumerable<string> Bands(string text)
    {
        var hash = new HashCode();
        hash.Add(text);
        yield return $"band {hash.ToHashCode()}";
    }

    private static int Names(string text) => text.Split().Select(word => new Name(word)).Distinct().Count();

    private sealed class Sketch(string text)
    {
        public int Bucket { get; } = text.GetHashCode() & 7;
    }

    private sealed class Name(string text)
    {
        private readonly int _hash = text.GetHashCode();

        public override int GetHashCode() => _hash;

        public override bool Equals(object obj) => obj is Name other && other._hash == _hash && $"{other}" == text;

        public override string ToString() => text;
    }
}
