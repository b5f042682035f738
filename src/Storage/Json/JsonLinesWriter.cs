using System.Buffers;
using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Json;

/// <summary>Writes a line for each element, which it is given whole or as the values of its members.</summary>
internal sealed class JsonLinesWriter<T> : FormatWriter<T>
{
    private const int FlushBytes = 32 << 10;
    private const int RoomForLine = 2 << 10;

    private readonly ArrayBufferWriter<byte> _buffer = new();
    private readonly Stream _stream;
    private readonly JsonTypeInfo _element;
    private readonly JsonCell<T>[]? _cells;
    private readonly Utf8JsonWriter _json;

    public JsonLinesWriter(Stream stream, JsonTypeInfo element)
    {
        (_stream, _element) = (stream, element);
        _cells = MemberValues.Is<T>() ? JsonCells.All<T>(element) : null;
        _json = new Utf8JsonWriter(_buffer, new() { Encoder = element.Options.Encoder, SkipValidation = true });
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public override void Write(ReadOnlySpan<T> elements)
    {
        try
        {
            foreach (ref readonly T element in elements)
            {
                WriteLine(in element);
                if (_buffer.WrittenCount >= FlushBytes)
                {
                    Finish();
                }
            }
        }
        catch (Exception e) when (e is JsonException or NotSupportedException or InvalidOperationException or ArgumentException)
        {
            throw new DryadException($"Cannot write a {Types.Name(_element.Type)} as JSON: {e.Message}", e);
        }
    }

    public override void Finish()
    {
        _stream.Write(_buffer.WrittenSpan);
        _buffer.ResetWrittenCount();
    }

    public override void Dispose()
    {
        _json.Dispose();
        base.Dispose();
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private void WriteLine(in T element)
    {
        if (_cells is null)
        {
            JsonSerializer.Serialize(_json, element, (JsonTypeInfo<T>)_element);
            _json.Reset();
            _buffer.Write("\n"u8);
            return;
        }

        // Two bytes are kept for the line's end.
        Span<byte> room = _buffer.GetSpan(RoomForLine);
        int used = 0;
        foreach (JsonCell<T> cell in _cells)
        {
            if (cell.TryWrite(in element, room[used..^2]) is > 0 and int length)
            {
                used += length;
                continue;
            }

            _buffer.Advance(used);
            cell.Write(in element, _buffer, _json);
            room = _buffer.GetSpan(RoomForLine);
            used = 0;
        }

        "}\n"u8.CopyTo(room[used..]);
        _buffer.Advance(used + 2);
    }
}
