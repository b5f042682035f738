using System.Collections.Immutable;
using System.Numerics;
using System.Runtime.CompilerServices;
using DryadNet.Vertex;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

/// <summary>What a table does to the values in it, and to readers of another type.</summary>
public sealed class TableValueTests : IDisposable
{
    private readonly TempFolder _folder = new();

    private enum Colour : short
    {
        Red,
        Blue = 300,
    }

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void Scalars_ComeBackBitForBit()
    {
        Survives(1, int.MinValue);
        Survives(-0.0, BitConverter.Int64BitsToDouble(-2));
        Survives(1.0m, 1.00m);
        Survives(new DateTime(5, DateTimeKind.Local), new DateTime(5, DateTimeKind.Utc));
        Survives(new DateTimeOffset(2025, 1, 2, 3, 4, 5, TimeSpan.FromHours(-7)));
        Survives<Colour?>(Colour.Blue, null);
        Survives(BigInteger.Pow(7, 99), -1);
        Survives("", null, "é😀", new string('x', 3_000_000));
        Survives("lone \uD800", "");
        Survives((Guid.NewGuid(), new DateOnly(2025, 1, 31), TimeSpan.MaxValue, 'x', true, (Half)1, Int128.MaxValue, "eighth", 9));
        Survives(new Uri("https://example.org/a"));
    }

    [Fact]
    public void ObjectsAndCollections_ComeBackWhole()
    {
        var bytes = default(InlineArray5<byte>);
        bytes[4] = 7;
        Survives(
            new
            {
                Key = bytes,
                Name = "a",
                Nested = new { Items = new List<int?> { 1, null } },
            }
        );
        Survives(new Line("a", 1), new Line("lone \uDC00", 2), null);
        Survives<int[]>([1, 2], [], null);
        Survives(
            new int[2, 1]
            {
                { 1 },
                { 2 },
            }
        );
        Survives(new Dictionary<string, Line>(StringComparer.OrdinalIgnoreCase) { ["a"] = new("x", 1) }, []);
        Survives<ImmutableArray<Line>>([new("a", 1)], default);
        Survives(new Guarded(5));
        Survives<(int, string)?>((1, "a"), null);
        Survives([.. Enumerable.Range(0, 5).GroupBy(i => i % 2)]);
        Survives<object>(1, "a", new Line("b", 2), new[] { Colour.Blue }, new HashSet<string> { "c" }, null, DBNull.Value);
        Survives<Shape>(new Circle(1), null, new Square(2), new Circle(3));
        Survives(new Line("a", 1), new Discounted("b", 2, 0.5), Line.None, new Line("c", 3));
        Assert.Same(Line.None, Convert<Line, Line>(Line.None)[0]);
        Assert.Equal([2, 4], Convert<IEnumerable<int>, IEnumerable<int>>([Enumerable.Range(1, 2).Select(i => 2 * i)])[0]);
    }

    [Fact]
    public void LongChain_ComesBack_AndACycleFailsWithItsType()
    {
        var first = new Node();
        Node last = Enumerable.Range(0, 50_000).Aggregate(first, (next, i) => new Node { Value = i, Next = next });
        Survives(last);
        first.Next = first;
        Assert.Contains("Node refers back to itself", Assert.Throws<DryadException>(() => Survives(first)).Message);
    }

    [Fact]
    public void MembersMatchByName_AtEveryLevel_AfterTypesGainedAndLostSome()
    {
        Old.Item item = new("pen", [new("lost", 1), null], 2);
        var order = new Old.Order(
            1,
            "lost",
            item,
            [item, null],
            new() { ["k"] = item },
            [item],
            new List<Old.Item> { item },
            new Old.Circle(2, "lost"),
            1.5f
        );
        New.Order read = Assert.Single(Convert<Old.Order, New.Order>(order));
        New.Item expected = new(2, null, "pen");
        Assert.Equal(
            (1L, default(DateOnly), expected, new New.Circle(0, 2), 1.5),
            (read.Id, read.Gained, read.Item, read.Shape, read.Weight)
        );
        Assert.Equal([expected, null, expected, expected, expected], [.. read.Items, read.ByName["k"], .. read.Written, .. read.Listed]);
    }

