using System.Buffers;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using MessagePack;

namespace DryadNet.Vertex;

/// <summary>Small integers take few bytes. Anything else is its own bytes, framed as a string, which the reader finds quickest.</summary>
internal sealed class RawCodec<T> : ValueCodec<T>
    where T : struct
{
    public override void Write(ref MessagePackWriter writer, T value, ref CodecState state)
    {
        if (typeof(T) == typeof(long))
        {
            writer.Write(Unsafe.BitCast<T, long>(value));
        }
        else if (typeof(T) == typeof(int))
        {
            writer.Write(Unsafe.BitCast<T, int>(value));
        }
        else if (Unsafe.SizeOf<T>() == 1)
        {
            writer.Write(Unsafe.BitCast<T, byte>(value));
        }
        else
        {
            writer.WriteString(MemoryMarshal.CreateReadOnlySpan(ref Unsafe.As<T, byte>(ref value), Unsafe.SizeOf<T>()));
        }
    }

    public override T Read(ref MessagePackReader reader, ref CodecState state) =>
        typeof(T) == typeof(long) ? Unsafe.BitCast<long, T>(reader.ReadInt64())
        : typeof(T) == typeof(int) ? Unsafe.BitCast<int, T>(reader.ReadInt32())
        : Unsafe.SizeOf<T>() == 1 ? Unsafe.BitCast<byte, T>(reader.ReadByte())
        : MemoryMarshal.Read<T>(
            reader.TryReadStringSpan(out ReadOnlySpan<byte> bytes) ? bytes : reader.ReadStringSequence()!.Value.ToArray()
        );
}

/// <summary>UTF-8, or UTF-16 where that might lose a lone surrogate or need a buffer of three times the length.</summary>
internal sealed class StringCodec : ValueCodec<string?>
{
    private const int MaxUtf8Chars = 1 << 20;

    public override void Write(ref MessagePackWriter writer, string? value, ref CodecState state)
    {
        if (value is null || (value.Length <= MaxUtf8Chars && !value.AsSpan().ContainsAnyInRange('\uD800', '\uDFFF')))
        {
            writer.Write(value);
            return;
        }

        writer.WriteBinHeader(value.Length * sizeof(char));
        Spans<char>.Write(ref writer, value, ref state);
    }

    public override string? Read(ref MessagePackReader reader, ref CodecState state)
    {
        if (reader.NextMessagePackType != MessagePackType.Binary)
        {
            return reader.ReadString();
        }

        ReadOnlySequence<byte> bytes = reader.ReadBytes()!.Value;
        return string.Create(
            (int)(bytes.Length / sizeof(char)),
            bytes,
            static (chars, bytes) => bytes.CopyTo(MemoryMarshal.AsBytes(chars))
        );
    }
}

internal sealed class NullableCodec<T> : ValueCodec<T?>
    where T : struct
{
    public override void Write(ref MessagePackWriter writer, T? value, ref CodecState state)
    {
        writer.Write(value.HasValue);
        if (value.HasValue)
        {
            Declared<T>.Write(ref writer, value.GetValueOrDefault(), ref state);
        }
    }

    public override T? Read(ref MessagePackReader reader, ref CodecState state) =>
        reader.ReadBoolean() ? Declared<T>.Read(ref reader, ref state) : null;
}

internal sealed class SurrogateCodec<T, TForm>(SurrogateShape<T, TForm> shape) : ValueCodec<T>
{
    public override void Write(ref MessagePackWriter writer, T value, ref CodecState state)
    {
        // Outside the graph, because the form must be complete before the value can be made from it.
        CodecState inner = state with
        {
            Graph = null,
        };
        Declared<TForm>.Write(ref writer, shape.ToForm(value), ref inner);
    }

    public override T Read(ref MessagePackReader reader, ref CodecState state)
    {
        CodecState inner = state with { Graph = null };
        return shape.FromForm(Declared<TForm>.Read(ref reader, ref inner));
    }
}

internal sealed class CustomCodec<T> : ValueCodec<T>
    where T : ICustomCodec<T>
{
    public override void Write(ref MessagePackWriter writer, T value, ref CodecState state) => T.Write(ref writer, value, state.Context);

    public override T Read(ref MessagePackReader reader, ref CodecState state) => T.Read(ref reader, state.Context);
}

/// <summary>For what only turns out not to be data while a job runs, inside a member declared as something more general.</summary>
internal sealed class RefusedCodec<T> : ValueCodec<T>
{
    public override void Write(ref MessagePackWriter writer, T value, ref CodecState state) => throw Refuse();

    public override T Read(ref MessagePackReader reader, ref CodecState state) => throw Refuse();

    private static DryadException Refuse() =>
        new(
            $"A value cannot be stored or sent: {Shipping.Refusal(typeof(T))}. "
                + "Keep only data in it, or mark the field with [NonSerialized]."
        );
}
