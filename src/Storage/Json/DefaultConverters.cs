using System.Globalization;
using System.Numerics;
using System.Text;
using System.Text.Json;
using System.Text.Json.Serialization;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>Reads an enum whose members have [JsonStringEnumMemberName] by those names, unless the type has a converter.</summary>
internal sealed class EnumNameConverter : JsonConverterFactory
{
    private readonly JsonStringEnumConverter _names = new();

    public override bool CanConvert(Type typeToConvert) =>
        typeToConvert.IsEnum
        && !typeToConvert.IsDefined(typeof(JsonConverterAttribute), inherit: false)
        && typeToConvert.GetFields().Any(field => field.IsDefined(typeof(JsonStringEnumMemberNameAttribute), inherit: false));

    public override JsonConverter CreateConverter(Type typeToConvert, JsonSerializerOptions options) =>
        _names.CreateConverter(typeToConvert, options);
}

/// <summary>Single values for which the serializer would write properties that do not hold their content, such as IsEven.</summary>
internal sealed class TextConverters : JsonConverterFactory
{
    public override bool CanConvert(Type typeToConvert) =>
        typeToConvert == typeof(StringBuilder)
        || (
            Types.Implements(typeToConvert, typeof(IParsable<>))
            && typeToConvert.Assembly != typeof(int).Assembly
            && !typeToConvert.IsDefined(typeof(JsonConverterAttribute), inherit: false)
            && (typeToConvert.IsFramework() || !Array.Exists(RecordMap.Declared(typeToConvert), member => member.IsStored))
        );

    public override JsonConverter CreateConverter(Type typeToConvert, JsonSerializerOptions options) =>
        typeToConvert == typeof(StringBuilder) ? new Builder() : Generics.New<JsonConverter>(typeof(Parsable<>), [typeToConvert]);

    private sealed class Builder : JsonConverter<StringBuilder>
    {
        public override StringBuilder Read(ref Utf8JsonReader reader, Type typeToConvert, JsonSerializerOptions options) =>
            new(reader.GetString());

        public override void Write(Utf8JsonWriter writer, StringBuilder value, JsonSerializerOptions options) =>
            writer.WriteStringValue(WholeStringConverter.Checked(value.ToString()));
    }

    private sealed class Parsable<T> : JsonConverter<T>
        where T : IParsable<T>
    {
        private readonly Func<T, string> _spell = ValueFormatter.Spelling<T>(CultureInfo.InvariantCulture);

        public override T Read(ref Utf8JsonReader reader, Type typeToConvert, JsonSerializerOptions options) =>
            T.Parse(JsonElement.ParseValue(ref reader).ToString(), CultureInfo.InvariantCulture);

        public override void Write(Utf8JsonWriter writer, T value, JsonSerializerOptions options)
        {
            if (value is BigInteger number)
            {
                writer.WriteRawValue(number.ToString(CultureInfo.InvariantCulture));
            }
            else
            {
                writer.WriteStringValue(_spell(value));
            }
        }

        public override T ReadAsPropertyName(ref Utf8JsonReader reader, Type typeToConvert, JsonSerializerOptions options) =>
            T.Parse(reader.GetString()!, CultureInfo.InvariantCulture);

        public override void WriteAsPropertyName(Utf8JsonWriter writer, T value, JsonSerializerOptions options) =>
            writer.WritePropertyName(_spell(value));
    }
}

/// <summary>Refuses to write half of a surrogate pair, which the serializer would replace with U+FFFD.</summary>
internal sealed class WholeStringConverter : JsonConverter<string>
{
    public static ReadOnlySpan<char> Checked(ReadOnlySpan<char> text)
    {
        for (ReadOnlySpan<char> rest = text; rest.IndexOfAnyInRange('\uD800', '\uDFFF') is >= 0 and int at; rest = rest[(at + 2)..])
        {
            if (at + 1 == rest.Length || !char.IsSurrogatePair(rest[at], rest[at + 1]))
            {
                throw ValueFormatter.LoneSurrogate(rest[at]);
            }
        }

        return text;
    }

    public override string? Read(ref Utf8JsonReader reader, Type typeToConvert, JsonSerializerOptions options) => reader.GetString();

    public override void Write(Utf8JsonWriter writer, string value, JsonSerializerOptions options) =>
        writer.WriteStringValue(Checked(value));

    public override void WriteAsPropertyName(Utf8JsonWriter writer, string value, JsonSerializerOptions options)
    {
        Checked(value);
        base.WriteAsPropertyName(writer, value, options);
    }
}

/// <inheritdoc cref="WholeStringConverter"/>
internal sealed class WholeCharConverter : JsonConverter<char>
{
    public override char Read(ref Utf8JsonReader reader, Type typeToConvert, JsonSerializerOptions options) =>
        char.Parse(reader.GetString()!);

    public override void Write(Utf8JsonWriter writer, char value, JsonSerializerOptions options) =>
        writer.WriteStringValue(WholeStringConverter.Checked([value]));
}

/// <summary>Writes Base64 that cannot be taken for hexadecimal.</summary>
internal sealed class BytesConverter : JsonConverter<byte[]>
{
    public override byte[] Read(ref Utf8JsonReader reader, Type typeToConvert, JsonSerializerOptions options) =>
        reader.GetBytesFromBase64();

    public override void Write(Utf8JsonWriter writer, byte[] value, JsonSerializerOptions options)
    {
        if (ByteTexts.Spaced(value) is { } spaced)
        {
            writer.WriteStringValue(spaced);
        }
        else
        {
            writer.WriteBase64StringValue(value);
        }
    }
}
