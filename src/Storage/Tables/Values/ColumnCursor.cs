using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>A place in the bytes of one column of one block, which lie in native memory.</summary>
internal sealed unsafe class ColumnCursor(byte* start, int length)
{
    private readonly byte* _end = start + length;
    private byte* _next = start;

    /// <summary>The types other than declared ones that the column has defined so far.</summary>
    public List<DefinedType> Defined { get; } = [];

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ReadOnlySpan<byte> Take(long count)
    {
        if ((ulong)count > (ulong)(_end - _next))
        {
            ThrowPastEnd();
        }

        _next += count;
        return new ReadOnlySpan<byte>(_next - count, (int)count);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public long ReadNumber()
    {
        long number = 0;
        for (int shift = 0; ; shift += 7)
        {
            byte next = Take(1)[0];
            number |= (long)(next & 0x7F) << shift;
            if (next < 0x80)
            {
                return number;
            }
        }
    }

    public ReadOnlySpan<byte> ReadBytes() => Take(ReadNumber());

    public string? ReadText() =>
        ReadNumber() switch
        {
            0 => null,
            long header when header % 2 == 1 => Encoding.UTF8.GetString(Take(header / 2)),
            long header => new string(MemoryMarshal.Cast<byte, char>(Take(header - 2))),
        };

    /// <summary>Text of a part that has no lone surrogates. It points into the column.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Utf8Text ReadUtf8()
    {
        long header = ReadNumber();
        int length = Take(header / 2).Length;
        return header == 0 ? default : new Utf8Text(_next - length, length);
    }

    /// <summary>Reads many such texts, with the position in a register.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public void ReadUtf8(Span<Utf8Text> texts)
    {
        byte* next = _next;
        byte* end = _end;
        foreach (ref Utf8Text text in texts)
        {
            // A text of up to 63 bytes has a header of one byte.
            int header = next < end ? *next : 0x80,
                length = header >> 1;
            if (header < 0x80 && length < end - next)
            {
                text = header == 0 ? default : new Utf8Text(next + 1, length);
                next += 1 + length;
            }
            else
            {
                _next = next;
                text = ReadUtf8();
                next = _next;
            }
        }

        _next = next;
    }

    /// <summary>The defined type that a reference's tag stands for. Its first use is followed by its definition.</summary>
    public DefinedType ReadDefined(long tag)
    {
        if (tag - ReferenceTags.FirstDefined == Defined.Count)
        {
            Defined.Add(new DefinedType(ReadText()!, ReadText()!));
        }

        return Defined[(int)(tag - ReferenceTags.FirstDefined)];
    }

    /// <summary>Passes over a value whose member the reader's type has lost.</summary>
    public void Skip(StoredSchema schema, int index)
    {
        RuntimeHelpers.EnsureSufficientExecutionStack();
        SchemaEntry type = schema.Types[index];
        switch (type.Kind)
        {
            case StoredKind.Fixed:
                Take(type.Size!.Value);
                break;
            case StoredKind.Text:
                ReadText();
                break;
            case StoredKind.Opaque:
                ReadBytes();
                break;
            case StoredKind.Object:
                Array.ForEach(type.Members!, member => Skip(schema, member.Type));
                break;
            case StoredKind.Reference:
                SkipReference(schema, index);
                break;
            default:
                if (type.Settings is int settings)
                {
                    Skip(schema, settings);
                }

                // A nullable is stored as a list of no item or one.
                for (long left = ReadNumber(); left > 0; left--)
                {
                    Skip(schema, type.Of!.Value);
                }

                break;
        }
    }

    private static void ThrowPastEnd() => throw new InvalidDataException("A value runs past the end of its column.");

    private void SkipReference(StoredSchema schema, int index)
    {
        long tag = ReadNumber();
        if (tag is ReferenceTags.Singleton or ReferenceTags.Deep)
        {
            ReadText();
        }

        switch (tag)
        {
            case ReferenceTags.Declared:
                Skip(schema, schema.Types[index].Of!.Value);
                break;
            case ReferenceTags.Singleton:
                SkipReference(schema, index);
                break;
            case ReferenceTags.Deep:
                ReadBytes();
                break;
            case >= ReferenceTags.FirstDefined:
                Skip(ReadDefined(tag).Schema, 0);
                break;
        }
    }
}

/// <summary>A type that a column met at run time, such as a subclass.</summary>
internal sealed class DefinedType(string name, string schemaJson)
{
    public string Name => name;

    public string SchemaJson => schemaJson;

    public StoredSchema Schema => field ??= StoredSchema.Parse(schemaJson);

    /// <summary>The codec that read it last, and the declared type that it was found for.</summary>
    public (Type Declared, StoredCodec Codec)? Bound { get; set; }
}

/// <summary>The number that a reference starts with.</summary>
internal static class ReferenceTags
{
    public const int Null = 0;

    /// <summary>A value of exactly the declared class follows.</summary>
    public const int Declared = 1;

    /// <summary>The name of the static field that held the object follows, and then the reference again.</summary>
    public const int Singleton = 2;

    /// <summary>A signature follows, and the value as the channels' codec writes it, which needs no stack and finds cycles.</summary>
    public const int Deep = 3;

    public const int FirstDefined = 4;
}
