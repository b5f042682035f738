using System.Buffers.Binary;
using System.IO.Hashing;

namespace DryadNet.Cluster;

/// <summary>The first record of a journal file, which every release can read.</summary>
/// <param name="Schema">Names the shapes of the other records. Only a head with the same schema can read those.</param>
/// <param name="Program">The program whose job the file is about, or empty.</param>
/// <param name="Created">When the file was begun.</param>
internal sealed record JournalLabel(string Schema, string Program, DateTimeOffset Created);

/// <summary>What a journal file holds.</summary>
/// <param name="Label">Null if the file ends, or is damaged, before its label does.</param>
/// <param name="Records">The sound records after the label.</param>
/// <param name="SoundBytes">Where the last sound record ends.</param>
/// <param name="IsDamaged">Whether what follows is something other than a write that a crash cut short.</param>
internal sealed record JournalContents(JournalLabel? Label, List<byte[]> Records, long SoundBytes, bool IsDamaged);

/// <summary>
/// A journal file is the eight letters <c>DRYADJNL</c>, its version, and records. A record is its length, the CRC-32 of those four
/// bytes, the XXH3 of its content, and its content. Numbers are little-endian. The length has a checksum of its own so that a damaged
/// length is not mistaken for a file that ends early.
/// </summary>
internal static class JournalFormat
{
    public const int Version = 1;

    private const int FileHeaderBytes = 12;
    private const int RecordHeaderBytes = 16;

    private static ReadOnlySpan<byte> Magic => "DRYADJNL"u8;

    /// <summary>The start of a new file.</summary>
    public static byte[] Start(JournalLabel label)
    {
        using var content = new MemoryStream();
        using var fields = new BinaryWriter(content);
        fields.Write(label.Schema);
        fields.Write(label.Program);
        fields.Write(label.Created.UtcTicks);
        byte[] start = [.. Magic, 0, 0, 0, 0, .. Frame(content.ToArray())];
        BinaryPrimitives.WriteInt32LittleEndian(start.AsSpan(Magic.Length), Version);
        return start;
    }

    public static byte[] Frame(ReadOnlySpan<byte> content)
    {
        byte[] frame = new byte[RecordHeaderBytes + content.Length];
        BinaryPrimitives.WriteInt32LittleEndian(frame, content.Length);
        BinaryPrimitives.WriteUInt32LittleEndian(frame.AsSpan(4), Crc32.HashToUInt32(frame.AsSpan(0, 4)));
        BinaryPrimitives.WriteUInt64LittleEndian(frame.AsSpan(8), XxHash3.HashToUInt64(content));
        content.CopyTo(frame.AsSpan(RecordHeaderBytes));
        return frame;
    }

    /// <exception cref="DryadException">The file has a newer version.</exception>
    public static JournalContents Read(string path)
    {
        using FileStream file = File.OpenRead(path);
        byte[] header = new byte[FileHeaderBytes];
        if (file.ReadAtLeast(header, header.Length, throwOnEndOfStream: false) < header.Length || !header.AsSpan().StartsWith(Magic))
        {
            return new JournalContents(null, [], 0, IsDamaged: !IsTorn(file));
        }

        if (BinaryPrimitives.ReadInt32LittleEndian(header.AsSpan(Magic.Length)) is > Version and int version)
        {
            throw new DryadException(
                $"The journal '{path}' has version {version}, and this release reads version {Version}. Start the release that wrote it, "
                    + $"or remove the folder '{Path.GetDirectoryName(path)}' to give up its jobs."
            );
        }

        List<byte[]> records = [];
        long soundBytes = file.Position;
        bool isDamaged;
        for (; ReadRecord(file, out isDamaged) is { } record; soundBytes = file.Position)
        {
            records.Add(record);
        }

        return new JournalContents(records is [var first, ..] ? LabelIn(first) : null, [.. records.Skip(1)], soundBytes, isDamaged);
    }

    /// <summary>Null if there is no further sound record.</summary>
    private static byte[]? ReadRecord(FileStream file, out bool isDamaged)
    {
        isDamaged = false;
        Span<byte> header = stackalloc byte[RecordHeaderBytes];
        if (file.ReadAtLeast(header, header.Length, throwOnEndOfStream: false) < header.Length)
        {
            return null;
        }

        int length = BinaryPrimitives.ReadInt32LittleEndian(header);
        if (length >= 0 && BinaryPrimitives.ReadUInt32LittleEndian(header[4..]) == Crc32.HashToUInt32(header[..4]))
        {
            byte[] content = new byte[length];
            if (file.ReadAtLeast(content, length, throwOnEndOfStream: false) < length)
            {
                return null;
            }

            if (BinaryPrimitives.ReadUInt64LittleEndian(header[8..]) == XxHash3.HashToUInt64(content))
            {
                return content;
            }
        }

        isDamaged = !IsTorn(file);
        return null;
    }

    /// <summary>
    /// Whether the bytes just read are unsound because the end of the file was never written. After a power cut, a file can have its
    /// full length and zeros in place of its last blocks.
    /// </summary>
    private static bool IsTorn(FileStream file)
    {
        if (file.Length < FileHeaderBytes)
        {
            return true;
        }

        file.Position--;
        int next;
        while ((next = file.ReadByte()) == 0) { }

        return next < 0;
    }

    private static JournalLabel LabelIn(byte[] content)
    {
        using var fields = new BinaryReader(new MemoryStream(content));
        return new JournalLabel(fields.ReadString(), fields.ReadString(), new DateTimeOffset(fields.ReadInt64(), TimeSpan.Zero));
    }
}
