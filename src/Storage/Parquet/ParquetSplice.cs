using System.Buffers;
using System.Buffers.Binary;
using System.Globalization;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// Joins the files that one job wrote by copying their row groups as they are stored. Only the page indexes and the footer are written
/// anew, since they hold offsets. The library has no way to do this.
/// </summary>
internal sealed class ParquetSplice(Stream output, CancellationToken cancellation)
{
    // Smaller row groups would slow every later read, and encoding them again takes little time.
    private const int LeastGroupRows = 16 << 10;
    private const int LeastGroupBytes = 1 << 20;
    private const int CopiedBytes = 256 << 10;

    // The numbers of fields in parquet.thrift.
    private const int FileRows = 3;
    private const int FileGroups = 4;
    private const int FileMetadata = 5;
    private const int GroupColumns = 1;
    private const int GroupBytes = 2;
    private const int GroupRows = 3;
    private const int GroupOffset = 5;
    private const int GroupOrdinal = 7;
    private const int ChunkOffset = 2;
    private const int ChunkColumn = 3;
    private const int ChunkOffsetIndex = 4;
    private const int ChunkColumnIndex = 6;
    private const int ColumnStoredBytes = 7;
    private const int ColumnFirstPage = 9;
    private const int ColumnDictionary = 11;
    private const int IndexPages = 1;
    private const int PageOffset = 1;
    private const int EntryKey = 1;
    private const int EntryValue = 2;

    private long _position;

    private static ReadOnlySpan<byte> Magic => "PAR1"u8;

    /// <summary>Returns false, and writes nothing, if the row groups are too small to be kept or the footer would pass a limit.</summary>
    public bool TryJoin(IReadOnlyList<InputFile> files)
    {
        Part[] parts = [.. files.Select(Part.Of)];
        ThriftStruct[] groups = [.. parts.SelectMany(part => part.Groups)];
        long rows = groups.Sum(group => group.Number(GroupRows)!.Value);
        bool areLarge =
            rows >= (long)LeastGroupRows * groups.Length
            || groups.Sum(group => group.Number(GroupBytes)) >= (long)LeastGroupBytes * groups.Length;
        if (!areLarge || TimeKindsOf(parts) is not { } kinds)
        {
            return false;
        }

        Write(Magic);
        long[] shifts = Array.ConvertAll(parts, CopyPages);
        foreach (int index in (int[])[ChunkColumnIndex, ChunkOffsetIndex])
        {
            foreach ((Part part, long shift) in parts.Zip(shifts))
            {
                CopyIndexes(part, index, shift);
            }
        }

        ThriftStruct footer = parts[0].Footer;
        footer.Set(FileMetadata, kinds);
        footer.Set(FileGroups, groups);
        footer.Set(FileRows, rows);
        byte[] bytes = footer.ToBytes(),
            length = new byte[sizeof(int)];
        BinaryPrimitives.WriteInt32LittleEndian(length, bytes.Length);
        Write([.. bytes, .. length, .. Magic]);
        return true;
    }

    /// <summary>The footer's only entry, with the row groups numbered as they are in the joined file. Null if it is too long.</summary>
    private static ThriftStruct[]? TimeKindsOf(Part[] parts)
    {
        List<string> entries = [];
        (int groupsBefore, long changes) = (0, 0);
        foreach (Part part in parts)
        {
            IEnumerable<string> own = part
                .Footer.Structs(FileMetadata)
                .Where(entry => entry.Text(EntryKey) == TimeKinds.MetadataKey)
                .SelectMany(entry => entry.Text(EntryValue).Split(' '));
            foreach (string[] entry in own.Select(text => text.Split('.', '=')))
            {
                changes += TimeKinds.Parse(entry[2]).Changes;
                entries.Add(
                    FormattableString.Invariant($"{groupsBefore + int.Parse(entry[0], CultureInfo.InvariantCulture)}.{entry[1]}={entry[2]}")
                );
            }

            groupsBefore += part.Groups.Length;
        }

        var joined = new ThriftStruct();
        joined.Set(EntryKey, TimeKinds.MetadataKey);
        joined.Set(EntryValue, string.Join(' ', entries));
        return changes > ParquetOutput.MostChangesOfKind ? null
            : entries.Count > 0 ? [joined]
            : [];
    }

