using System.Linq.Expressions;
using System.Numerics;
using DryadNet.Planner.Analysis;
using static DryadNet.Planner.Tests.WrittenCode;

// The cases are odd on purpose.
#pragma warning disable CS0618, CS0649, CA1822, CA1852, CA2020

namespace DryadNet.Planner.Tests;

/// <summary>The trees that the C# compiler makes.</summary>
public class CompilerTreeTests
{
    private static readonly int[] Numbers = [0, 1, -1, 7, 300, int.MaxValue, int.MinValue];

    private enum Color : byte
    {
        Red,
        Green,
        @class = 200,
    }

    private interface ICounter
    {
        int Next();
    }

    [Fact]
    public void Operators_KeepTheirMeaning() =>
        AssertSame(
            Numbers,
            x => x + 1,
            x => checked(x + 1),
            x => checked((byte)x + unchecked(x * x)),
            x => -x - -5,
            x => x / (x - 1) % 3,
            x => (char)x + 'a',
            x => (Color)x == Color.@class ? (Color)x | Color.Green : (Color)77,
            x => (Color?)x - Color.Green,
            x => (x > 0 ? x : (int?)null) * 2L ?? -1.5,
            x => (decimal?)x / 3.00m + 1,
            x => (int)((x > 0 ? (decimal?)x : null) * 2),
            x => x << 33 >> x,
            x => (BigInteger)x * x + 1,
            x => (nint)x,
            x => DateTime.UnixEpoch.AddDays(x % 9) - (DateTime?)DateTime.UnixEpoch > TimeSpan.Zero,
            x => "a\"\n*/\\\u2028\ud800\u01c3" + x + 'c' + null,
            x => new object[] { -0.0, double.NaN, float.NegativeInfinity, 1e-320, long.MinValue, int.MinValue },
            x => new object[] { 1.10m, '\'', (sbyte)-1, typeof(List<>) },
            x => (object)x is int && !((object)x is string) ? (object)x as int? : 0
        );

    [Fact]
    public void UserOperators_AreCalled() =>
        AssertSame(
            Numbers,
            x => new Money(x) + new Money(1),
            x => checked(new Money(x) + new Money(1)),
            x => (x > 0 ? new Money(x) : (Money?)null) + new Money(1),
            x => (x > 0 ? new Money(x) : (Money?)null) == null,
            x => (x > 0 ? new Money(x) : (Money?)null) != new Money(7),
            x => -(x > 0 ? new Money(x) : (Money?)null),
            x => (x > 0 ? new Money(x) : (Money?)null) ?? 5L,
            x => (long?)(x > 0 ? new Money(x) : (Money?)null),
            x => new Money(x) && new Money(10 / x),
            x => new Money(x) || new Money(10 / (x - 1)),
            x => new Money(x) ? 1 : 2
        );

    [Fact]
    public void Calls_BindToTheSameOverload() =>
        AssertSame(
            Numbers,
            x =>
                Overloads.Pick((object)"s")
                + Overloads.Pick("s")
                + Overloads.Pick<string>("s")
                + Overloads.Pick(x, x)
                + Overloads.Pick((string)null),
            x => ((Base)new Derived()).Hidden + new Derived().Hidden + ((Base)new Derived()).Virtual(x) + new Derived().Virtual(x),
            x => ((ICounter)new Counter()).Next(),
            x => new Base()[x] + new Base()["a", x],
            x => new[] { 1, 7 }.Contains(x),
            x => new[] { "1", "a" }.Contains(x.ToString()),
            x => "a b".Split(' '),
            x => $"{x,5:X} {x}",
            x => x.ToString().Length + x.CompareTo(3) + ((int?)x).GetValueOrDefault(),
            x => Color.Green.HasFlag((Color)(x & 3)) + Color.Red.ToString(),
            x => Overloads.Old(x) + Overloads.ByIn(x + 1),
            x => int.TryParse("12", out x) ? x : -1,
            x => Interlocked.Increment(ref new[] { x }[0]),
            x => Enumerable.Range(0, 3).Select(i => Enumerable.Range(0, i).Sum(j => i * j + x % 5)).ToList(),
            x => new[] { "1", "2" }.Select(int.Parse).Sum(),
            x => new[] { 1, 2 }.Select(x.CompareTo).ToArray(),
            x => new[] { 1, 2 }.Where(new[] { x }.AsEnumerable().Contains).ToArray(),
            x =>
                new[] { 1, 2, 9 }
                    .AsQueryable()
                    .Where(i => i > x && (decimal?)i > 1m)
                    .Select(i => new { i, L = new List<int> { i } }.L[0])
                    .ToList(),
            x => ((Func<int, int>)(y => y + x))(2)
        );

