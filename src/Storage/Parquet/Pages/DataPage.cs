using System.Numerics;

namespace DryadNet.Storage.Parquet;

/// <summary>The decoders of a data page, of either version. It has repetition levels, definition levels, and the values that are not null.</summary>
internal sealed class DataPage : IDisposable
{
    private readonly PageBuffer _values = new();
    private readonly PageBuffer _bytes = new();

    /// <summary>Null if the column is in no list.</summary>
    public LevelDecoder? Repetitions { get; private set; }

    /// <summary>Null if the column is required.</summary>
    public LevelDecoder? Definitions { get; private set; }

    public ValueDecoder Values { get; private set; } = null!;

    /// <summary>Starts on the reader's current page.</summary>
    public void Load(PageReader pages)
    {
        (PageHeader header, LeafNode leaf) = (pages.Header, pages.Leaf);
        DictionaryPage? dictionary = header.HasCodes ? pages.Dictionary : null;
        ByteCursor bytes = pages.Load();
        if (header.Kind == PageKind.DataV2)
        {
            Repetitions = Hybrid(bytes.Slice(header.RepetitionBytes), leaf.Repeats);
            Definitions = Hybrid(bytes.Slice(header.DefinitionBytes), leaf.Level);
        }
        else
        {
            Repetitions = Levels(ref bytes, header.RepetitionEncoding, leaf.Repeats, header.Values);
            Definitions = Levels(ref bytes, header.DefinitionEncoding, leaf.Level, header.Values);
        }

        Values = dictionary is null ? DecoderFor(header, bytes, leaf.Type) : new DictionaryDecoder(bytes, dictionary, leaf.Type, _values);
    }

    public void Dispose()
    {
        _values.Dispose();
        _bytes.Dispose();
    }

    private static int BitsFor(int level) => BitOperations.Log2((uint)level) + 1;

    private static RleBitPackedDecoder? Hybrid(ByteCursor bytes, int highest) => highest == 0 ? null : new(bytes, BitsFor(highest));

    private static LevelDecoder? Levels(ref ByteCursor bytes, PageEncoding encoding, int highest, int count) =>
        highest == 0 ? null
        : encoding == PageEncoding.Rle ? Hybrid(bytes.Slice(bytes.ReadInt32()), highest)
        : encoding == PageEncoding.BitPacked
            ? new BitPackedDecoder(bytes.Slice((((long)count * BitsFor(highest)) + 7) / 8), BitsFor(highest))
        : throw new InvalidDataException("A page's levels have an encoding that is not for levels.");

    private ValueDecoder DecoderFor(PageHeader header, ByteCursor bytes, ColumnType type) =>
        (header.Encoding, type.Stored) switch
        {
            // A page of nulls may have no bytes at all, not even its encoding's header.
            _ when bytes.Left == 0 => new PlainDecoder(bytes, type, _values),
            (PageEncoding.Plain, _) => new PlainDecoder(bytes, type, _values),
            (PageEncoding.Rle, StoredType.Boolean) => new RleBooleanDecoder(bytes, _values),
            (PageEncoding.DeltaBinaryPacked, StoredType.Int32 or StoredType.Int64) => new DeltaBinaryPackedDecoder(
                new DeltaBinaryPacked(bytes, header.Values),
                type,
                _values
            ),
            (PageEncoding.DeltaLengthByteArray, StoredType.ByteArray) => new DeltaLengthByteArrayDecoder(bytes, header.Values, _values),
            (PageEncoding.DeltaByteArray, StoredType.ByteArray or StoredType.FixedLenByteArray) => new DeltaByteArrayDecoder(
                bytes,
                header.Values,
                type,
                _values,
                _bytes
            ),
            (PageEncoding.ByteStreamSplit, not (StoredType.Boolean or StoredType.ByteArray)) => new ByteStreamSplitDecoder(
                bytes,
                type,
                _values
            ),
            ( > PageEncoding.ByteStreamSplit, _) => throw new UnsupportedFeatureException(
                $"uses the unknown encoding {(int)header.Encoding}"
            ),
            _ => throw new InvalidDataException($"A page of {type.Stored} values has the encoding {header.Encoding}."),
        };
}