    [Fact]
    public void ClassesStructsAndAnonymousTypes_ReadEachOthersTables()
    {
        Assert.Equal([new LineStruct("a", 1)], Convert<Line, LineStruct>(new Line("a", 1)));
        Assert.Equal([new Line("a", 1)], Convert<LineStruct, Line>(new LineStruct("a", 1)));
        Assert.Equal([new Line("a", 0)], ConvertTo(default(Line), new { name = "a", Other = true }));
        Assert.Equal(5, Assert.Single(ConvertTo(default(Guarded), new { Value = 5 })).Value);
        Assert.Contains("holds a null", Assert.Throws<DryadException>(() => Convert<Line, LineStruct>([null])).Message);
    }

    [Fact]
    public void TypeThatDoesNotFit_IsRefusedWhenTheTableIsOpened()
    {
        Assert.Contains("Line.Count was stored as Int64, and is now Int32", Refusal(default(Line), new { Count = 1L }));
        Assert.Contains("Line.Count was stored as Int32?, and is now Int32", Refusal(default(Line), new { Count = (int?)1 }));
        Assert.Contains("Line has none of the stored members, which are A, B", Refusal(default(Line), new { A = 1, B = 2 }));
        Assert.Contains("was stored as String, and is now Line", Refusal(default(Line), "a"));
        Assert.Contains("was stored as Line, and is now String", Refusal("", new Line("a", 1)));
        Assert.Contains("read only by the very type", Refusal(new Old.Item[0, 0], new New.Item[0, 0]));
        Assert.Contains("stream", Assert.Throws<DryadPlanException>(() => new TableSink<Tuple<Stream>>(_folder.Path, new())).Message);

        string Refusal<TRead, T>(TRead like, T value) => Assert.Throws<DryadPlanException>(() => ConvertTo(like, value)).Message;
    }

    private List<TRead> ConvertTo<TRead, T>(TRead like, T value) => Convert<T, TRead>(value);

    private List<TRead> Convert<T, TRead>(params T[] values)
    {
        WriteAll(new TableSink<T>(_folder.Path, new()), values);
        return ReadAll<TRead>(new TableSource<TRead>(_folder.Path));
    }

    private void Survives<T>(params T[] values) => Assert.Equal(values.Select(Bytes), Convert<T, T>(values).Select(Bytes));

    private static string Bytes<T>(T value)
    {
        var bytes = new System.Buffers.ArrayBufferWriter<byte>();
        var writer = new MessagePack.MessagePackWriter(bytes);
        Codec<T>.Write(ref writer, value, new CodecContext());
        writer.Flush();
        return System.Convert.ToHexString(bytes.WrittenSpan);
    }

    private record Line(string Name, int Count)
    {
        public static readonly Line None = new("none", 0);
    }

    private sealed record Discounted(string Name, int Count, double Share) : Line(Name, Count);

    private record struct LineStruct(string Name, int Count);

    private abstract record Shape;

    private sealed record Circle(int Radius) : Shape;

    private sealed record Square(int Side) : Shape;

    private sealed class Guarded(int half)
    {
        private readonly int _value = 2 * half;

        public int Value => _value;
    }

    private sealed class Node
    {
        public int Value { get; set; }

        public Node Next { get; set; }
    }

    private static class Old
    {
        public abstract record Figure;

        public sealed record Circle(int Radius, string Lost) : Figure;

        public sealed record Item(string Name, List<Line> Lost, int Count);

        public sealed record Order(
            int Id,
            string Lost,
            Item Item,
            Item[] Items,
            Dictionary<string, Item> ByName,
            IReadOnlyList<Item> Written,
            IEnumerable<Item> Listed,
            Figure Shape,
            float Weight
        );
    }

    private static class New
    {
        public abstract record Figure;

        public sealed record Circle(int Gained, int Radius) : Figure;

        public sealed record Item(int? Count, string Gained, string Name);

        public sealed record Order(
            DateOnly Gained,
            Figure Shape,
            long Id,
            Item Item,
            List<Item> Items,
            Dictionary<string, Item> ByName,
            IReadOnlyList<Item> Written,
            IEnumerable<Item> Listed,
            double Weight
        );
    }
}
