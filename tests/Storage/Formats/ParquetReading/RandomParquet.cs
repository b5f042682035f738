using System.Buffers.Binary;
using DryadNet.Vertex;
using ParquetSharp;
using ParquetSharp.Schema;
using Codec = ParquetSharp.Compression;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>
/// A file that Arrow writes from a seed, with a column of every type. Successive seeds take each column through all its encodings, codecs
/// and shapes: required, optional, and an optional list of optional items.
/// </summary>
internal sealed unsafe class RandomParquet(int seed)
{
    private static readonly Codec[] Codecs =
    [
        Codec.Uncompressed,
        Codec.Snappy,
        Codec.Gzip,
        Codec.Brotli,
        Codec.Zstd,
        Codec.Lz4,
        Codec.Lz4Hadoop,
    ];

    private static readonly Kind[] Kinds =
    [
        new(PhysicalType.Boolean, LogicalType.None, random => [(byte)random.Next(2)]),
        new(PhysicalType.Int32, LogicalType.None, random => Int32(Bits(random, 32))),
        new(PhysicalType.Int32, () => LogicalType.Int(16, true), random => Int32(Bits(random, 16))),
        new(PhysicalType.Int32, () => LogicalType.Int(32, false), random => Int32(Bits(random, 32))),
        new(PhysicalType.Int32, LogicalType.Date, random => Int32(Bits(random, 19))),
        new(PhysicalType.Int32, () => LogicalType.Time(false, TimeUnit.Millis), random => Int32(random.Next(86_400_000))),
        new(PhysicalType.Int32, () => LogicalType.Decimal(9, 3), random => Int32(Bits(random, 30))),
        new(PhysicalType.Int64, LogicalType.None, random => BitConverter.GetBytes(Bits(random, 64))),
        new(PhysicalType.Int64, () => LogicalType.Int(64, false), random => BitConverter.GetBytes(Bits(random, 64))),
        new(PhysicalType.Int64, () => LogicalType.Decimal(18, 2), random => BitConverter.GetBytes(Bits(random, 60))),
        new(
            PhysicalType.Int64,
            () => LogicalType.Time(true, TimeUnit.Nanos),
            random => BitConverter.GetBytes(random.NextInt64(86_400_000_000_000))
        ),
        new(PhysicalType.Int64, () => LogicalType.Timestamp(true, TimeUnit.Millis), random => BitConverter.GetBytes(Bits(random, 45))),
        new(PhysicalType.Int64, () => LogicalType.Timestamp(false, TimeUnit.Micros), random => BitConverter.GetBytes(Bits(random, 55))),
        new(PhysicalType.Int64, () => LogicalType.Timestamp(false, TimeUnit.Nanos), random => BitConverter.GetBytes(Bits(random, 64))),
        new(
            PhysicalType.Int96,
            LogicalType.None,
            random => [.. BitConverter.GetBytes(random.NextInt64(86_400_000_000_000)), .. Int32(2_440_588 + Bits(random, 16))]
        ),
        new(
            PhysicalType.Float,
            LogicalType.None,
            random => BitConverter.GetBytes(random.Next(20) == 0 ? float.NaN : Bits(random, 20) / 8f)
        ),
        new(PhysicalType.Double, LogicalType.None, random => BitConverter.GetBytes(random.Next(20) == 0 ? -0.0 : Bits(random, 60) / 3.0)),
        new(PhysicalType.ByteArray, LogicalType.String, random => Text(random, ["a", "b", "common start "])),
        new(PhysicalType.ByteArray, LogicalType.String, random => Text(random, ["é", "日本", "😀", new string('x', 70)])),
        new(PhysicalType.ByteArray, LogicalType.None, random => Bytes(random, random.Next(40))),
        new(PhysicalType.ByteArray, () => LogicalType.Decimal(25, 4), random => Bytes(random, random.Next(1, 10))),
        new(PhysicalType.FixedLenByteArray, LogicalType.None, random => Bytes(random, 21), 21),
        new(PhysicalType.FixedLenByteArray, LogicalType.Uuid, random => Bytes(random, 16), 16),
        new(PhysicalType.FixedLenByteArray, LogicalType.Float16, random => BitConverter.GetBytes((Half)(Bits(random, 12) / 4f)), 2),
        new(PhysicalType.FixedLenByteArray, () => LogicalType.Decimal(15, 2), random => BigEndian(Bits(random, 49))[^7..], 7),
        new(
            PhysicalType.FixedLenByteArray,
            () => LogicalType.Decimal(38, 18),
            random => BigEndian((Int128)Bits(random, 32) * (long)Math.Pow(10, random.Next(4) == 0 ? random.Next(19) : 16)),
            16
        ),
    ];

