using System.Buffers;
using System.Runtime.CompilerServices;
using System.Text;
using System.Text.Json;
using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Json;

/// <summary>
/// Applies the rules that all formats share to the JSON of one type, and rewrites it into the one spelling that the serializer knows.
/// For example, {"user_id":"7","at":"2025-03-14 09:30 UTC"} becomes {"UserId":7,"At":"2025-03-14T09:30:00Z"}. The serializer then
/// makes the value, so its attributes, converters and callbacks all work.
/// </summary>
internal abstract class JsonShape
{
    /// <summary>For values that only their converter understands.</summary>
    public static JsonShape Opaque { get; } = new OpaqueShape();

    /// <summary>Whether a value stands for null.</summary>
    public virtual bool IsNull(ReadOnlySpan<byte> json) => json[0] == 'n';

    /// <summary>
    /// Throws <see cref="JsonMisfit"/> if the value does not fit. Returns whether the serializer is sure to take the result.
    /// </summary>
    /// <param name="json">One well-formed value, with no space around it.</param>
    /// <param name="output">Null to check only.</param>
    public abstract bool Rewrite(ReadOnlySpan<byte> json, IBufferWriter<byte>? output);

    /// <summary>The same for a value that may be null.</summary>
    public bool RewriteOrNull(ReadOnlySpan<byte> json, IBufferWriter<byte>? output)
    {
        if (!IsNull(json))
        {
            return Rewrite(json, output);
        }

        output?.Write("null"u8);
        return true;
    }

    private sealed class OpaqueShape : JsonShape
    {
        public override bool Rewrite(ReadOnlySpan<byte> json, IBufferWriter<byte>? output)
        {
            output?.Write(json);
            return false;
        }
    }
}

/// <summary>A string, which a number, true or false fills with its text.</summary>
internal sealed class TextShape(JsonScope scope) : JsonShape
{
    public ReadOnlySpan<byte> Read(ReadOnlySpan<byte> json) =>
        json[0] is (byte)'{' or (byte)'[' ? throw JsonMisfit.WrongKind(json, typeof(string), "a single value") : scope.Text(json);

    public override bool Rewrite(ReadOnlySpan<byte> json, IBufferWriter<byte>? output)
    {
        Read(json);
        ReadOnlySpan<byte> quote = json[0] == '"' ? default : "\""u8;
        output?.Write(quote);
        output?.Write(json);
        output?.Write(quote);
        return true;
    }
}

/// <summary>A single value, which is read from the text of a string or a number as it is from a cell of CSV.</summary>
internal sealed class ScalarShape<T>(JsonTypeInfo<T> info, JsonScope scope) : JsonShape
{
    private readonly ValueParser<T> _parser = ValueParser.For<T>(null, prefersBase64: scope.IsLenient);

    // A type of the user's that can be parsed may also be an object of its members.
    private readonly JsonObjectShape? _asObject =
        info.Kind == JsonTypeInfoKind.Object ? new JsonObjectShape(JsonContract.Of(info), scope) : null;

    public bool MayBeObject => _asObject is not null;

    /// <summary>The numbers that are sure to be read. It holds none if T is no number.</summary>
    public PlainNumbers Plain => _parser.Plain ?? default;

    public override bool IsNull(ReadOnlySpan<byte> json) =>
        json[0] == 'n'
        || (json[0] == '"' && NullTexts.Usual.ContainsTrimmed(scope.Text(json)) && !_parser.TryParse(scope.Text(json), out _));

