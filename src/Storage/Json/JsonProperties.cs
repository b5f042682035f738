using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Text.Json;

namespace DryadNet.Storage.Json;

/// <summary>
/// Finds where the names and values of an object lie. It steps over plain strings, numbers and words sixteen bytes at a time, which is
/// several times quicker than <see cref="Utf8JsonReader"/>. That reader judges all else: escapes, nested values, comments and errors.
/// </summary>
internal sealed class JsonProperties(JsonReaderOptions syntax)
{
    private const int Width = 16;
    private const int DefaultDepth = 64;
    private const int MostModelBytes = 32 << 10;

    // No position in a text, so every test of a byte there fails.
    private const int Unusual = int.MaxValue / 2;

    private readonly JsonReaderOptions _nested = syntax with { MaxDepth = (syntax.MaxDepth == 0 ? DefaultDepth : syntax.MaxDepth) - 1 };
    private Property[] _found = new Property[16];
    private int _count;

    // An earlier object that had the names of the last one.
    private byte[] _model = [];
    private Lead[] _modelLeads = [];
    private int _modelCount;

    /// <summary>True only if the last object had the names of the one that was found before it, in the same order.</summary>
    public bool HasSameNames { get; private set; }

    /// <summary>After <see cref="ReadIfSameNames"/>: false if no value of the object has a backslash.</summary>
    public bool MayHaveEscapes { get; private set; }

    /// <summary>The properties of the last object, in order.</summary>
    public ReadOnlySpan<Property> Found => _found.AsSpan(0, _count);

    /// <summary>Returns false if the text starts with a value that is no object. Throws if it is malformed or anything follows the object.</summary>
    public bool Read(ReadOnlySpan<byte> json) => TryReadPlain(json, onlySameNames: false) || ReadAny(json);

    /// <summary>
    /// Reads an object only if it has the names of the last one that <see cref="Read"/> found, spelled and spaced in the same way. False says
    /// nothing about the text, and leaves <see cref="Found"/> undefined. It throws if a nested value is malformed.
    /// </summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool ReadIfSameNames(ReadOnlySpan<byte> json) => TryReadPlain(json, onlySameNames: true);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int ByteAt(ReadOnlySpan<byte> json, int at) => (uint)at < (uint)json.Length ? json[at] : -1;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int SkipSpaces(ReadOnlySpan<byte> json, int at)
    {
        while (ByteAt(json, at) is ' ' or '\n' or '\t' or '\r')
        {
            at++;
        }

        return at;
    }

