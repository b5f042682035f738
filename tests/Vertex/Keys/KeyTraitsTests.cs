using System.Collections.Immutable;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex.Tests;

public sealed class KeyTraitsTests
{
    [Theory]
    [InlineData(typeof(int[]), "Int32[] is compared by reference")]
    [InlineData(typeof(Hashed<int[]>), "by reference")]
    [InlineData(typeof(List<int>), "by reference")]
    [InlineData(typeof(ImmutableArray<int>), "by reference")]
    [InlineData(typeof((int, Sealed<byte[]>)?), ".Item2.Value has the type Byte[], which is compared by reference")]
    [InlineData(typeof(KeyValuePair<int, Inline>), "an inline array")]
    public void KeyThatComparesByReference_IsRefused(Type key, string expected) => Assert.Contains(expected, KeyTraits.Refusal(key, null));

    [Theory]
    [InlineData(typeof(int), true, true, false)]
    [InlineData(typeof(DayOfWeek?), true, true, false)]
    [InlineData(typeof(double), true, false, false)]
    [InlineData(typeof((string, Guid)), true, true, true)]
    [InlineData(typeof((int, decimal)), true, false, true)]
    [InlineData(typeof(Sealed<string>), true, true, true)]
    [InlineData(typeof(Sealed<DateTime>), true, false, true)]
    [InlineData(typeof(Sealed<Uri>), false, false, true)]
    [InlineData(typeof(Unsealed), true, false, true)]
    [InlineData(typeof(Small), true, true, true)]
    [InlineData(typeof(KeyValuePair<int, int>), true, true, false)]
    [InlineData(typeof(OwnEquals), false, false, false)]
    [InlineData(typeof(InheritsOwnEquals), false, false, false)]
    [InlineData(typeof(Hashed<Uri>), true, false, false)]
    [InlineData(typeof(object), false, false, false)]
    [InlineData(typeof(IComparable), false, false, false)]
    public void Traits_FollowFromTheType(Type key, bool isStable, bool isIdentical, bool isMemberwise)
    {
        Assert.Null(KeyTraits.Refusal(key, null));
        Assert.Equal(
            (isStable, isIdentical, isMemberwise),
            (KeyTraits.IsStable(key, null), KeyTraits.EqualMeansIdentical(key, null), KeyTraits.HasMemberwiseEquality(key))
        );
    }

    [Fact]
    public void Comparer_ReplacesTheTypesOwnEquality()
    {
        var custom = EqualityComparer<int[]>.Create((a, b) => a.SequenceEqual(b), a => a.Length);

        Assert.Null(KeyTraits.Refusal(typeof(int[]), custom));
        Assert.False(KeyTraits.IsStable(typeof(int[]), custom));
        Assert.NotNull(KeyTraits.Refusal(typeof(int[]), EqualityComparer<int[]>.Default));
        Assert.NotNull(KeyTraits.Refusal(typeof(string), ReferenceEqualityComparer.Instance));
        Assert.True(KeyTraits.IsStable(typeof(string), StringComparer.CurrentCultureIgnoreCase));
        Assert.True(KeyTraits.EqualMeansIdentical(typeof(string), StringComparer.Ordinal));
        Assert.False(KeyTraits.EqualMeansIdentical(typeof(string), StringComparer.OrdinalIgnoreCase));
    }

    private sealed record Sealed<T>(T Value);

    private sealed record Hashed<T>(T Value) : IStableHash
    {
        public ulong GetStableHash() => 1;
    }

    private record Unsealed(int Value);

    private record struct Small(int Value);

    private record OwnEquals(int Value) : Unsealed(Value)
    {
        public virtual bool Equals(OwnEquals other) => Value % 2 == other?.Value % 2;

        public override int GetHashCode() => Value % 2;
    }

    private sealed record InheritsOwnEquals(int Value) : OwnEquals(Value);

    [InlineArray(2)]
    private struct Inline
    {
        private int _first;
    }
}
