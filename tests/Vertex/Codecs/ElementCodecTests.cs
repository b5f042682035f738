using System.Buffers;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using CsCheck;
using MessagePack;
using static DryadNet.Vertex.Tests.Travel;

namespace DryadNet.Vertex.Tests;

public sealed class ElementCodecTests
{
    private interface IAnimal;

    [Fact]
    public void Scalars_CrossBitForBit()
    {
        AssertBits(-0.0, double.NaN, BitConverter.Int64BitsToDouble(0x7FF0000000000123));
        AssertBits(1.00m, decimal.MinValue, new decimal(0, 0, 0, true, 5));
        AssertBits(new DateTime(5, DateTimeKind.Local), new DateTime(5, DateTimeKind.Unspecified));
        AssertBits(long.MinValue, -1, 200);
        AssertBits<sbyte>(-128, -1);
        AssertBits(Guid.NewGuid());
        AssertBits(Int128.MinValue);
        AssertBits((DayOfWeek)(-9));
        AssertBits(new Vector<int>([.. Enumerable.Range(1, Vector<int>.Count)]));
        AssertBits(new Union { Whole = -1 });
        var instant = new DateTimeOffset(2020, 1, 2, 3, 4, 5, TimeSpan.FromMinutes(330));
        Assert.All(EveryWay(instant), copy => Assert.True(copy.EqualsExact(instant)));
        Assert.All(EveryWay(BigInteger.Pow(-7, 99)), copy => Assert.Equal(BigInteger.Pow(-7, 99), copy));
    }

    [Fact]
    public void Strings_KeepLoneSurrogates_AndNullAgainstEmpty()
    {
        string[] texts = [null, "", "é😀", "\uD800", "a\uDC00b", new('x', (1 << 20) + 1)];
        Assert.All(EveryWay(texts), copy => Assert.Equal(texts, copy));
        Gen.Char.Array.Select(chars => new string(chars))
            .Sample(text => AsElement(text) == text, seed: "0000000000001", iter: 500, threads: 1);
    }

    [Fact]
    public void AnonymousPrivateAndDerivedTypes_KeepTheirTypeAndState()
    {
        var value = new
        {
            Pet = (IAnimal)new Dog("Rex", 3),
            Base = (Animal)new Dog("Bo", null),
            Boxed = (object)(1, "x"),
            Maybe = ((int, string)?)(2, "y"),
        };
        Assert.All(EveryWay(value), copy => Assert.Equal(value, copy));
        Assert.IsType<string[]>(AsElement<object[]>(new[] { "covariant" }));
    }

    [Fact]
    public unsafe void InlineArraysAndFixedBuffers_TravelWhole()
    {
        Buffers value = default;
        (value.Numbers[2], value.Names[1], value.Padded[1]) = (7, "last", (1, 2));
        value.Fixed[9] = 5;
        foreach (Buffers copy in EveryWay(value))
        {
            Assert.Equal((7, "last", ((byte)1, 2L), 5), (copy.Numbers[2], copy.Names[1], copy.Padded[1], (int)copy.Fixed[9]));
        }
    }

    [Fact]
    public void Arrays_KeepRankAndBounds()
    {
        var grid = Array.CreateInstance(typeof(string), [2, 2], [1, -1]);
        grid.SetValue("corner", 2, 0);
        double[] large = [.. Enumerable.Range(0, 50_000).Select(i => i / 3.0)];

        Assert.All(EveryWay(grid), copy => Assert.Equal("corner", copy.GetValue(2, 0)));
        Assert.All(
            EveryWay(
                new[,]
                {
                    { 1, 2, 3 },
                    { 4, 5, 6 },
                }
            ),
            copy => Assert.Equal((3, 6), (copy.GetLength(1), copy[1, 2]))
        );
        Assert.All(EveryWay(new[] { large, null, [] }), copy => Assert.Equal([large, null, []], copy));
    }

