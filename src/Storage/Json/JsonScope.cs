using System.Buffers;
using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>The shapes and buffers with which one thread reads one file.</summary>
/// <param name="options">From <see cref="JsonSettings.ForReading"/>.</param>
/// <param name="fileHas">Whether any line of the file has a property for a field.</param>
internal sealed class JsonScope(JsonSerializerOptions options, Func<JsonField, bool> fileHas) : IDisposable
{
    private readonly Dictionary<Type, JsonShape> _shapes = [];
    private readonly ArrayBufferWriter<byte> _rewritten = new();
    private Utf8JsonWriter? _writer;
    private byte[] _unescaped = [];

    public JsonSerializerOptions Options => options;

    /// <summary>Whether release 0.1.0 wrote the file. It wrote and read nulls in members that are declared non-nullable.</summary>
    public bool IsLenient { get; init; }

    /// <summary>False while the lines that are being read have no backslash, which spares looking for one in each string.</summary>
    public bool MayHaveEscapes { get; set; } = true;

    public JsonReaderOptions Syntax { get; } = SyntaxOf(options);

    public static JsonReaderOptions SyntaxOf(JsonSerializerOptions options) =>
        new()
        {
            AllowTrailingCommas = options.AllowTrailingCommas,
            CommentHandling = options.ReadCommentHandling,
            MaxDepth = options.MaxDepth,
        };

    /// <summary>Where the value lies on whose first token the reader stands. The reader moves to its last.</summary>
    public static Range Skip(ref Utf8JsonReader reader)
    {
        int start = (int)reader.TokenStartIndex;
        reader.Skip();
        return start..(int)reader.BytesConsumed;
    }

    public bool FileHas(JsonField field) => fileHas(field);

    public JsonShape ShapeOf(JsonField field) => field.Property.CustomConverter is null ? ShapeOf(field.Member.Type) : JsonShape.Opaque;

    public JsonShape ShapeOf(Type type) => _shapes.TryGetValue(type, out JsonShape? shape) ? shape : _shapes[type] = Create(type);

    /// <summary>The content of a string, or the text of a number, true or false. It is good until the next call.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ReadOnlySpan<byte> Text(ReadOnlySpan<byte> json) =>
        json[0] != '"' ? json
        : HasEscapes(json) ? Unescape(json)
        : json[1..^1];

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool HasEscapes(ReadOnlySpan<byte> json) => MayHaveEscapes && json.Contains((byte)'\\');

    private ReadOnlySpan<byte> Unescape(ReadOnlySpan<byte> json)
    {
        _unescaped = _unescaped.Length < json.Length ? new byte[2 * json.Length] : _unescaped;
        var reader = new Utf8JsonReader(json);
        reader.Read();
        return _unescaped.AsSpan(0, reader.CopyString(_unescaped));
    }

    /// <summary>Has the serializer make a value from its rewritten text.</summary>
    public T? Read<T>(ReadOnlySpan<byte> json, JsonShape shape, JsonTypeInfo<T> info)
    {
        _rewritten.ResetWrittenCount();
        shape.Rewrite(json, _rewritten);
        return JsonSerializer.Deserialize(_rewritten.WrittenSpan, info);
    }

    /// <summary>Writes a value as the serializer spells it.</summary>
    public void Write<T>(T value, JsonTypeInfo<T> info, IBufferWriter<byte> output)
    {
        _writer ??= new Utf8JsonWriter(output, new() { SkipValidation = true });
        _writer.Reset(output);
        JsonSerializer.Serialize(_writer, value, info);
    }

    public void Dispose() => _writer?.Dispose();

    private JsonShape Create(Type type)
    {
        if (JsonSettings.HasOwnConverter(type, options))
        {
            return JsonShape.Opaque;
        }

        if ((Nullable.GetUnderlyingType(type) ?? CollectionConverters.ReadAs(type)) is { } value)
        {
            return ShapeOf(value);
        }

        JsonTypeInfo info = options.GetTypeInfo(type);
        return type == typeof(string) ? new TextShape(this)
            : Types.IsScalar(type) ? Generics.New<JsonShape>(typeof(ScalarShape<>), [type], info, this)
            : info.Kind == JsonTypeInfoKind.Object ? new JsonObjectShape(JsonContract.Of(info), this)
            : info.Kind == JsonTypeInfoKind.None ? JsonShape.Opaque
            : new JsonCollectionShape(info, this);
    }
}
