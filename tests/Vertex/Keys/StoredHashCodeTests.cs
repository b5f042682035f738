using System.Xml.Linq;

namespace DryadNet.Vertex.Tests;

public sealed class StoredHashCodeTests
{
    [Fact]
    public void HashCodesThatAreFilledOnFirstUse_AreFoundInAnotherProcess()
    {
        HashSet<object> keys = [.. Keys()];

        Assert.All(keys, key => Assert.Null(KeyTraits.Refusal(key.GetType(), null)));
        Assert.Equal("0 missing", OtherProcess.Run(CountMissing, Convert.ToBase64String(Codec.Serialize(keys))));
    }

    [Theory]
    [InlineData(typeof(ByConstructor), "its field _hash")]
    [InlineData(typeof(ByHelper), "its field Hash")]
    [InlineData(typeof(OfNumbers), "its field _hash")]
    [InlineData(typeof(FromMinusOne), "its field _hash")]
    [InlineData(typeof((int, ByConstructor)), ".Item2 has the type ByConstructor")]
    public void HashCodesThatWouldTravel_AreRefusedInKeys(Type key, string expected) =>
        Assert.Contains(expected, KeyTraits.Refusal(key, null));

    [Theory]
    [InlineData(typeof(ById))]
    [InlineData(typeof(SameEverywhere))]
    [InlineData(typeof(XName))]
    public void HashCodesThatHoldEverywhere_AreNot(Type key) => Assert.Null(KeyTraits.Refusal(key, null));

    [Fact]
    public void FieldThatOthersSetToo_Travels() => Assert.Equal(7, Travel.AsElement(new Numbered { Number = 7 }).Number);

    private static object[] Keys() => [new Money("EUR"), new Flagged<string>("a"), new HttpMethod("purge"), XName.Get("a")];

    private static string CountMissing(string input) =>
        $"{Keys().Except(Codec.Deserialize<HashSet<object>>(Convert.FromBase64String(input))).Count()} missing";

    private abstract class Named(string name)
    {
        protected string Name { get; } = name;

        public override bool Equals(object obj) => obj is Named other && other.GetHashCode() == GetHashCode() && other.Name == Name;

        public abstract override int GetHashCode();
    }

    private abstract class ValueObject(string name) : Named(name)
    {
        private int? _hash;

        public override int GetHashCode() => _hash ??= HashCode.Combine(Name);
    }

    private sealed class Money(string currency) : ValueObject(currency);

    private sealed class Flagged<T>(T value) : Named($"{value}")
    {
        private int _hash;
        private bool _isHashed;

        public void Forget() => _isHashed = false;

        public override int GetHashCode()
        {
            if (!_isHashed)
            {
                _hash = Name.GetHashCode(StringComparison.Ordinal);
                _isHashed = true;
            }

            return _hash;
        }
    }

    private sealed class ByConstructor(string name) : Named(name)
    {
        private readonly int _hash = StringComparer.Ordinal.GetHashCode(name);

        public override int GetHashCode() => _hash;
    }

    private sealed class ByHelper : Named
    {
        public ByHelper(string name)
            : base(name) => Hash = Compute();

        private int Hash { get; }

        public override int GetHashCode() => Hash;

        private int Compute() => (Name, 1).GetHashCode();
    }

    private readonly record struct OfNumbers(int X, int Y)
    {
        private readonly int _hash = HashCode.Combine(X, Y);

        public override int GetHashCode() => _hash;
    }

    private sealed class FromMinusOne(string name) : Named(name)
    {
        private int _hash = -1;

        public override int GetHashCode() => _hash == -1 ? _hash = HashCode.Combine(Name) : _hash;
    }

    private sealed class ById(int id, string name) : Named(name)
    {
        private readonly int _id = id;

        public int Shard { get; } = HashCode.Combine(name) % 4;

        public override int GetHashCode() => HashCode.Combine(_id, Name);
    }

    private sealed class SameEverywhere(long id, DayOfWeek day) : Named("")
    {
        private readonly int _hash = (id.GetHashCode() * 31) + day.GetHashCode();

        public override int GetHashCode() => _hash;
    }

    private sealed class Numbered() : Named("")
    {
        private int _number;

        public int Number
        {
            get => _number;
            set => _number = value;
        }

        public override int GetHashCode() => _number == 0 ? _number = 1 : _number;
    }
}