    /// <summary>The first place from here on that has no digit, or in a string no plain character. The text has sixteen bytes or more.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int SkipRun(ReadOnlySpan<byte> json, int at, bool inString)
    {
        for (; at < json.Length; at += Width)
        {
            // Near the end, the last sixteen bytes are loaded, and the bits of those before this place are dropped.
            int from = Math.Min(at, json.Length - Width);
            Vector128<byte> bytes = Vector128.LoadUnsafe(ref MemoryMarshal.GetReference(json), (nuint)from);
            Vector128<byte> stops = inString
                ? Vector128.Equals(bytes, Vector128.Create((byte)'"'))
                    | Vector128.Equals(bytes, Vector128.Create((byte)'\\'))
                    | Vector128.LessThan(bytes, Vector128.Create((byte)' '))
                : Vector128.GreaterThan(bytes - Vector128.Create((byte)'0'), Vector128.Create((byte)9));
            if (stops.ExtractMostSignificantBits() >> (at - from) is not 0 and uint bits)
            {
                return at + BitOperations.TrailingZeroCount(bits);
            }
        }

        return Unusual;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int SkipDigits(ReadOnlySpan<byte> json, int at) =>
        SkipRun(json, at, inString: false) is var end && end > at ? end : Unusual;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int SkipNumber(ReadOnlySpan<byte> json, int at)
    {
        at += ByteAt(json, at) == '-' ? 1 : 0;
        at = ByteAt(json, at) == '0' ? at + 1 : SkipDigits(json, at);
        at = ByteAt(json, at) == '.' ? SkipDigits(json, at + 1) : at;
        return ByteAt(json, at) is 'e' or 'E' ? SkipDigits(json, at + (ByteAt(json, at + 1) is '+' or '-' ? 2 : 1)) : at;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int SkipWord(ReadOnlySpan<byte> json, int at) =>
        json[at..].StartsWith("true"u8) || json[at..].StartsWith("null"u8) ? at + "true".Length
        : json[at..].StartsWith("false"u8) ? at + "false".Length
        : Unusual;

    // Inlined into a small caller, it would leave the compiler no budget to inline its own helpers.
    [MethodImpl(MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining)]
    private bool TryReadPlain(ReadOnlySpan<byte> json, bool onlySameNames)
    {
        if (json.Length is < Width or >= Unusual || json[0] != '{')
        {
            return false;
        }

        (int known, int at, MayHaveEscapes) = (_modelCount, 0, false);
        for (_count = 0; _count == 0 || ByteAt(json, at) == ',';)
        {
            // The comma, the name and the colon are nearly always those of the object before, and then need only be compared.
            int name,
                quote,
                value;
            if (_count < known && _modelLeads[_count] is var lead && IsAt(lead, json, at))
            {
                (name, quote, value) = (at + lead.Name, at + lead.Quote, SkipSpaces(json, at + lead.Length));
            }
            else if (onlySameNames)
            {
                return false;
            }
            else
            {
                (known, name) = (0, SkipSpaces(json, at + 1));
                quote = SkipRun(json, name + 1, inString: true);
                int colon = SkipSpaces(json, quote + 1);
                if (ByteAt(json, name) != '"' || ByteAt(json, quote) != '"' || ByteAt(json, colon) != ':')
                {
                    return false;
                }

                value = SkipSpaces(json, colon + 1);
            }

            int first = ByteAt(json, value),
                end = first == '"' && SkipRun(json, value + 1, inString: true) is var last && ByteAt(json, last) == '"' ? last + 1
                : first is '"' or '{' or '[' ? SkipNested(json, value, mayHaveBareLiterals: onlySameNames)
                : first is 't' or 'f' or 'n' ? SkipWord(json, value)
                : SkipNumber(json, value);
            Add(new Property(name, quote + 1, IsEscaped: false, value, end));
            at = SkipSpaces(json, end);
        }

        if (at != json.Length - 1 || json[at] != '}' || (onlySameNames && known != _count))
        {
            return false;
        }

        HasSameNames = known == _count;
        if (!HasSameNames)
        {
            Remember(json);
        }

        return true;
    }

    /// <summary>Whether the text has the model's bytes here.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private bool IsAt(Lead lead, ReadOnlySpan<byte> json, int at)
    {
        if (lead.Length > Width || at > json.Length - Width)
        {
            return json[at..].StartsWith(_model.AsSpan(lead.Start, lead.Length));
        }

        // The model's array is padded, so sixteen bytes can be loaded from anywhere in it.
        uint same = Vector128
            .Equals(
                Vector128.LoadUnsafe(ref MemoryMarshal.GetReference(json), (nuint)at),
                Vector128.LoadUnsafe(ref MemoryMarshal.GetArrayDataReference(_model), (nuint)lead.Start)
            )
            .ExtractMostSignificantBits();
        return BitOperations.TrailingZeroCount(~same) >= lead.Length;
    }

    private void Remember(ReadOnlySpan<byte> json)
    {
        _modelCount = json.Length <= MostModelBytes ? _count : 0;
        if (_modelCount > 0)
        {
            _model = _model.Length < json.Length + Width ? new byte[2 * json.Length] : _model;
            _modelLeads = _modelLeads.Length < _count ? new Lead[_found.Length] : _modelLeads;
            json.CopyTo(_model);
        }

        for (int i = 0; i < _modelCount; i++)
        {
            (Property property, int start) = (_found[i], i == 0 ? 0 : SkipSpaces(json, _found[i - 1].ValueEnd));
            _modelLeads[i] = new Lead(start, property.ValueStart - start, property.NameStart - start, property.NameEnd - 1 - start);
        }
    }

    // Inlined, the reader would make every call of the loop clear its large frame.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private int SkipNested(ReadOnlySpan<byte> json, int at, bool mayHaveBareLiterals)
    {
        // The reader would throw at a bare NaN, which is slow. The line is searched only for its first nested value.
        if (mayHaveBareLiterals && !MayHaveEscapes && BareLiterals.MayBeIn(json[at..]))
        {
            return Unusual;
        }

        MayHaveEscapes = true;

        // A depth of zero would stand for the default.
        var reader = new Utf8JsonReader(json[at..], _nested);
        return _nested.MaxDepth > 0 && reader.Read() && reader.TrySkip() ? at + (int)reader.BytesConsumed : Unusual;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private bool ReadAny(ReadOnlySpan<byte> json)
    {
        (HasSameNames, _modelCount) = (false, 0);
        var reader = new Utf8JsonReader(json, syntax);
        if (!reader.Read() || reader.TokenType != JsonTokenType.StartObject)
        {
            reader.Skip();
            return false;
        }

        for (_count = 0; reader.Read() && reader.TokenType == JsonTokenType.PropertyName;)
        {
            (int name, int length, bool isEscaped) = ((int)reader.TokenStartIndex, reader.ValueSpan.Length + 2, reader.ValueIsEscaped);
            reader.Read();
            Range value = JsonScope.Skip(ref reader);
            Add(new Property(name, name + length, isEscaped, value.Start.Value, value.End.Value));
        }

        // It throws if anything follows.
        reader.Read();
        return true;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void Add(Property property)
    {
        if (_count == _found.Length)
        {
            Array.Resize(ref _found, 2 * _count);
        }

        _found[_count++] = property;
    }

    /// <summary>Where a name lies with its quotes, whether it has escapes, and where the value lies.</summary>
    public readonly record struct Property(int NameStart, int NameEnd, bool IsEscaped, int ValueStart, int ValueEnd);

    /// <summary>The bytes before a value, from the comma or brace on, and where among them the name's quotes are.</summary>
    private readonly record struct Lead(int Start, int Length, int Name, int Quote);
}
