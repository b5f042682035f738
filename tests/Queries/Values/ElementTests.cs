using System.Collections.Immutable;
using System.Numerics;
using System.Runtime.CompilerServices;

namespace DryadNet.Tests.Values;

/// <summary>Elements of every kind come back from a shuffle, a spill and a table as they went in.</summary>
public sealed class ElementTests
{
    private interface IShape
    {
        double Area { get; }
    }

    [Fact]
    public void Scalars_TravelBitForBit() =>
        Survives(n =>
            (
                new DateTime(2025, 1, 1, 0, 0, 0, (DateTimeKind)(n % 3)).AddTicks(n),
                new DateTimeOffset(2025, 1, 1, 0, 0, 0, TimeSpan.FromMinutes(n % 600)),
                new decimal(n, 0, 0, n % 2 == 0, (byte)(n % 20)),
                n % 2 == 0 ? -0.0 : double.NaN,
                (n % 4) switch
                {
                    0 => null,
                    1 => "",
                    2 => "\ud800 alone",
                    _ => "é😀",
                },
                new Guid(n, 0, 0, new byte[8]),
                BigInteger.Pow(n, 20),
                (Half)n,
                n % 2 == 0 ? (DayOfWeek?)n : null,
                (char)(0xD800 + n),
                (Int128)n << 80
            )
        );

    [Fact]
    public void AnonymousTypes_MayNest() => Survives(n => new { n, Inner = new { Text = $"{n}", List = new[] { new { n } } } });

    [Fact]
    public void PrivateClasses_KeepPrivateAndReadOnlyState() => Survives(n => n % 9 == 0 ? null : new Secretive(n));

    [Fact]
    public void InterfacesAndSubclasses_KeepTheirRuntimeType()
    {
        Survives<IShape>(n => n % 2 == 0 ? new Square(n) : new Disc(n));
        Survives(n => n % 2 == 0 ? new Square(n) : new Tile(n, "blue"));
        Survives<object>(n =>
            (n % 4) switch
            {
                0 => n,
                1 => "text",
                2 => new Square(n),
                _ => new List<int> { n },
            }
        );
    }

    [Fact]
    public void RecursiveTypes_Travel() =>
        Survives(n => Enumerable.Range(0, n % 6).Aggregate((Link?)null, (next, value) => new Link { Value = value, Next = next }));

    [Fact]
    public void Collections_Travel() =>
        Survives(n =>
            (
                n % 2 == 0 ? null : Array.Empty<int>(),
                new List<string?> { null, $"{n}" },
                new Dictionary<string, int[]> { ["k"] = [n] },
                new SortedSet<int>([n, 1]),
                new Stack<int>([n, 1]),
                ImmutableArray.Create(n),
                new int[,]
                {
                    { n, 1 },
                    { 2, 3 },
                }
            )
        );

    [Fact]
    public void Collections_KeepTheirComparer()
    {
        using DryadContext context = Contexts.Create();
        using var table = context.From([new HashSet<string>(["a"], StringComparer.OrdinalIgnoreCase)]).RoundRobinPartition(2).Materialize();
        Assert.False(table.Single().Add("A"));
    }

    [Fact]
    public void GroupingsAndLazySequences_AreElements()
    {
        Linq.Same(Enumerable.Range(0, 500), q => q.GroupBy(n => n % 7).OrderBy(g => g.Key).Materialize());
        Linq.Same(
            Enumerable.Range(0, 500),
            q => q.GroupBy(n => n % 7).Select(g => new { g.Key, Odd = g.Where(n => n % 2 == 1) }).OrderBy(g => g.Key)
        );
    }

    [Fact]
    public void InlineArrays_TravelWhole() =>
        Linq.Same(
            Enumerable.Range(0, 3000),
            q => q.Map(Packet.Of).OrderBy(p => -p.Id).Materialize().Map(p => $"{p.Id} {Convert.ToHexString(p.Bytes)}")
        );

    [Fact]
    public void ConstructorsAndSetters_ThatDoMoreThanStore_AreRun() =>
        Linq.Same(
            Enumerable.Range(-5, 20),
            q => q.Select(n => new Clamped(n) { Twice = n }).OrderBy(c => -c.Value).Select(c => c.Value + c.Twice)
        );

    [Fact]
    public void DerivedRecord_BuiltInTheQuery_KeepsItsTypeAndOverrides() =>
        Linq.Same(
            Enumerable.Range(0, 20),
            q =>
                q.Select(n => (Square)new Tile(n, "red"))
                    .OrderBy(s => -s.Area)
                    .Select(s => new
                    {
                        s,
                        s.Area,
                        IsTile = s is Tile,
                    })
        );

    [Fact]
    public void Cycle_FailsWithTheTypesName()
    {
        using DryadContext context = Contexts.Create();
        var link = new Link();
        link.Next = link;
        Assert.Contains(nameof(Link), Assert.ThrowsAny<DryadException>(() => context.From([link]).Materialize()).Message);
    }

    [Fact]
    public void RecordOf100Megabytes_Travels()
    {
        using DryadContext context = Contexts.Create(new() { MemoryBytes = 16 << 20 });
        IQueryable<byte[]> records = context.From([3, 100 << 20], 2).Select(size => new byte[size]).HashPartition(bytes => bytes.Length, 2);
        Assert.Equal([3, 100 << 20], records.Map(bytes => bytes.Length).AsEnumerable().Order());
    }

    private static void Survives<T>(Func<int, T> make) =>
        Linq.Same(
            Enumerable.Range(0, 1500).Select(n => KeyValuePair.Create(n, make(n))).ToList(),
            q => q.HashPartition(p => p.Key % 11).OrderByDescending(p => p.Key).Select(p => p.Value).Materialize()
        );

    private record Square(int Side) : IShape
    {
        public virtual double Area => Side * Side;
    }

    private sealed record Tile(int Side, string Colour) : Square(Side)
    {
        public override double Area => -1;
    }

    private readonly record struct Disc(double Area) : IShape;

    private sealed class Secretive(int seed)
    {
        private readonly string _hidden = $"h{seed}";

        public override string ToString() => _hidden;
    }

    private sealed class Link
    {
        public int Value { get; init; }

        public Link? Next { get; set; }
    }

    private sealed class Clamped(int value)
    {
        public int Value { get; } = Math.Max(0, value);

        public int Twice
        {
            get;
            set => field = value * 2;
        }
    }

    [InlineArray(10)]
    private struct TenBytes
    {
        private byte _first;
    }

    private struct Packet
    {
        public int Id;
        public TenBytes Bytes;

        public static Packet Of(int id)
        {
            var packet = new Packet { Id = id };
            new Random(id).NextBytes(packet.Bytes);
            return packet;
        }
    }
}
