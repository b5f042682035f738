using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Frozen;
using System.Collections.Immutable;
using System.Collections.ObjectModel;
using System.Net;
using System.Numerics;
using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;
using System.Text.RegularExpressions;
using DryadNet.Vertex;

namespace DryadNet.Storage.Tests.RoundTrips;

/// <summary>Values of one type: those that a format which has the type must take, and those that it may refuse.</summary>
internal sealed record Sample(Type Type, object?[] Ordinary, object?[] Extreme);

internal static class Samples
{
    private static readonly DateTime Noon = new DateTime(2025, 1, 31, 12, 30, 15).AddTicks(1_234_561);

    /// <summary>The types that the manual lists for every format.</summary>
    public static Sample[] Scalars(Random random) =>
        [
            Of([true, false]),
            Integers<sbyte>(random),
            Integers<byte>(random),
            Integers<short>(random),
            Integers<ushort>(random),
            Integers<int>(random),
            Integers<uint>(random),
            Integers<long>(random),
            Integers<ulong>(random),
            Integers<Int128>(random),
            Of([BigInteger.Zero, -BigInteger.Pow(7, 99)]),
            Floats<Half>(random),
            Floats<float>(random),
            Floats<double>(random),
            Of(
                [0m, -1.50m, 1.234m, 1 / 3m, 99_999_999_999_999_999_999m, random.NextInt64() / 1000m],
                decimal.MaxValue,
                decimal.MinValue,
                1e-28m
            ),
            Of(
                [
                    "",
                    " ",
                    "NA",
                    "NULL",
                    "null",
                    "N/A",
                    "\\N",
                    "007",
                    "1,5",
                    "=1",
                    "é😀",
                    "\"",
                    "a\r\nb",
                    " a\t",
                    "#",
                    Text(random),
                    Text(random),
                ],
                "\0",
                "\uD800",
                "\uFEFFa",
                "__HIVE_DEFAULT_PARTITION__",
                ".",
                "..",
                "a.",
                new string('x', 70_000)
            ),
            Of(['a', ',', '"', 'é', ' ', '\n', '0'], '\0', '\uD800', '\uFEFF', '\uFFFD'),
            Of([Shade.Red, Shade.NA, Shade.Null], (Shade)77),
            Of([default, Rights.Read, Rights.Read | Rights.Write], (Rights)64),
            Of([new DateOnly(1969, 12, 31), DateOnly.FromDayNumber(random.Next(1, 3_000_000))], DateOnly.MinValue, DateOnly.MaxValue),
            Of(
                [
                    default,
                    Noon,
                    DateTime.SpecifyKind(Noon, DateTimeKind.Utc),
                    DateTime.SpecifyKind(Noon, DateTimeKind.Local),
                    new DateTime(1901, 2, 3),
                ],
                DateTime.MaxValue
            ),
            Of(
                [DateTime.UnixEpoch, DateTime.UnixEpoch.AddTicks(random.NextInt64(1L << 54) * 10)],
                DateTime.SpecifyKind(default, DateTimeKind.Utc)
            ),
            Of(
                [new DateTimeOffset(Noon, TimeSpan.FromMinutes(-210)), DateTimeOffset.UnixEpoch],
                DateTimeOffset.MinValue,
                DateTimeOffset.MaxValue
            ),
            Of([TimeOnly.MinValue, TimeOnly.FromDateTime(Noon)], TimeOnly.MaxValue),
            Of([TimeSpan.Zero, -new TimeSpan(40, 2, 3, 4, 5), TimeSpan.FromTicks(1_234_561)], TimeSpan.MinValue, TimeSpan.MaxValue),
            Of([Guid.Empty, new Guid(random.GetItems<byte>([0, 1, 0x9f, 0xff], 16))]),
            Of<byte[]>(
                [
                    [],
                    [0],
                    [0x34, 0, 0xff],
                    Convert.FromBase64String("NULL"),
                    Convert.FromBase64String("null"),
                ]
            ),
        ];

