using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>
/// One field's values. The usual tokens are taken from the reader as the built-in converters take them; the serializer gets the rest.
/// </summary>
internal abstract class JsonColumn
{
    /// <summary>The value for a line that lacks the property may be null for the type's default.</summary>
    public static JsonColumn For(Type type, JsonSerializerOptions options, object? missing, TextArena arena)
    {
        JsonTypeInfo info = options.GetTypeInfo(type);
        bool isBuiltIn = new[] { type, Nullable.GetUnderlyingType(type) ?? type }.All(each =>
            options.GetConverter(each).GetType().Assembly == typeof(JsonSerializer).Assembly
        );
        return type == typeof(string)
            ? new TextColumn((JsonTypeInfo<string>)info, isBuiltIn, (string?)missing, arena)
            : Generics.New<JsonColumn>(typeof(ValueColumn<>), [type], info, isBuiltIn, missing);
    }

    /// <summary>The reader stands on the value's first token, and is left on its last.</summary>
    public abstract void Read(ref Utf8JsonReader reader, int row);

    public abstract void SetMissing(int row);

    private sealed class ValueColumn<T>(JsonTypeInfo<T> info, bool isBuiltIn, object? missing) : JsonColumn, IBatchColumn<T>
    {
        // The default of a parameter of an enum type is stored as a number.
        private readonly T _missing = missing is null
            ? default!
            : (T)((Nullable.GetUnderlyingType(typeof(T)) ?? typeof(T)) is { IsEnum: true } type ? Enum.ToObject(type, missing) : missing);

        public T[] Values { get; } = new T[BatchColumn.Rows];

        public override void Read(ref Utf8JsonReader reader, int row)
        {
            ref T value = ref Values[row];
            if (!isBuiltIn || !TryRead(ref reader, ref value))
            {
                value = JsonSerializer.Deserialize(ref reader, info)!;
            }
        }

        public override void SetMissing(int row) => Values[row] = _missing;

        private static bool TryRead(ref Utf8JsonReader reader, ref T value) =>
            reader.TokenType switch
            {
                JsonTokenType.Number => Is<int>() ? reader.TryGetInt32(out int small) && Set(ref value, small)
                : Is<long>() ? reader.TryGetInt64(out long large) && Set(ref value, large)
                : Is<double>() ? reader.TryGetDouble(out double real) && Set(ref value, real)
                : Is<decimal>() && reader.TryGetDecimal(out decimal exact) && Set(ref value, exact),
                JsonTokenType.True or JsonTokenType.False => Is<bool>() && Set(ref value, reader.TokenType == JsonTokenType.True),
                JsonTokenType.String => Is<DateTime>() && reader.TryGetDateTime(out DateTime time) && Set(ref value, time),
                _ => false,
            };

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private static bool Is<TValue>()
            where TValue : struct => typeof(T) == typeof(TValue) || typeof(T) == typeof(TValue?);

        private static bool Set<TValue>(ref T target, TValue value)
            where TValue : struct
        {
            if (typeof(T) == typeof(TValue))
            {
                Unsafe.As<T, TValue>(ref target) = value;
            }
            else
            {
                Unsafe.As<T, TValue?>(ref target) = value;
            }

            return true;
        }
    }

    private sealed unsafe class TextColumn(JsonTypeInfo<string> info, bool isBuiltIn, string? missing, TextArena arena)
        : JsonColumn,
            IBatchColumn<Utf8Text>
    {
        public Utf8Text[] Values { get; } = new Utf8Text[BatchColumn.Rows];

        public override void Read(ref Utf8JsonReader reader, int row)
        {
            if (!isBuiltIn || reader.TokenType != JsonTokenType.String)
            {
                Values[row] = JsonSerializer.Deserialize(ref reader, info) is { } text ? arena.Add(text) : default;
            }
            else if (reader.ValueIsEscaped)
            {
                byte* bytes = arena.Allocate(reader.ValueSpan.Length);
                Values[row] = new Utf8Text(bytes, reader.CopyString(new Span<byte>(bytes, reader.ValueSpan.Length)));
            }
            else
            {
                Values[row] = arena.Add(reader.ValueSpan);
            }
        }

        public override void SetMissing(int row) => Values[row] = missing is null ? default : arena.Add(missing);
    }
}