    private static void Shift(ThriftStruct holder, int field, long shift)
    {
        // Zero stands for no offset.
        if (holder.Number(field) is > 0 and long offset)
        {
            holder.Set(field, offset + shift);
        }
    }

    private static byte[] Read(InputStream stored, long offset, long length)
    {
        byte[] bytes = new byte[length];
        stored.Position = offset;
        stored.ReadExactly(bytes);
        return bytes;
    }

    /// <summary>Returns how far the pages have moved.</summary>
    private long CopyPages(Part part)
    {
        long shift = _position - Magic.Length,
            end = Magic.Length;
        foreach (ThriftStruct group in part.Groups)
        {
            Shift(group, GroupOffset, shift);
            group.Remove(GroupOrdinal);
            foreach (ThriftStruct chunk in group.Structs(GroupColumns))
            {
                ThriftStruct column = chunk.Struct(ChunkColumn);
                end = Math.Max(
                    end,
                    ((column.Number(ColumnDictionary) ?? column.Number(ColumnFirstPage)) + column.Number(ColumnStoredBytes))!.Value
                );
                Shift(chunk, ChunkOffset, shift);
                Shift(column, ColumnFirstPage, shift);
                Shift(column, ColumnDictionary, shift);
            }
        }

        using InputStream stored = part.File.OpenRaw();
        byte[] buffer = ArrayPool<byte>.Shared.Rent(CopiedBytes);
        for (stored.Position = Magic.Length; stored.Position < end;)
        {
            cancellation.ThrowIfCancellationRequested();
            Span<byte> piece = buffer.AsSpan(0, (int)Math.Min(CopiedBytes, end - stored.Position));
            stored.ReadExactly(piece);
            Write(piece);
        }

        ArrayPool<byte>.Shared.Return(buffer);
        return shift;
    }

    /// <summary>Copies one kind of page index. The field after an index's offset has its length.</summary>
    private void CopyIndexes(Part part, int field, long shift)
    {
        using InputStream stored = part.File.OpenRaw();
        foreach (ThriftStruct chunk in part.Groups.SelectMany(group => group.Structs(GroupColumns)))
        {
            if (chunk.Number(field) is { } offset)
            {
                byte[] index = Read(stored, offset, chunk.Number(field + 1)!.Value);
                if (field == ChunkOffsetIndex)
                {
                    ThriftStruct offsets = ThriftStruct.Read(index);
                    Array.ForEach(offsets.Structs(IndexPages), page => Shift(page, PageOffset, shift));
                    index = offsets.ToBytes();
                }

                chunk.Set(field, _position);
                chunk.Set(field + 1, index.Length);
                Write(index);
            }
        }
    }

    private void Write(ReadOnlySpan<byte> bytes)
    {
        output.Write(bytes);
        _position += bytes.Length;
    }

    private sealed record Part(InputFile File, ThriftStruct Footer)
    {
        public ThriftStruct[] Groups { get; } = Footer.Structs(FileGroups);

        public static Part Of(InputFile file)
        {
            using InputStream stored = file.OpenRaw();
            long end = file.Length - sizeof(int) - Magic.Length;
            byte[] last = end > 0 ? Read(stored, end, file.Length - end) : [];
            int length = last.AsSpan().EndsWith(Magic)
                ? BinaryPrimitives.ReadInt32LittleEndian(last)
                : throw file.Damaged("it has no footer");
            return new Part(file, ThriftStruct.Read(Read(stored, end - length, length)));
        }
    }
}
