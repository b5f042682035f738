using System.Globalization;
using System.Numerics;
using System.Runtime.CompilerServices;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>Converts each value of a batch. An instance serves one thread.</summary>
internal delegate void Conversion<TFrom, TTo>(ReadOnlySpan<TFrom> from, Span<TTo> to);

/// <summary>
/// Which stored types fill which members. A value that does not fit throws what <see cref="IsMisfit"/> accepts. Unless it is from or
/// to text, a conversion keeps the order of values.
/// </summary>
internal static class Conversion
{
    public static bool IsMisfit(Exception exception) =>
        exception is OverflowException or FormatException or InvalidCastException or ArgumentException;

    public static InvalidCastException NullFor(Type type) =>
        new($"It holds a null, which {Types.Name(type)} cannot; make the member nullable.");

    /// <summary>
    /// The conversion between two types, or null if there is none. Only text converts to Nullable, since it can spell null.
    /// </summary>
    public static Conversion<TFrom, TTo>? Find<TFrom, TTo>()
    {
        (Type from, Type to) = (typeof(TFrom), typeof(TTo));
        object? found =
            from == to ? new Conversion<TFrom, TFrom>((values, copy) => values.CopyTo(copy))
            : from == typeof(Utf8Text) && to == typeof(string) ? Each((Utf8Text text) => text.Decode())
            : from == typeof(Utf8Text) && Nullable.GetUnderlyingType(to) is { } plain
                ? Types.IsScalar(plain) ? Make(nameof(FromTextOrNull), plain)
                    : null
            : from == typeof(Utf8Text)
                ? Types.IsScalar(to) && to != typeof(byte[]) ? FromText<TTo>()
                    : null
            : Types.IsInteger(from) && to.IsEnum ? Make(nameof(ToEnum), from, Enum.GetUnderlyingType(to), to)
            : Types.IsInteger(from) && to == typeof(bool) ? Make(nameof(ToBoolean), from)
            : Types.IsNumber(from) && Types.IsNumber(to)
                ? Make(Types.IsInteger(to) && !Types.IsInteger(from) ? nameof(ToWhole) : nameof(ToNumber), from, to)
            : OfTimes(from, to);
        return (Conversion<TFrom, TTo>?)found;

        static object Make(string method, params Type[] types) => Generics.Call<object>(typeof(Conversion), method, types);
    }

    public static Conversion<TFrom, TTo> Each<TFrom, TTo>(Func<TFrom, TTo> convert) =>
        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    (from, to) =>
        {
            for (int i = 0; i < from.Length; i++)
            {
                to[i] = convert(from[i]);
            }
        };

    public static Conversion<TFrom, TTo> Then<TFrom, TBetween, TTo>(
        this Conversion<TFrom, TBetween> first,
        Conversion<TBetween, TTo> second
    )
    {
        TBetween[] between = [];
        return (from, to) =>
        {
            between = between.Length < from.Length ? new TBetween[from.Length] : between;
            first(from, between);
            second(between.AsSpan(0, from.Length), to);
        };
    }

    private static object? OfTimes(Type from, Type to) =>
        (from, to) == (typeof(DateOnly), typeof(DateTime)) ? Each((DateOnly date) => date.ToDateTime(default))
        : (from, to) == (typeof(DateTime), typeof(DateTimeOffset)) ? Each((DateTime time) => new DateTimeOffset(time.Ticks, TimeSpan.Zero))
        : (from, to) == (typeof(DateTimeOffset), typeof(DateTime)) ? Each((DateTimeOffset time) => time.UtcDateTime)
        : (from, to) == (typeof(TimeOnly), typeof(TimeSpan)) ? Each((TimeOnly time) => time.ToTimeSpan())
        : (from, to) == (typeof(TimeSpan), typeof(TimeOnly)) ? Each((TimeSpan time) => TimeOnly.FromTimeSpan(time))
        : (from, to) == (typeof(DateTime), typeof(DateOnly))
            ? Each(
                (DateTime time) =>
                    time.TimeOfDay == TimeSpan.Zero ? DateOnly.FromDateTime(time) : throw Misfit($"{time:O} has a time of day")
            )
        : null;

    private static FormatException Misfit(FormattableString message) => new(message.ToString(CultureInfo.InvariantCulture) + ".");

    private static Conversion<Utf8Text, T> FromText<T>()
    {
        ValueParser<T> parser = ValueParser.For<T>(null);
        return Each((Utf8Text text) => parser.TryParse(text.Bytes, out T value) ? value : throw NoValue<T>(text));
    }

    private static Conversion<Utf8Text, T?> FromTextOrNull<T>()
        where T : struct
    {
        ValueParser<T> parser = ValueParser.For<T>(null);
        return Each(
            (Utf8Text text) =>
                parser.TryParse(text.Bytes, out T value) ? value
                : NullTexts.Usual.ContainsTrimmed(text.Bytes) ? (T?)null
                : throw NoValue<T>(text)
        );
    }

    private static FormatException NoValue<T>(Utf8Text text) =>
        new($"{ColumnNames.Quote(text.ToString())} does not parse. {Misfits.Advice(text.ToString(), typeof(T))}");

    private static Conversion<TFrom, TTo> ToNumber<TFrom, TTo>()
        where TFrom : INumberBase<TFrom>
        where TTo : INumberBase<TTo> =>
        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    (from, to) =>
        {
            for (int i = 0; i < from.Length; i++)
            {
                // Converting to decimal would keep only 7 digits of a float and 15 of a double.
                to[i] =
                    typeof(TTo) == typeof(decimal) && (typeof(TFrom) == typeof(double) || typeof(TFrom) == typeof(float))
                        ? TTo.Parse(from[i].ToString("R", CultureInfo.InvariantCulture), NumberStyles.Float, CultureInfo.InvariantCulture)
                        : TTo.CreateChecked(from[i]);
            }
        };

    private static Conversion<TFrom, TTo> ToWhole<TFrom, TTo>()
        where TFrom : INumberBase<TFrom>
        where TTo : INumberBase<TTo> =>
        Each((TFrom value) => TFrom.IsInteger(value) ? TTo.CreateChecked(value) : throw Misfit($"{value} is not a whole number"));

    private static Conversion<TFrom, bool> ToBoolean<TFrom>()
        where TFrom : INumberBase<TFrom> =>
        Each((TFrom value) => value == TFrom.One || (TFrom.IsZero(value) ? false : throw Misfit($"{value} is neither 0 nor 1")));

    private static Conversion<TFrom, TEnum> ToEnum<TFrom, TNumber, TEnum>()
        where TFrom : INumberBase<TFrom>
        where TNumber : struct, INumberBase<TNumber>
        where TEnum : struct => Each((TFrom value) => Unsafe.BitCast<TNumber, TEnum>(TNumber.CreateChecked(value)));
}
