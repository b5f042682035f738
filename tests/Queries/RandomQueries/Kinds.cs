using System.Linq.Expressions;
using System.Numerics;

namespace DryadNet.Tests.RandomQueries;

/// <summary>The kinds that random queries use. Odd values (null, NaN) come from a few small numbers, so that no join explodes.</summary>
internal static class Kinds
{
    public static readonly Kind<int> Int = new(n => n, x => x % 5003) { Equalities = [null, null, null, new IgnoringSign()] };

    public static readonly Kind<int?> NullableInt = new(n => n == 0 || n == 3 ? null : n, x => x ?? 0);

    public static readonly Kind<string> Text = new(
        n => Word(n),
        x =>
            x == null ? 1
            : x.Length == 0 ? 2
            : (x[0] + (x[x.Length - 1] * x.Length)) % 5003
    )
    {
        Equalities = [null, null, StringComparer.Ordinal, StringComparer.OrdinalIgnoreCase, StringComparer.InvariantCultureIgnoreCase],
        Orders = [null, StringComparer.Ordinal, StringComparer.Ordinal, StringComparer.OrdinalIgnoreCase, new Reversed<string>()],
    };

    private static readonly Kind<long> Long = new(n => n * 3_000_000_000L, x => (int)(x / 3_000_000_000L));

    private static readonly Kind<double> Double = new(
        n =>
            n == 1 ? double.NaN
            : n == 2 ? -0.0
            : n / 4.0,
        x => double.IsNaN(x) ? 1 : (int)(x * 4)
    )
    {
        IsExact = false,
    };

    private static readonly Kind<decimal> Decimal = new(n => n / 2 * (n % 2 == 0 ? 0.5m : 0.50m), x => (int)(x * 4) + x.Scale)
    {
        IsExact = false,
    };

    private static readonly Kind<DateTime> Date = new(
        n => new DateTime(
            630_000_000_000_000_000L + (n / 2 * TimeSpan.TicksPerDay),
            n % 2 == 0 ? DateTimeKind.Utc : DateTimeKind.Unspecified
        ),
        x => x.DayOfYear + (int)x.Kind
    )
    {
        IsExact = false,
    };

    private static readonly Kind<DayOfWeek> Enum = new(n => (DayOfWeek)n, x => (int)x);

    public static Kind[] All { get; } =
    [
        Int,
        Int,
        Text,
        Text,
        NullableInt,
        Long,
        Double,
        Decimal,
        Date,
        Enum,
        new Kind<DateTimeOffset>(
            n => DateTimeOffset.UnixEpoch.AddDays(n / 2).ToOffset(TimeSpan.FromHours(n % 2)),
            x => x.DayOfYear + x.Hour
        )
        {
            IsExact = false,
        },
        new Kind<Guid>(n => new Guid(n, (short)(n % 3), 0, new byte[8]), x => x.ToByteArray()[0]),
        new Kind<BigInteger>(n => BigInteger.Pow(n, 21), x => (int)(x % 5003)),
        new Kind<Shape>(n => n % 2 == 0 ? new Shape(n / 2) : new Named(n / 2, Word(n % 3)), x => (x.Size * 2) + (x is Named ? 1 : 0)).With(
            x => x.Size,
            Int
        ),
        new Kind<(int, string)>(n => new ValueTuple<int, string>(n % 3, Word(n / 3)), x => x.Item1 + Text.Number.On(x.Item2))
            .With(x => x.Item1, Int)
            .With(x => x.Item2, Text),
        new Kind<Sale>(n => new Sale(n / 2, Word(n % 7), Decimal.Make.On(n)), x => x.Id + (int)x.Price) { IsExact = false }
            .With(x => x.Id, Int)
            .With(x => x.Item, Text)
            .With(x => x.Price, Decimal),
        new Kind<Point>(n => new Point(n % 4, NullableInt.Make.On(n / 4)), x => x.X + ((x.Y ?? 0) * 4))
            .With(x => x.X, Int)
            .With(x => x.Y, NullableInt),
        new Kind<Account>(n => n == 2 ? null : new Account { Id = n / 2, Note = Word(n) }, x => x == null ? 2 : x.Id) { IsExact = false },
        Anonymous(
                n => new
                {
                    Name = Word(n % 5),
                    Size = n / 5,
                    Weight = Double.Make.On(n % 3),
                },
                x => (x.Size * 5) + Text.Number.On(x.Name)
            )
            .With(x => x.Name, Text)
            .With(x => x.Size, Int)
            .With(x => x.Weight, Double),
    ];

    /// <summary>Short and long, ASCII and not, with neighbours that differ only in case.</summary>
    public static string? Word(int n)
    {
        string[] stems = ["ab", "é", "Zebra", "日本", "a stem of more than fifteen bytes ", "ß", "😀", "\uFFFDz"];
        int stem = Math.Abs(n / 2);
        string word = stems[stem % stems.Length] + (stem < stems.Length ? "" : n / 2);
        return n switch
        {
            4 => null,
            -1 => "",
            _ => n % 2 == 0 ? word : word.ToUpperInvariant(),
        };
    }

    private static Kind<T> Anonymous<T>(Expression<Func<int, T>> make, Expression<Func<T, int>> number) =>
        new(make, number) { IsExact = false };

    private sealed record Sale(int Id, string? Item, decimal Price);

    private record Shape(int Size);

    private sealed record Named(int Size, string? Name) : Shape(Size);

    private readonly record struct Point(int X, int? Y);

    /// <summary>A mutable class whose own equality ignores a member, and that has no stable hash.</summary>
    private sealed class Account
    {
        public int Id { get; set; }

        public string? Note { get; set; }

        public override bool Equals(object? obj) => obj is Account other && other.Id == Id;

        public override int GetHashCode() => Id;
    }

    private sealed class IgnoringSign : IStableHashComparer<int>
    {
        public bool Equals(int x, int y) => Math.Abs(x) == Math.Abs(y);

        public int GetHashCode(int obj) => Math.Abs(obj);

        public ulong GetStableHash(int value) => (ulong)Math.Abs(value);
    }
}
