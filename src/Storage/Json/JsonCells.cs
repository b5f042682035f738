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
    /// <summary>
    /// Writes the label, such as <c>,"Id":</c>, and the value, and returns their length. It returns zero if there is too little room, or the
    /// value needs the serializer.
    /// </summary>
    public abstract int TryWrite(in T row, Span<byte> room);

    /// <summary>Appends the label and any value. The writer is on the same buffer.</summary>
    public abstract void Write(in T row, ArrayBufferWriter<byte> buffer, Utf8JsonWriter json);
}

/// <summary>Writes elements from their <see cref="MemberValues{TTuple}"/>, where the serializer would only list their members.</summary>
internal static class JsonCells
{
    private const int LongestQuickValue = 64;

    private static readonly PlainText Unescaped = new(code => JavaScriptEncoder.Default.WillEncode(code), allowsNonAscii: false);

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
                    Type type = MemberValues.TypeIn<T>(field.Member, index);
                    return Nullable.GetUnderlyingType(type) is { } value
                        ? Generics.New<JsonCell<T>>(typeof(NullableCell<,>), [typeof(T), value], field, index)
                        : Generics.New<JsonCell<T>>(typeof(ValueCell<,>), [typeof(T), type], field, index);
                }
            ),
        ];

    private static bool IsPlain(ICustomAttributeProvider? owner) =>
        owner
            ?.GetCustomAttributes(inherit: true)
            .All(each => each is not JsonAttribute or JsonPropertyNameAttribute or JsonPropertyOrderAttribute) == true;

    /// <summary>Returns the length of the value's JSON, or zero if it is left to the serializer.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int WriteValue<TValue>(TValue value, Span<byte> room)
    {
        bool isString = typeof(TValue) == typeof(DateTime) || typeof(TValue) == typeof(DateOnly) || typeof(TValue) == typeof(Guid);
        Span<byte> text = isString ? room[1..] : room;
        int length = QuickFormatters.Write(value, (byte)'T', text);
        length = length > 0 ? length : WriteOtherValue(value, text);
        return isString && length > 0 ? Quote(length, room) : length;
    }

    /// <summary>The other values that the serializer writes just as they format themselves.</summary>
    private static int WriteOtherValue<TValue>(TValue value, Span<byte> text)
    {
        int length = 0;
        bool isWritten = value switch
        {
            double number => double.IsFinite(number) && number.TryFormat(text, out length, default, CultureInfo.InvariantCulture),
            decimal number => number.TryFormat(text, out length, default, CultureInfo.InvariantCulture),
            DateTime time => QuickFormatters.AnyTime(time, (byte)'T', text, out length),
            Guid id => id.TryFormat(text, out length),
            _ => false,
        };
        return isWritten ? length : 0;
    }

    /// <summary>Puts quotes around the text that starts at the room's second byte, and returns the new length.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int Quote(int length, Span<byte> room)
    {
        room[0] = room[length + 1] = (byte)'"';
        return length + 2;
    }

    /// <summary>The base of a member's cell, which leaves to the serializer what its subclass does not write.</summary>
    private abstract class Cell<T, TValue>(JsonField field, int index) : JsonCell<T>
    {
        private readonly byte[] _label = [index == 0 ? (byte)'{' : (byte)',', .. field.Label];
        private readonly JsonTypeInfo _info = field.Property.Options.GetTypeInfo(field.Member.Type);
        private readonly Member? _neverNull = field.RefusesNull ? field.Member : null;

        protected readonly MemberReader<T, TValue> _member = new(field.Member, index);

        public sealed override void Write(in T row, ArrayBufferWriter<byte> buffer, Utf8JsonWriter json)
        {
            TValue value = _member.Read(in row);
            bool isNull = MemberValues.IsNull(value);
            buffer.Write(isNull && _neverNull is not null ? throw ReadBack.Null(_neverNull) : _label);
            if (isNull)
            {
                buffer.Write("null"u8);
                return;
            }

            if (typeof(TValue) == typeof(Utf8Text))
            {
                json.WriteStringValue(_member.TextIn(in row).Bytes);
                json.Flush();
            }
            else
            {
                JsonSerializer.Serialize(json, value, (JsonTypeInfo<TValue>)_info);
            }

            json.Reset();
        }

        /// <summary>Writes the label, and returns the room after it. That is empty if it might be too small for a number.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        protected Span<byte> AfterLabel(Span<byte> room)
        {
            if (room.Length < _label.Length + LongestQuickValue)
            {
                return default;
            }

            _label.CopyTo(room);
            return room[_label.Length..];
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        protected int WithLabel(int valueLength) => valueLength > 0 ? _label.Length + valueLength : 0;
    }

    private sealed class ValueCell<T, TValue>(JsonField field, int index) : Cell<T, TValue>(field, index)
    {
        private readonly PlainText _unescaped = Unescaped;

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public override int TryWrite(in T row, Span<byte> room)
        {
            room = AfterLabel(room);
            return room.IsEmpty ? 0
                : typeof(TValue) != typeof(Utf8Text) ? WithLabel(WriteValue(_member.Read(in row), room))
                : _unescaped.TryCopy(in _member.TextIn(in row), room[1..], out int length) ? WithLabel(Quote(length, room))
                : 0;
        }
    }

    private sealed class NullableCell<T, TValue>(JsonField field, int index) : Cell<T, TValue?>(field, index)
        where TValue : struct
    {
        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public override int TryWrite(in T row, Span<byte> room)
        {
            room = AfterLabel(room);
            return room.IsEmpty ? 0
                : _member.Read(in row) is { } value ? WithLabel(WriteValue(value, room))
                : "null"u8.TryCopyTo(room) ? WithLabel("null".Length)
                : 0;
        }
    }
}