    [Fact]
    public void Bytes_MatchTheFixture() =>
        Assert.Equal(
            File.ReadAllText(
                Path.Combine(TestEnvironment.RepositoryRoot, "tests", "Vertex", "Codecs", "Fixtures", $"values-v{Codec.Version}.txt")
            ),
            FixtureBytes("")
        );

    [Fact]
    public void Padding_DoesNotReachTheBytes()
    {
        var dirty = new (byte, long)[1];
        MemoryMarshal.AsBytes(dirty.AsSpan()).Fill(0xAB);
        dirty[0].Item1 = 1;
        dirty[0].Item2 = 2;
        Assert.Equal(Bytes(new[] { ((byte)1, 2L) }), Bytes(dirty));
    }

    [Fact]
    public void NonSerializedField_IsSkipped()
    {
        Node copy = AsElement(new Node { Value = 1, Log = Stream.Null });
        Assert.Equal((1, null), (copy.Value, copy.Log));
        Assert.Null(Shipping.Refusal(typeof(Node)));
    }

    [Theory]
    [InlineData(true, 500_000)]
    [InlineData(false, 30_000)]
    public void LongChain_DoesNotOverflowTheStack(bool throughLastField, int length)
    {
        Node head = Chain(length, throughLastField);
        foreach (Node copy in EveryWay(head))
        {
            int count = 0;
            for (Node node = copy; node != null; node = node.Next ?? node.Other)
            {
                Assert.True(node.Value == length - ++count);
            }

            Assert.Equal(length, count);
        }
    }

    [Fact]
    public void NestingPastTheLimit_IsRefused() =>
        Assert.Contains(
            "objects deep",
            Assert.Throws<DryadException>(() => Bytes(Chain(CodecState.MaxDepth + 1, throughLastField: false))).Message
        );

    [Theory]
    [InlineData(true, 1)]
    [InlineData(false, 1)]
    [InlineData(true, 100)]
    [InlineData(false, 100)]
    public void Cycle_FailsInAnElement_AndSurvivesInACapture(bool throughLastField, int length)
    {
        Node head = Chain(length, throughLastField);
        Last(head).Next = head;

        Assert.Contains("type Node refers back", Assert.Throws<DryadException>(() => Bytes(head)).Message);
        Node copy = AsCapture(head);
        Assert.Same(copy, Last(copy).Next);

        static Node Last(Node node) => node.Value == 0 ? node : Last(node.Next ?? node.Other);
    }

    [Fact]
    public void SharedObject_DeepInAnElement_IsNoCycle()
    {
        Node shared = Chain(40, throughLastField: false);
        Node copy = AsElement(
            new Node
            {
                Other = shared,
                Next = new Node { Other = new Node { Other = shared } },
            }
        );
        Assert.Equal(39, copy.Next.Other.Other.Value);
    }

    [Fact]
    public void TypeThatMentionsEverDeeperFormsOfItself_Travels()
    {
        var value = new Nest<int>(1, new(new(2, null), null));
        Assert.All(EveryWay(value), copy => Assert.Equal(value, copy));
    }

    [Fact]
    public void ValueSplitAcrossBuffers_IsReadAtEveryCut()
    {
        var value = (1.5, (object)new Dog("Rex", 3), "\uD800", Guid.NewGuid());
        byte[] bytes = Bytes(value);
        for (int cut = 1; cut < bytes.Length; cut++)
        {
            var second = new Segment(bytes.AsMemory(cut), cut, null);
            var reader = new MessagePackReader(
                new ReadOnlySequence<byte>(new Segment(bytes.AsMemory(0, cut), 0, second), 0, second, bytes.Length - cut)
            );
            Assert.Equal(value, Codec<(double, object, string, Guid)>.Read(ref reader, new CodecContext()));
        }
    }

