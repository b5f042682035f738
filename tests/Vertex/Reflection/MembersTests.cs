using System.Reflection;

namespace DryadNet.Vertex.Tests;

public sealed class MembersTests
{
    [Theory]
    [InlineData(typeof((int, string)), "Item1", "Item2")]
    [InlineData(typeof(Tuple<int, string>), "m_Item1", "m_Item2")]
    [InlineData(typeof(KeyValuePair<int, string>), "key", "value")]
    [InlineData(typeof(Derived), "B", "A")]
    [InlineData(typeof(Pair<string>), "Left", "Right")]
    public void Constructor_ThatOnlyStores_GivesTheFieldOfEachParameter(Type type, params string[] fields) =>
        Assert.Equal(fields, Members.TrivialConstructor(type.GetConstructors().Single()).Select(field => field.SourceName()));

    [Theory]
    [InlineData(typeof(StoresTwice))]
    [InlineData(typeof(Drops))]
    [InlineData(typeof(Overwrites))]
    [InlineData(typeof(Checks))]
    [InlineData(typeof(Allocates))]
    [InlineData(typeof(Converts))]
    public void Constructor_ThatDoesMore_IsNotTrivial(Type type) =>
        Assert.Null(Members.TrivialConstructor(type.GetConstructors().Single()));

    [Fact]
    public void InheritedGetter_GivesTheFieldThatTheConstructorSets()
    {
        FieldInfo[] fields = Members.TrivialConstructor(typeof(Derived).GetConstructors().Single());

        Assert.Equal(fields[1], Members.TrivialGetter(typeof(Derived).GetProperty("A")));
        Assert.Equal(fields[1], Members.TrivialSetter(typeof(Derived).GetProperty("A")));
    }

    [Fact]
    public void Getter_IsTrivial_UnlessItCanBeOverridden()
    {
        Assert.NotNull(Members.TrivialGetter(typeof(KeyValuePair<int, string>).GetProperty("Value")));
        Assert.True(Members.TrivialGetter(typeof(Base).GetProperty(nameof(Base.Shared))).IsStatic);
        Assert.Null(Members.TrivialGetter(typeof(Base).GetProperty(nameof(Base.Open))));
        Assert.Null(Members.TrivialGetter(typeof(IGrouping<int, int>).GetProperty("Key")));
    }

    private record Base(int A)
    {
        public static int Shared { get; set; }

        public virtual int Open { get; set; }
    }

    private sealed record Derived(string B, int A) : Base(A);

    private record struct Pair<T>(T Left, T Right);

    private sealed record StoresTwice(int A)
    {
        public int B { get; } = A;
    }

    private sealed class Drops
    {
        public Drops(int value) => _ = value;
    }

    private sealed class Overwrites
    {
        public Overwrites(int value)
        {
            Value = value;
            Value = 1;
        }

        public int Value { get; }
    }

    private sealed class Checks(string value)
    {
        public string Value { get; } = value ?? throw new ArgumentNullException(nameof(value));
    }

    private sealed record Allocates(int A)
    {
        public List<int> Items { get; } = [];
    }

    private sealed class Converts(string value)
    {
        public object Value { get; } = value;
    }
}