    /// <summary>Types that Parquet must take, and that other formats may refuse.</summary>
    public static Sample[] Special() =>
        [
            Of([IPAddress.Loopback, IPAddress.IPv6Loopback]),
            Of([new Complex(1.5, -2)]),
            Of([new Vector3(1, 2, 3)]),
            Of([new System.Drawing.Point(1, 2)]),
            Of([(1, "a"), (2, "")]),
            Of([KeyValuePair.Create("a", 1)]),
            Of([new StringBuilder("built"), new StringBuilder()]),
            Of([JsonElement.Parse("""{"a":[1.50,null]}"""), JsonElement.Parse("\"NA\"")], default(JsonElement)),
            Of([JsonNode.Parse("[1,{}]")]),
            Of([JsonSerializer.Deserialize<Extended>("""{"Id":1,"more":[2]}""")]),
            Of<ReadOnlyMemory<float>>([new float[] { 1, 2, 3 }.AsMemory(1), default]),
            Of<Memory<byte>>([new byte[] { 1, 2 }, default]),
            Of<ImmutableArray<int>>(
                [
                    [1, 2],
                    [],
                ],
                default(ImmutableArray<int>)
            ),
            Of([new ArraySegment<int>([1, 2, 3], 1, 1)]),
            Of([new Stack<int>([1, 2, 3])]),
            Of([new ConcurrentStack<int>([1, 2, 3])]),
            Of([ImmutableStack.Create(1, 2, 3)]),
            Of([new Queue<int>([1, 2, 3])]),
            Of([new SortedSet<int>([3, 1])]),
            Of([ImmutableHashSet.Create(1)]),
            Of([FrozenSet.Create(1)]),
            Of([new ReadOnlyCollection<int>([1, 2])]),
            Of([new ReadOnlySet<int>(new HashSet<int> { 1 })]),
            Of<IReadOnlySet<int>>([new HashSet<int> { 1 }]),
            Of([new Dictionary<string, Animal> { ["a"] = new("any") }.AsReadOnly()]),
            Of([new Dictionary<int, int> { [1] = 2 }.ToFrozenDictionary()]),
            Of([new Tags { "a", "b" }]),
            Of<IReadOnlyList<int>>([new[] { 1, 2 }]),
            Of([ImmutableDictionary<int, string>.Empty.Add(1, "a")]),
            Of([new SortedDictionary<Shade, Guid> { [Shade.NA] = Guid.AllBitsSet }]),
            Of([new Animal("any")], new Dog("Rex", 3)),
        ];

    /// <summary>Types that any format may refuse.</summary>
    public static Sample[] Odd() =>
        [
            Of<object>([1, "a", new Animal("any")]),
            Of<IComparable>([1, "a"]),
            Of([new Dictionary<string, object> { ["a"] = 1 }]),
            Of(
                [
                    new[,]
                    {
                        { 1, 2 },
                        { 3, 4 },
                    },
                ]
            ),
            Of([Enumerable.Range(1, 3).GroupBy(i => i % 2).First()]),
            Of([new BitArray([true, false])]),
            Of([new Regex("a+b")]),
            Of([JsonDocument.Parse("[1]")]),
            Of([System.Xml.Linq.XElement.Parse("<a b='1'>c</a>")]),
            Of([new MemoryStream([1, 2])]),
            Of([new IPEndPoint(IPAddress.Loopback, 80)]),
            Of([new Rune('é')]),
            Of([1..^2]),
            Of([System.Drawing.Color.Red]),
            Of([Matrix3x2.Identity]),
            Of([(1, 2, 3, 4, 5, 6, 7, 8, 9)]),
            Of([Tuple.Create(1, "a")]),
            Of([new LinkedList<int>([1, 2])]),
            Of([new ConcurrentDictionary<Guid, DateTime> { [Guid.Empty] = DateTime.UnixEpoch }]),
            Of(
                [new Dictionary<DateTime, int> { [DateTime.UnixEpoch] = 1 }],
                new Dictionary<DateTime, int> { [Noon] = 1, [Noon.AddTicks(1)] = 2 }
            ),
            Of([Enumerable.Range(1, 3).ToLookup(i => i % 2)]),
            Of<List<int>>(
                [
                    [1],
                ],
                new Labelled { Label = "a" }
            ),
            Of<IEnumerable<int>>([new[] { 1 }, Enumerable.Range(1, 3).Where(i => i > 1)]),
            Of([new Dictionary<decimal, int> { [1] = 1, [1 + 1e-20m] = 2 }]),
            Of([new Labelled { Label = "a" }]),
            Of([new Counter().Next()]),
            Of([new Doubling { Value = 2 }]),
            Of([new Hidden(5)]),
            Of([new GetOnly { Items = { 1, 2 } }]),
        ];

