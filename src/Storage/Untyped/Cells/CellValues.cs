using System.Collections;
using System.Collections.Concurrent;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Text;
using System.Text.Json;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Untyped;

/// <summary>
/// Converts the values of cells. A plain value is null, a single value, a <see cref="DryadRow"/>, an array of plain values, or a dictionary
/// of them. What does not fit throws what <see cref="Conversion.IsMisfit"/> accepts.
/// </summary>
internal static class CellValues
{
    private static readonly TypeCache<bool> Scalars = new(Types.IsScalar);
    private static readonly TypeCache<Func<object, string>> Spellings = new(ValueFormatter.Strings);
    private static readonly TypeCache<Func<object, DryadRow>> Records = new(AsRow);
    private static readonly TypeCache<Func<object?, object?>> Converters = new(type =>
        Generics.Call<Func<object?, object?>>(typeof(CellValues), nameof(Boxing), [type])
    );

    private static readonly UTF8Encoding Strict = new(encoderShouldEmitUTF8Identifier: false, throwOnInvalidBytes: true);
    private static readonly JsonSerializerOptions AsText = new(Json.JsonSettings.ForWriting(null))
    {
        Encoder = System.Text.Encodings.Web.JavaScriptEncoder.UnsafeRelaxedJsonEscaping,
    };

    public static bool IsScalar(object value) => value is string || Scalars[value.GetType()];

    /// <summary>Any value as a plain one.</summary>
    public static object? Plain(object? value)
    {
        RuntimeHelpers.EnsureSufficientExecutionStack();
        return value switch
        {
            null or DryadRow => value,
            _ when IsScalar(value) => value,
            JsonElement json => JsonRule.Parse(Encoding.UTF8.GetBytes(json.GetRawText())),
            IDictionary map => map.Keys.Cast<object>().ToDictionary(key => Plain(key)!, key => Plain(map[key]), CellEquality.Comparer),
            IEnumerable items => items.Cast<object?>().Select(Plain).ToArray(),
            _ => Records[value.GetType()](value),
        };
    }

    /// <summary>A single value as CSV has it, and any other as JSON.</summary>
    public static string Spell(object? value) =>
        value is null ? "null"
        : value is string text ? text
        : IsScalar(value) ? Spellings[value.GetType()](value)
        : JsonSerializer.Serialize(Plain(value), AsText);

    public static T To<T>(object? value) =>
        value is T same ? same
        : value is null ? (default(T) is null ? default! : throw Conversion.NullFor(typeof(T)))
        : Target<T>.From(value);

    private static Func<object?, object?> Boxing<T>() => value => To<T>(value);

    private static Func<object, DryadRow> AsRow(Type type)
    {
        Member[] members = RecordMap.Written(type, []);
        var columns = RowColumns.Named(Array.ConvertAll(members, member => member.Column));
        return record => new DryadRow(columns, Array.ConvertAll(members, member => Plain(member.ValueOf(record))));
    }

    private static Func<object, T> Scalar<TFrom, T>() => value => Conversions<TFrom, T>.One((TFrom)value);

    private static Func<object, T?> Lifted<T>()
        where T : struct => value => value is string text && !Target<T>.TryParse(text, out _) && IsNullText(text) ? null : To<T>(value);

    private static bool IsNullText(string text) => TextTypes.Invariant.IsNull(Encoding.UTF8.GetBytes(text));

    private static Func<object, T> Collection<T, TItem>()
    {
        Func<List<TItem>, T> collect = Collectors.For<T, TItem>() ?? throw new InvalidCastException("It cannot be made from its items.");
        return value => collect([.. Items(Plain(value)!, Collectors.IsMap(typeof(T))).Select(To<TItem>)]);
    }

    private static Func<object, KeyValuePair<TKey, TValue>> Pair<TKey, TValue>() =>
        value => value is KeyValuePair<object, object?> pair ? new(To<TKey>(pair.Key), To<TValue>(pair.Value)) : throw Holds(value);

    private static IEnumerable<object?> Items(object value, bool wantsMap) =>
        value switch
        {
            DryadRow row when wantsMap => row.Columns.Select(
                object? (name, index) => KeyValuePair.Create((object)name, row.ValueAt(index))
            ),
            Dictionary<object, object?> map => map.Cast<object?>(),
            object?[] items => items,
            _ => throw Holds(value),
        };

    private static Func<object, T> Record<T>()
    {
        RecordMap map = RecordMap.TryOf(typeof(T)) ?? throw new InvalidCastException("It has no constructor or setters for its members.");
        ParameterExpression values = Expression.Parameter(typeof(object[]));
        Expression[] each =
        [
            .. map.Members.Select((member, i) => Expression.Convert(Expression.ArrayIndex(values, Expression.Constant(i)), member.Type)),
        ];
        Func<object?[], T> construct = Expression.Lambda<Func<object?[], T>>(map.Construct(each), values).Compile();
        bool isExact = EmittedRecords.Includes(typeof(T));
        return value =>
            Plain(value) is DryadRow row ? construct(Array.ConvertAll(map.Members, member => Fill(member, row))) : throw Holds(value);

        object? Fill(Member member, DryadRow row)
        {
            int index = isExact ? row.Layout.IndexOf(member.Column) : row.Layout.Find(member.Column);
            object? cell = index < 0 ? null : row.ValueAt(index);
            return index < 0 && !member.IsOptional
                    ? throw new InvalidCastException($"It has no field for the member {member}, only {ColumnNames.List(row.Columns)}.")
                : index < 0 ? member.Default
                : Converters[member.Type](cell ?? member.InPlaceOfNull);
        }
    }

    private static InvalidCastException Holds(object value) => new($"It holds {ColumnNames.Quote(Spell(value))}.");

    private static class Target<T>
    {
        private static readonly ConcurrentDictionary<Type, Func<object, T>> ByStoredType = [];
        private static ValueParser<T>? s_parser;

        public static T From(object value) => ByStoredType.GetOrAdd(value.GetType(), Find)(value);

        public static bool TryParse(string text, out T value)
        {
            value = default!;
            return Scalars[typeof(T)] && (s_parser ??= ValueParser.For<T>(null)).TryParse(Encoding.UTF8.GetBytes(text), out value);
        }

        private static Func<object, T> Find(Type stored)
        {
            Type wanted = typeof(T);
            return wanted == typeof(string) ? value => (T)(object)(value is byte[] bytes ? Strict.GetString(bytes) : Spell(value))
                : Nullable.GetUnderlyingType(wanted) is { } plain ? Make(nameof(Lifted), plain)
                : wanted == typeof(JsonElement) ? value => (T)(object)JsonSerializer.SerializeToElement(Plain(value), AsText)
                : Scalars[wanted] ? (stored == typeof(string) ? Parse : Make(nameof(Scalar), stored, wanted))
                : wanted == typeof(DryadRow) ? value => Plain(value) is T row ? row : throw Holds(value)
                : wanted.DefinitionName() == typeof(KeyValuePair<,>).FullName ? Make(nameof(Pair), wanted.GenericTypeArguments)
                : Types.ItemOf(wanted) is { } item ? Make(nameof(Collection), wanted, item)
                : Make(nameof(Record), wanted);
        }

        private static Func<object, T> Make(string method, params Type[] types) =>
            Generics.Call<Func<object, T>>(typeof(CellValues), method, types);

        private static T Parse(object text) =>
            TryParse((string)text, out T value)
                ? value
                : throw new FormatException($"It holds {ColumnNames.Quote((string)text)}. {Misfits.Advice((string)text, typeof(T))}");
    }
}
