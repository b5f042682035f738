using System.Buffers.Binary;
using System.IO.Hashing;
using Roaring.Net.CRoaring;

namespace DryadNet.Storage.Delta;

/// <summary>Reads which rows of a data file are deleted: a Roaring bitmap, which lies in the log itself or in a file beside the data.</summary>
internal static class DeletionVectors
{
    private const int PortableMagic = 1681511377;

    // The layout before the portable one, big-endian: the number of 32-bit bitmaps, and each after its length.
    private const int NativeMagic = 1681511376;
    private const int UuidChars = 20;
    private const string Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

    /// <summary>The rows, ascending and counted from 0.</summary>
    public static long[] Read(DeltaTable table, DeletionVector? vector, string dataFile)
    {
        if (vector is null)
        {
            return [];
        }

        try
        {
            long[] rows = Rows(
                vector.StorageType switch
                {
                    "i" => Decode(vector.PathOrInlineDv).AsSpan(0, vector.SizeInBytes),
                    "u" => Stored(table.Uri + RelativePath(vector.PathOrInlineDv), vector),
                    "p" => Stored(table.PathOf(vector.PathOrInlineDv), vector),
                    var other => throw new InvalidDataException($"It has the unknown storage type '{other}'."),
                },
                vector.Cardinality
            );
            return rows.Length == vector.Cardinality && rows is not [.., < 0] ? rows : throw OtherCount(rows.Length, vector.Cardinality);
        }
        catch (Exception e) when (e is InvalidDataException or ArgumentException or InvalidOperationException or OverflowException)
        {
            throw new DryadException(
                $"The deletion vector of '{dataFile}' is damaged or missing, so the Delta table '{table.Uri}' cannot be read. {e.Message} "
                    + "Restore it from a copy, or read a version that has not been vacuumed.",
                e
            );
        }
    }

    private static InvalidDataException OtherCount(long found, long logged) => new($"It has {found} rows, and the log says {logged}.");

    private static string RelativePath(string logged) =>
        $"{(logged.Length > UuidChars ? logged[..^UuidChars] + "/" : "")}deletion_vector_{new Guid(Decode(logged[^UuidChars..]), bigEndian: true)}.bin";

    private static ReadOnlySpan<byte> Stored(string path, DeletionVector vector)
    {
        InputFile file = FileSystem.For(path).Find(path) ?? throw new InvalidDataException($"The file '{path}' is missing.");

        // The first byte of the file is its version. A vector lies between its length and its checksum.
        long start = Math.Max(vector.Offset ?? 0, 1);
        long end = start + sizeof(int) + vector.SizeInBytes + sizeof(int);
        byte[] bytes =
            end <= file.Length ? new byte[end - start] : throw new InvalidDataException($"The file '{path}' has been cut short.");
        using InputStream stream = file.OpenRaw();
        (stream.Position, stream.End) = (start, end);
        stream.ReadExactly(bytes);
        ReadOnlySpan<byte> data = bytes.AsSpan(sizeof(int), vector.SizeInBytes);
        return
            BinaryPrimitives.ReadInt32BigEndian(bytes) == data.Length
            && BinaryPrimitives.ReadUInt32BigEndian(bytes.AsSpan(^sizeof(int))) == Crc32.HashToUInt32(data)
            ? data
            : throw new InvalidDataException($"Its checksum in '{path}' does not match.");
    }

    private static long[] Rows(ReadOnlySpan<byte> data, long cardinality)
    {
        if (BinaryPrimitives.ReadInt32LittleEndian(data) == PortableMagic)
        {
            using Roaring64Bitmap bitmap = Roaring64Bitmap.Deserialize(data[sizeof(int)..], SerializationFormat.Portable);
            return !bitmap.IsValid() ? throw NoBitmap()
                : bitmap.Count != (ulong)cardinality ? throw OtherCount((long)bitmap.Count, cardinality)
                : Array.ConvertAll(bitmap.ToArray(), row => (long)row);
        }

        int count =
            BinaryPrimitives.ReadInt32BigEndian(data) == NativeMagic
                ? BinaryPrimitives.ReadInt32BigEndian(data[sizeof(int)..])
                : throw NoBitmap();
        var rows = new List<long>();
        data = data[(2 * sizeof(int))..];
        for (long high = 0; high < count; high++)
        {
            int length = BinaryPrimitives.ReadInt32BigEndian(data);
            using Roaring32Bitmap bitmap = Roaring32Bitmap.Deserialize(data.Slice(sizeof(int), length), SerializationFormat.Portable);
            rows.AddRange(
                bitmap.IsValid() && bitmap.Count <= (ulong)cardinality
                    ? bitmap.ToArray().Select(low => (high << 32) | low)
                    : throw NoBitmap()
            );
            data = data[(sizeof(int) + length)..];
        }

        return [.. rows];

        static InvalidDataException NoBitmap() => new("It is not a Roaring bitmap.");
    }

    /// <summary>Z85 spells four bytes, big-endian, as five digits.</summary>
    private static byte[] Decode(string text)
    {
        byte[] bytes = new byte[text.Length / 5 * 4];
        for (int group = 0; group < text.Length / 5; group++)
        {
            long value = 0;
            foreach (char digit in text.AsSpan(5 * group, 5))
            {
                value =
                    (value * Z85.Length)
                    + (Z85.IndexOf(digit) is >= 0 and int known ? known : throw new InvalidDataException("It is not Z85."));
            }

            BinaryPrimitives.WriteUInt32BigEndian(bytes.AsSpan(4 * group), checked((uint)value));
        }

        return bytes;
    }
}