    private readonly Random _random = new(seed);

    public int MostRows { get; init; } = 5000;

    public bool HasChecksums { get; init; } = true;

    public bool IsCompressed { get; init; } = true;

    /// <summary>The encodings that Arrow can write for a type.</summary>
    public static Encoding[] EncodingsOf(PhysicalType type) =>
        type switch
        {
            PhysicalType.Boolean => [Encoding.Plain, Encoding.Rle],
            PhysicalType.Int32 or PhysicalType.Int64 =>
            [
                Encoding.Plain,
                Encoding.RleDictionary,
                Encoding.DeltaBinaryPacked,
                Encoding.ByteStreamSplit,
            ],
            PhysicalType.Float or PhysicalType.Double => [Encoding.Plain, Encoding.RleDictionary, Encoding.ByteStreamSplit],
            PhysicalType.ByteArray => [Encoding.Plain, Encoding.RleDictionary, Encoding.DeltaLengthByteArray, Encoding.DeltaByteArray],
            PhysicalType.FixedLenByteArray => [Encoding.Plain, Encoding.RleDictionary, Encoding.DeltaByteArray, Encoding.ByteStreamSplit],
            _ => [Encoding.Plain, Encoding.RleDictionary],
        };

    public void Write(string path)
    {
        using var builder = new WriterPropertiesBuilder();
        builder
            .DataPageVersion(_random.Next(2) == 0 ? ParquetDataPageVersion.V1 : ParquetDataPageVersion.V2)
            .DataPagesize(Pick(200, 5000, 1 << 20))
            .WriteBatchSize(Pick(37, 1024))
            .DictionaryPagesizeLimit(Pick(2000, 1 << 20, 1 << 20));
        _ = HasChecksums ? builder.EnablePageChecksum() : builder.DisablePageChecksum();
        _ = _random.Next(2) == 0 ? builder.EnableWritePageIndex() : builder.DisableWritePageIndex();
        var fields = new Node[Kinds.Length];
        foreach ((int column, Kind kind) in Kinds.Index())
        {
            string name = NameOf(column) + (ShapeOf(column) == 2 ? ".list.element" : "");
            Encoding encoding = EncodingsOf(kind.Type)[((seed / 3) + column) % EncodingsOf(kind.Type).Length];
            _ =
                encoding == Encoding.RleDictionary
                    ? builder.EnableDictionary(name)
                    : builder.DisableDictionary(name).Encoding(name, encoding);
            builder.Compression(name, IsCompressed ? Codecs[(seed + column) % Codecs.Length] : Codec.Uncompressed);
            fields[column] = NodeOf(column, kind);
        }

        using WriterProperties properties = builder.Build();
        using var schema = new GroupNode("schema", Repetition.Required, fields);
        using var file = new ParquetFileWriter(path, schema, properties);
        foreach (int rows in (int[])[_random.Next(MostRows / 2, MostRows), _random.Next(MostRows / 20)])
        {
            using RowGroupWriter group = file.AppendRowGroup();
            for (int column = 0; column < Kinds.Length; column++)
            {
                using ColumnWriter writer = group.NextColumn();
                Generics.Call<object>(typeof(RandomParquet), nameof(WriteChunk), [writer.ElementType], this, writer, column, rows);
            }
        }

        file.Close();
    }