    /// <summary>False for null, a string with escapes, and whatever <see cref="Read"/> refuses.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool TryReadPlain(ReadOnlySpan<byte> json, out T value)
    {
        value = default!;
        bool isString = json[0] == '"';
        return (isString ? !scope.HasEscapes(json) : json[0] is not ((byte)'{' or (byte)'[' or (byte)'n'))
            && _parser.TryParse(isString ? json[1..^1] : json, out value);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public T Read(ReadOnlySpan<byte> json)
    {
        if (json[0] is (byte)'{' or (byte)'[' or (byte)'n')
        {
            throw JsonMisfit.WrongKind(json, typeof(T), "a single value");
        }

        ReadOnlySpan<byte> text = scope.Text(json);
        return _parser.TryParse(text, out T value) ? value : throw Misfit(Encoding.UTF8.GetString(text));
    }

    public override bool Rewrite(ReadOnlySpan<byte> json, IBufferWriter<byte>? output)
    {
        if (json[0] == '{' && _asObject is not null)
        {
            return _asObject.Rewrite(json, output);
        }

        T value = Read(json);
        if (output is not null)
        {
            scope.Write(value, info, output);
        }

        return _asObject is null;
    }

    private static JsonMisfit Misfit(string text) =>
        new($"{ColumnNames.Quote(text)} cannot be read into {Types.Name(typeof(T))}. {Misfits.Advice(text, typeof(T))}");
}

/// <summary>An array of items, or a dictionary, whose keys are data and not names to match.</summary>
internal sealed class JsonCollectionShape(JsonTypeInfo info, JsonScope scope) : JsonShape
{
    private readonly bool _hasKeys = info.Kind == JsonTypeInfoKind.Dictionary;
    private readonly bool _takesNull = !info.ElementType!.IsValueType || Nullable.GetUnderlyingType(info.ElementType) is not null;
    private readonly bool _isPlain =
        info.Kind == JsonTypeInfoKind.Dictionary
            ? info.Options.AllowDuplicateProperties
                && info.Type.IsAssignableFrom(typeof(Dictionary<,>).MakeGenericType(typeof(string), info.ElementType))
            : info.Type.IsArray || info.Type.IsAssignableFrom(typeof(List<>).MakeGenericType(info.ElementType));

    // The serializer would read such keys in the machine's time zone.
    private readonly JsonShape? _times =
        info.KeyType == typeof(DateTime) || info.KeyType == typeof(DateTimeOffset) ? scope.ShapeOf(info.KeyType) : null;

    // Found late, since a type may contain itself.
    private JsonShape Items => field ??= scope.ShapeOf(info.ElementType!);

    public override bool Rewrite(ReadOnlySpan<byte> json, IBufferWriter<byte>? output)
    {
        // Such a collection is wrapped in an object with $id or $type.
        if (json[0] == '{' && (info.Options.ReferenceHandler is not null || info.PolymorphismOptions is not null))
        {
            return Opaque.Rewrite(json, output);
        }

        if (json[0] != (_hasKeys ? '{' : '['))
        {
            throw JsonMisfit.WrongKind(json, info.Type, _hasKeys ? "an object" : "an array");
        }

        var reader = new Utf8JsonReader(json, scope.Syntax);
        bool isSure = _isPlain;
        output?.Write(json[..1]);
        reader.Read();
        for (int index = 0; reader.Read() && reader.CurrentDepth > 0; index++)
        {
            output?.Write(index > 0 ? ","u8 : default);
            ReadOnlySpan<byte> key = _hasKeys ? json.Slice((int)reader.TokenStartIndex, reader.ValueSpan.Length + 2) : default;
            if (_hasKeys)
            {
                isSure &= !reader.ValueIsEscaped;
                _times?.Rewrite(key, output);
                output?.Write(_times is null ? key : default);
                output?.Write(":"u8);
                reader.Read();
            }

            try
            {
                ReadOnlySpan<byte> item = json[JsonScope.Skip(ref reader)];
                isSure &= _takesNull ? Items.RewriteOrNull(item, output) : Items.Rewrite(item, output);
            }
            catch (JsonMisfit e) when (e.Within(_hasKeys ? $"[{Encoding.UTF8.GetString(key)}]" : $"[{index}]"))
            {
                throw;
            }
        }

        output?.Write(json[^1..]);
        return isSure;
    }
}
