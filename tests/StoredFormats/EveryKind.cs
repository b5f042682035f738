using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Frozen;
using System.Collections.Immutable;
using System.Globalization;
using System.Net;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Text;
using System.Text.Json;
using System.Text.RegularExpressions;
using System.Xml.Linq;

namespace DryadNet.StoredFormats.Tests;

/// <summary>An element with a member for each way of storing a value. The fixture values-v1 holds <see cref="Elements"/>.</summary>
internal record EveryKind
{
    public static EveryKind[] Elements => [Full(), new(), null, new Special { Extra = 7, Text = "sub" }, new() { Text = "lone \uD800" }];

    public (bool, byte, sbyte, short, ushort, char) Small { get; init; }
    public (int, uint, long, ulong, Int128, UInt128, BigInteger, int Eighth) Integers { get; init; }
    public (Half, float, double, decimal, Complex, Vector3) Fractions { get; init; }
    public (DateTime, DateTimeOffset, DateOnly, TimeOnly, TimeSpan) Times { get; init; }
    public Guid Id { get; init; }
    public Colour? Shade { get; init; }
    public string Text { get; init; }
    public Point? Place { get; init; }
    public InlineArray3<byte> Inline { get; init; }
    public byte[] Bytes { get; init; }
    public List<string[]> Jagged { get; init; }
    public int[,] Grid { get; init; }
    public ImmutableArray<Circle>? Circles { get; init; }
    public Dictionary<string, Point> ByName { get; init; }
    public IEnumerable<int> Iterator { get; init; }
    public IReadOnlyList<int> Written { get; init; }
    public Shape[] Shapes { get; init; }
    public Circle WellKnown { get; init; }
    public Link Chain { get; init; }
    public Uri Address { get; init; }
    public object[] Collections { get; init; }
    public object[] Others { get; init; }

    /// <summary>A text that differs wherever two values do, down to the types, the order of items and the scale of a decimal.</summary>
    public static string Show(object value) =>
        value switch
        {
            null => "null",
            string text => string.Concat(text.Select(c => char.IsAscii(c) ? $"{c}" : $"\\u{(int)c:x4}")) + "$",
            EveryKind row => string.Join(
                '\n',
                row.GetType().GetProperties().Where(p => !p.GetMethod.IsStatic).Select(p => $"{p.Name}: {Show(p.GetValue(row))}")
            ),
            InlineArray3<byte> bytes => Convert.ToHexString(bytes),
            DateTime or DateTimeOffset or TimeOnly => ((IFormattable)value).ToString("O", CultureInfo.InvariantCulture),
            ITuple tuple => $"({string.Join(", ", Enumerable.Range(0, tuple.Length).Select(i => Show(tuple[i])))})",
            IGrouping<int, int> group => $"{group.Key} {Show(group.ToArray())}",
            IEnumerable items => $"{value.GetType().Name} [{string.Join(", ", items.Cast<object>().Select(Show))}]",
            Encoding encoding => encoding.WebName,
            _ => FormattableString.Invariant($"{value.GetType().Name} {value}"),
        };

    private static EveryKind Full()
    {
        var inline = default(InlineArray3<byte>);
        inline[2] = 9;
        int[] items = [3, 1, 2];
        KeyValuePair<string, int>[] pairs = [new("k", 1)];
        return new()
        {
            Small = (true, 200, -100, -30_000, 60_000, 'x'),
            Integers = (
                int.MinValue,
                uint.MaxValue,
                long.MinValue,
                ulong.MaxValue,
                Int128.MinValue,
                UInt128.MaxValue,
                -BigInteger.Pow(7, 99),
                8
            ),
            Fractions = ((Half)1.5, 0.1f, -0.0, -1.500m, new Complex(1, -2), new Vector3(1, 2, 3)),
            Times = (
                new DateTime(2025, 1, 2, 3, 4, 5, 6, DateTimeKind.Utc),
                new DateTimeOffset(2025, 1, 2, 3, 4, 5, TimeSpan.FromHours(-7)),
                new DateOnly(2025, 1, 31),
                new TimeOnly(23, 59, 58),
                TimeSpan.FromTicks(-123_456_789)
            ),
            Id = new Guid("00112233-4455-6677-8899-aabbccddeeff"),
            Shade = Colour.Blue,
            Text = "é😀\r\n" + new string('x', 200),
            Place = new Point(1, -2),
            Inline = inline,
            Bytes = [0, 13, 10, 255],
            Jagged =
            [
                ["a", null, ""],
                null,
                [],
            ],
            Grid = new[,]
            {
                { 1, 2, 3 },
                { 4, 5, 6 },
            },
            Circles = [new Circle(1), null],
            ByName = new(StringComparer.OrdinalIgnoreCase) { ["Key"] = new Point(3, 4) },
            Iterator = items.Select(item => 2 * item),
            Written = [5, 6],
            Shapes = [new Circle(1), new Square(2, "b"), null, new Circle(3)],
            WellKnown = Circle.Unit,
            Chain = Enumerable.Range(0, 70).Aggregate((Link)null, (next, i) => new Link(i, next)),
            Address = new Uri("https://example.org/a?b"),
            Collections =
            [
                new LinkedList<int>(items),
                new Queue<int>(items),
                new Stack<int>(items),
                new HashSet<int>(items),
                new SortedSet<string>(["a", "B"], StringComparer.Ordinal),
                new OrderedDictionary<string, int>(pairs),
                new SortedDictionary<int, string> { [2] = "b", [1] = "a" },
                new SortedList<int, string> { [2] = "b", [1] = "a" },
                new ConcurrentDictionary<string, int>(pairs),
                new ConcurrentQueue<int>(items),
                new ConcurrentStack<int>(items),
                new ConcurrentBag<int>(items),
                items.ToImmutableList(),
                ImmutableQueue.Create(items),
                items.ToImmutableHashSet(),
                items.ToImmutableSortedSet(),
                pairs.ToImmutableDictionary(),
                pairs.ToImmutableSortedDictionary(),
                items.ToFrozenSet(),
                pairs.ToFrozenDictionary(),
                items.GroupBy(item => item % 2).First(),
                items.ToLookup(item => item % 2),
                new Bag { 1, 2 },
            ],
            Others =
            [
                1,
                "boxed",
                Colour.Red,
                DBNull.Value,
                Tuple.Create(1, "a"),
                new Version(1, 2, 3),
                typeof(List<int>),
                new StringBuilder("built"),
                new Regex("a+b"),
                IPAddress.Parse("::1"),
                Encoding.Latin1,
                XElement.Parse("<a b=\"c\" />"),
                JsonElement.Parse("{\"a\":[1]}"),
            ],
        };
    }

    private sealed record Special : EveryKind
    {
        public int Extra { get; init; }
    }
}

internal enum Colour : short
{
    Red,
    Blue = 300,
}

internal readonly record struct Point(byte X, long Y);

internal abstract record Shape;

internal sealed record Circle(int Radius) : Shape
{
    public static readonly Circle Unit = new(1);
}

internal sealed record Square(int Side, string Name) : Shape;

internal sealed record Link(int Value, Link Next);

internal sealed class Bag : List<int>;
