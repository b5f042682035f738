using System.Buffers;
using System.Globalization;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.Encodings.Web;
using System.Text.Json;
using System.Text.Json.Serialization;
using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>Writes a member of each row with its name, byte for byte as the serializer would under the default options.</summary>
internal abstract class JsonCell<T>
{
    /// <summary>Appends the label, such as <c>,"Id":</c>, and the value. The writer is on the same buffer.</summary>
    public abstract void Write(in T row, ArrayBufferWriter<byte> buffer, Utf8JsonWriter json);
}

/// <summary>Writes elements from their <see cref="MemberValues{TTuple}"/>, where the serializer would only list their members.</summary>
internal static class JsonCells
{
    private const int LongestQuickValue = 64;

    private static readonly SearchValues<byte> Unescaped = SearchValues.Create(
        [.. Enumerable.Range(0, 128).Where(code => !JavaScriptEncoder.Default.WillEncode(code)).Select(code => (byte)code)]
    );

    /// <summary>Null unless attributes at most name and order the members, and no code of the user's takes part.</summary>
    public static Member[]? MembersOf(JsonTypeInfo info) =>
        info is { Kind: JsonTypeInfoKind.Object, PolymorphismOptions: null, OnSerialized: null }
        && !info.Type.IsAssignableTo(typeof(IJsonOnSerializing))
        && JsonReadBack.LossInObject(info) is null
        && info.Properties.Select(property => property.AttributeProvider).Append(info.Type).All(IsPlain)
        && info.Properties.All(property => property is { Get: not null, ShouldSerialize: null })
            ? MemberValues.IfSeparable(info.Type, [.. info.Properties.Select(property => new JsonField(property).Member)])
            : null;

    public static JsonCell<T>[] All<T>(JsonTypeInfo info) =>
        [
            .. info.Properties.Select(
                (property, index) =>
                {
                    var field = new JsonField(property);
                    return Generics.New<JsonCell<T>>(
                        typeof(Cell<,>),
                        [typeof(T), MemberValues.TypeIn<T>(field.Member, index)],
                        field,
                        index
                    );
                }
            ),
        ];

    private static bool IsPlain(ICustomAttributeProvider? owner) =>
        owner
            ?.GetCustomAttributes(inherit: true)
            .All(each => each is not JsonAttribute or JsonPropertyNameAttribute or JsonPropertyOrderAttribute) == true;

    /// <summary>For the types whose text is quick to make. A formatter returns false for a value that it leaves to the serializer.</summary>
    private static ValueFormatter<TValue>? Formatter<TValue>()
    {
        Type type = typeof(TValue);
        return (ValueFormatter<TValue>?)(
            Nullable.GetUnderlyingType(type) is { } value ? Generics.Call<object?>(typeof(JsonCells), nameof(OfNullable), [value])
            : type == typeof(double) ? new ValueFormatter<double>(Finite)
            : type == typeof(DateTime)
                ? Quoted<DateTime>((time, text, out length) => QuickFormatters.Time(time, (byte)'T', text, out length))
            : type == typeof(DateOnly) || type == typeof(Guid) ? Quoted(ValueFormatter.For<TValue>(CultureInfo.InvariantCulture))
            : type == typeof(int) || type == typeof(long) || type == typeof(decimal) || type == typeof(bool)
                ? ValueFormatter.For<TValue>(CultureInfo.InvariantCulture)
            : (object?)null
        );
    }

    private static ValueFormatter<TValue?>? OfNullable<TValue>()
        where TValue : struct =>
        Formatter<TValue>() is { } format
            ? (value, text, out length) =>
                value is { } present ? format(present, text, out length) : ValueFormatter.Text("null", text, out length)
            : null;

    private static bool Finite(double value, Span<byte> text, out int length) =>
        QuickFormatters.Double(value, text, out length) && double.IsFinite(value);

    private static ValueFormatter<TValue> Quoted<TValue>(ValueFormatter<TValue> format) =>
        (value, text, out length) =>
        {
            bool fits = format(value, text[1..^1], out length);
            text[0] = text[length + 1] = (byte)'"';
            length += 2;
            return fits;
        };

    private sealed class Cell<T, TValue>(JsonField field, int index) : JsonCell<T>
    {
        private readonly byte[] _label = [index == 0 ? (byte)'{' : (byte)',', .. field.Label];
        private readonly MemberReader<T, TValue> _member = new(field.Member, index);
        private readonly ValueFormatter<TValue>? _format = Formatter<TValue>();
        private readonly JsonTypeInfo _info = field.Property.Options.GetTypeInfo(field.Member.Type);
        private readonly Member? _neverNull = field.RefusesNull ? field.Member : null;

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public override void Write(in T row, ArrayBufferWriter<byte> buffer, Utf8JsonWriter json)
        {
            TValue value = _member.Read(in row);
            if (_neverNull is not null && MemberValues.IsNull(value))
            {
                throw ReadBack.Null(_neverNull);
            }

            Span<byte> room = buffer.GetSpan(_label.Length + LongestQuickValue);
            _label.CopyTo(room);
            int length = 0;
            bool isWritten = _format is not null && _format(value, room[_label.Length..], out length);
            buffer.Advance(_label.Length + (isWritten ? length : 0));
            if (typeof(TValue) == typeof(Utf8Text))
            {
                WriteText((Utf8Text)(object)value!, buffer, json);
            }
            else if (!isWritten)
            {
                JsonSerializer.Serialize(json, value, (JsonTypeInfo<TValue>)_info);
                json.Reset();
            }
        }

        private static void WriteText(in Utf8Text text, ArrayBufferWriter<byte> buffer, Utf8JsonWriter json)
        {
            ReadOnlySpan<byte> bytes = text.Bytes;
            if (text.IsNull)
            {
                buffer.Write("null"u8);
            }
            else if (bytes.ContainsAnyExcept(Unescaped))
            {
                json.WriteStringValue(bytes);
                json.Flush();
                json.Reset();
            }
            else
            {
                Span<byte> room = buffer.GetSpan(bytes.Length + 2);
                room[0] = room[bytes.Length + 1] = (byte)'"';
                bytes.CopyTo(room[1..]);
                buffer.Advance(bytes.Length + 2);
            }
        }
    }
}