    /// <summary>The same values, and null.</summary>
    public static Sample OrNull(Sample sample) =>
        sample with
        {
            Type =
                sample.Type.IsValueType && Nullable.GetUnderlyingType(sample.Type) is null
                    ? typeof(Nullable<>).MakeGenericType(sample.Type)
                    : sample.Type,
            Ordinary = [null, .. sample.Ordinary],
        };

    /// <summary>Scalars in random collections and records.</summary>
    public static Sample Nested(Random random, Sample[] scalars, int depth)
    {
        Sample Inner() =>
            (depth == 1 ? scalars[random.Next(scalars.Length)] : Nested(random, scalars, depth - 1)) is var inner && random.Next(2) == 0
                ? OrNull(inner)
                : inner;
        (Sample first, Sample second) = (Inner(), Inner());
        return Generics.Call<Sample>(typeof(Samples), nameof(Around), [first.Type, second.Type], random, first, second);
    }

    private static Sample Around<T, TOther>(Random random, Sample first, Sample second)
    {
        T[] Some() => [.. random.GetItems(first.Ordinary, random.Next(4)).Cast<T>()];
        TOther Other() => (TOther)random.GetItems(second.Ordinary, 1)[0];
        Sample Each<TOuter>(Func<T[], TOuter> wrap) =>
            Of(
                [wrap([.. first.Ordinary.Cast<T>()]), wrap(Some()), wrap(Some())],
                [.. first.Extreme.Cast<T>().Take(2).Select(item => wrap([item]))]
            );

        return random.Next(5) switch
        {
            0 => Each(items => items),
            1 => Each(items => items.ToList()),
            2 => Each(items => items.Index().ToDictionary(item => $"key {item.Index}", item => item.Item)),
            3 => Of([.. first.Ordinary.Cast<T>().Select(item => new Pair<T, TOther>(item, Other()))]),
            _ => Of([.. first.Ordinary.Cast<T>().Select(item => new Fields<T, TOther> { Left = item, Right = Other() })]),
        };
    }

    private static Sample Of<T>(T[] ordinary, params T[] extreme) =>
        new(typeof(T), [.. ordinary.Cast<object>()], [.. extreme.Cast<object>()]);

    private static Sample Integers<T>(Random random)
        where T : IBinaryInteger<T>, IMinMaxValue<T> => Of([T.Zero, T.MinValue, T.MaxValue, T.CreateTruncating(random.NextInt64())]);

    private static Sample Floats<T>(Random random)
        where T : IFloatingPointIeee754<T>, IMinMaxValue<T> =>
        Of(
            [T.Zero, T.NegativeZero, T.Pi, T.MinValue, T.Epsilon, T.CreateTruncating(random.NextDouble() * 1000)],
            T.NaN,
            T.PositiveInfinity,
            T.NegativeInfinity
        );

    private static string Text(Random random) => random.GetString(" ,;|\t\"'\\\r\n=%/NA01é", 12);
}

internal enum Shade
{
    Red,
    NA,
    Null,
}

[Flags]
internal enum Rights : byte
{
    Read = 1,
    Write = 2,
}

internal sealed record Pair<T, TOther>(T? Left, TOther? Right);

internal struct Fields<T, TOther>
{
    public T? Left;
    public TOther? Right;
}

internal record Animal(string Name);

internal sealed record Dog(string Name, int Tricks) : Animal(Name);

internal sealed class Tags : List<string>;

internal sealed class Extended
{
    public int Id { get; set; }

    [JsonExtensionData]
    public Dictionary<string, JsonElement>? Rest { get; set; }
}

internal sealed class Hidden(int secret)
{
    public bool IsOdd => secret % 2 == 1;
}

internal sealed class GetOnly
{
    public int Id { get; set; }

    public List<int> Items { get; } = [];
}

internal sealed class Labelled : List<int>
{
    public string? Label { get; set; }
}

internal sealed class Counter
{
    public int Count { get; private set; }

    public Counter Next() => new() { Count = Count + 1 };
}

internal sealed class Doubling
{
    public int Value { get; set; }

    public int Twice => 2 * Value;
}