    private static string NameOf(int column) => $"column{column}";

    /// <summary>A signed number of at most so many bits, whose own number of bits is random too.</summary>
    private static long Bits(Random random, int most) => BitConverter.ToInt64(Bytes(random, 8)) >> (64 - random.Next(1, most + 1));

    private static byte[] Int32(long value) => BitConverter.GetBytes((int)value);

    private static byte[] Text(Random random, string[] parts) =>
        System.Text.Encoding.UTF8.GetBytes(string.Concat(random.GetItems(parts, random.Next(9))));

    private static byte[] Bytes(Random random, int count)
    {
        byte[] bytes = new byte[count];
        random.NextBytes(bytes);
        return bytes;
    }

    private static byte[] BigEndian(Int128 value)
    {
        byte[] bytes = new byte[16];
        BinaryPrimitives.WriteInt128BigEndian(bytes, value);
        return bytes;
    }

    private static void WriteChunk<T>(RandomParquet file, ColumnWriter<T> writer, int column, int rows)
        where T : unmanaged
    {
        using var arena = new TextArena();
        (Random random, int shape) = (file._random, file.ShapeOf(column));
        T[] pool =
        [
            .. Enumerable.Range(0, file.Pick(1, 3, 100, rows + 1, rows + 1)).Select(_ => Stored<T>(Kinds[column].Value(random), arena)),
        ];
        (double nulls, double repeats) = (shape == 0 ? 0 : file.Pick(0, 0, 0.002, 0.3, 0.3, 0.99, 1), file.Pick(0, 0, 0.95));
        (List<short> definitions, List<short> repetitions, List<T> values) = ([], [], []);
        for (int row = 0; row < rows; row++)
        {
            int items =
                shape < 2 ? 1
                : random.NextDouble() < nulls / 2 ? -1
                : random.Next(4);
            for (int item = 0; item < Math.Max(items, 1); item++)
            {
                bool isPresent = items > 0 && random.NextDouble() >= nulls;
                repetitions.Add((short)Math.Min(item, 1));
                definitions.Add((short)(items <= 0 ? items + 1 : (shape < 2 ? 0 : 2) + (isPresent ? 1 : 0)));
                values.AddRange(
                    !isPresent ? [] : [values.Count > 0 && random.NextDouble() < repeats ? values[^1] : pool[random.Next(pool.Length)]]
                );
            }
        }

        writer.WriteBatch(definitions.Count, [.. definitions, 0], [.. repetitions, 0], [.. values, default]);
    }

    private static T Stored<T>(byte[] value, TextArena arena)
        where T : unmanaged
    {
        byte* copy = arena.Allocate(value.Length + 1);
        value.CopyTo(new Span<byte>(copy, value.Length));
        return typeof(T) == typeof(ByteArray) ? (T)(object)new ByteArray((nint)copy, value.Length)
            : typeof(T) == typeof(FixedLenByteArray) ? (T)(object)new FixedLenByteArray((nint)copy)
            : *(T*)copy;
    }

    private T Pick<T>(params T[] choices) => choices[_random.Next(choices.Length)];

    private int ShapeOf(int column) => (seed + column) % 3;

    private Node NodeOf(int column, Kind kind)
    {
        int shape = ShapeOf(column);
        var leaf = new PrimitiveNode(
            shape == 2 ? "element" : NameOf(column),
            shape == 0 ? Repetition.Required : Repetition.Optional,
            kind.Logical(),
            kind.Type,
            kind.Length
        );
        return shape < 2
            ? leaf
            : new GroupNode(NameOf(column), Repetition.Optional, [new GroupNode("list", Repetition.Repeated, [leaf])], LogicalType.List());
    }

    /// <summary>A type of column, with a maker of plainly encoded values.</summary>
    private sealed record Kind(PhysicalType Type, Func<LogicalType> Logical, Func<Random, byte[]> Value, int Length = -1);
}