    [Fact]
    public void Clone_CopiesWhatCanChange_AndSharesTheRest()
    {
        var dog = new Dog("Rex", 3);
        var value = (List: new List<int> { 1 }, Group: new Pinned<int>());
        var copy = Codec<(List<int> List, Pinned<int> Group)>.Clone(value);
        copy.List.Add(2);

        Assert.Equal([1], value.List);
        Assert.Same(value.Group, copy.Group);
        Assert.Same(dog, Codec<IAnimal>.Clone(dog));
        Assert.Null(Shipping.Refusal(typeof(Pinned<int>)));
        Assert.NotNull(Shipping.Refusal(typeof(Pinned<Stream>)));
    }

    [Theory]
    [InlineData(typeof((int, string, decimal?)), true)]
    [InlineData(typeof(Dog), true)]
    [InlineData(typeof(Uri), true)]
    [InlineData(typeof(Animal), false)]
    [InlineData(typeof(object), false)]
    [InlineData(typeof(IAnimal), false)]
    [InlineData(typeof(Node), false)]
    [InlineData(typeof((int, int[])), false)]
    [InlineData(typeof(System.Text.StringBuilder), false)]
    public void IsImmutable_HoldsOnlyIfNoValueCanChange(Type type, bool expected) => Assert.Equal(expected, Codec.IsImmutable(type));

    private static void AssertBits<T>(params T[] values)
        where T : unmanaged =>
        Assert.All(
            values,
            value => Assert.All(EveryWay(value), copy => Assert.Equal(MemoryMarshal.AsBytes([value]), MemoryMarshal.AsBytes([copy])))
        );

    private static string FixtureBytes(string unused) =>
        string.Concat(
            new object[]
            {
                -300,
                1.50m,
                "é",
                "\uD800",
                new DateTimeOffset(2020, 1, 2, 3, 4, 5, TimeSpan.FromHours(1)),
                BigInteger.Pow(3, 50),
                new[,]
                {
                    { 1, 2 },
                },
                new Dog("Rex", 3),
                Chain(3, throughLastField: true),
                new Dictionary<string, int?> { ["a"] = null },
                new Uri("https://example.com/"),
            }.Select(value => Convert.ToHexStringLower(Bytes(value)) + "\n")
        );

    private static Node Chain(int length, bool throughLastField) =>
        Enumerable
            .Range(0, length)
            .Aggregate(
                (Node)null,
                (rest, i) => throughLastField ? new Node { Value = i, Next = rest } : new Node { Value = i, Other = rest }
            );

    private record Animal(string Name) : IAnimal;

    private sealed record Dog(string Name, int? Age) : Animal(Name);

    private sealed record Nest<T>(T Value, Nest<Nest<T>> Deeper);

    private sealed class Node
    {
        public int Value;
        public Node Other;
        public Node Next;

        [NonSerialized]
        public Stream Log;
    }

    [InlineArray(3)]
    private struct Three<T>
    {
        private T _first;
    }

    private unsafe struct Buffers
    {
        public Three<int> Numbers;
        public Three<string> Names;
        public Three<(byte, long)> Padded;
        public fixed byte Fixed[10];
    }

    [StructLayout(LayoutKind.Explicit)]
    private struct Union
    {
        [FieldOffset(0)]
        public long Whole;

        [FieldOffset(0)]
        public bool Flag;
    }

    private sealed class Pinned<T> : ICustomCodec<Pinned<T>>
    {
        public static void Write(ref MessagePackWriter writer, Pinned<T> value, CodecContext context) => writer.Write(context.Pin(value));

        public static Pinned<T> Read(ref MessagePackReader reader, CodecContext context) => (Pinned<T>)context.Pinned(reader.ReadInt32());
    }

    private sealed class Segment : ReadOnlySequenceSegment<byte>
    {
        public Segment(ReadOnlyMemory<byte> bytes, int start, Segment next) => (Memory, RunningIndex, Next) = (bytes, start, next);
    }
}