    [Fact]
    public void Creation_ReachesEveryKindOfType() =>
        AssertSame(
            Numbers,
            x => new
            {
                x,
                @class = "a",
                ß = new { Inner = new[] { new { x } }.Length },
            },
            x => new { x }.Equals(new { x = 7 }),
            x => new Settings { Name = "n", Size = x }.Size,
            x =>
                new Settings
                {
                    Name = "n",
                    Tags = { x, 2 },
                    Inner = { Field = x },
                }.Describe(),
            x => new Dictionary<string, int> { { "a", x } },
            x => new int[x % 3][],
            x => (new int[2, 3][,][])[0, x % 4],
            x => new[] { new Outer<int>.Inner<string>(x) }[0].Value,
            x => new FileLocal(x).Twice(),
            x => new ValueTuple<int, string>(x, "a").Item1,
            x => (new Counter[1])[0].Step() + new Guid().ToString()
        );

    [Fact]
    public void GenericCode_KeepsItsBinding()
    {
        static Expression<Func<int, object>> Put<T>() => x => new Box<T>().Put(default(T)) + new Box<T>(default(T)).Made;
        static Expression<Func<int, object>> Count<T>()
            where T : ICounter, new() => x => new[] { new T() }.Select(c => c.Next() + c.Next()).Sum();

        AssertSame([1], Put<int>(), Count<Counter>());
    }

    private readonly record struct Money(int Cents)
    {
        public static Money operator +(Money a, Money b) => new(a.Cents + b.Cents);

        public static Money operator checked +(Money a, Money b) => new(checked(a.Cents + b.Cents));

        public static Money operator -(Money a) => new(-a.Cents);

        public static Money operator &(Money a, Money b) => new(a.Cents & b.Cents);

        public static Money operator |(Money a, Money b) => new(a.Cents | b.Cents);

        public static bool operator true(Money a) => a.Cents != 0;

        public static bool operator false(Money a) => a.Cents == 0;

        public static implicit operator long(Money a) => a.Cents;
    }

    private struct Counter : ICounter
    {
        private int _count;

        public int Step() => ++_count;

        int ICounter.Next() => ++_count;
    }

    private static class Overloads
    {
        public static string Pick(object value) => "object";

        public static string Pick(string value) => "string";

        public static string Pick<T>(T value) => "generic";

        public static string Pick(params int[] values) => "params";

        public static int ByIn(in int value) => value;

        [Obsolete("Old")]
        public static int Old(int value) => value;
    }

    private class Base
    {
        public int Field;

        public string Hidden => "base";
        public string this[int i] => "int";
        public string this[string s, long i] => "pair";

        public virtual string Virtual(int x) => "base";
    }

    private class Derived : Base
    {
        public new string Hidden => "derived";

        public override string Virtual(int x) => "override";

        public string Virtual(long x) => "long";
    }

    private record Settings
    {
        public required string Name { get; init; }
        public int Size { get; init; }
        public List<int> Tags { get; } = [];
        public Base Inner { get; } = new();

        public string Describe() => $"{Name} {Tags.Sum(t => (long)t)} {Inner.Field}";
    }

    private class Box<T>
    {
        public Box() { }

        public Box(T value) => Made = "T";

        public Box(int value) => Made = "int";

        public string Made { get; }

        public string Put(T value) => "T";

        public string Put(int value) => "int";
    }

    private static class Outer<T>
    {
        public class Inner<TOther>(T value)
        {
            public T Value => value;
        }
    }
}

file record FileLocal(int Value)
{
    public long Twice() => 2L * Value;
}
