using System.Buffers.Binary;

namespace DryadNet.Storage.Parquet;

/// <summary>An open file, with its footer and its schema.</summary>
internal sealed unsafe class ParquetFile : IDisposable
{
    public const int MagicBytes = 4;

    /// <summary>The message of the failure that an encrypted file causes.</summary>
    public const string Encrypted = "It is encrypted.";

    private const int TrailerBytes = sizeof(int) + MagicBytes;
    private const int MostFooterBytes = 1 << 30;

    // A request to a remote store costs as much as many bytes, and a read of a local file as much as a few.
    private const int LocalReadAheadBytes = 2 << 10;
    private const int RemoteEndBytes = 64 << 10;
    private const int AllRemoteBuffersBytes = 16 << 20;
    private const int LeastRemoteBufferBytes = 16 << 10;
    private const int MostRemoteBufferBytes = 1 << 20;

    private readonly InputStream _stored;
    private Dictionary<string, string>? _kinds;

    /// <param name="file">The file.</param>
    /// <param name="columnsAtOnce">About how many columns will be open together, each with a buffer.</param>
    /// <param name="view">How a table sees it.</param>
    public ParquetFile(InputFile file, int columnsAtOnce = 1, ParquetView? view = null)
    {
        (View, IsLocal) = (view, FileSystem.For(file.Uri) is LocalFileSystem);
        ReadAheadBytes = IsLocal
            ? LocalReadAheadBytes
            : Math.Clamp(AllRemoteBuffersBytes / Math.Max(columnsAtOnce, 1), LeastRemoteBufferBytes, MostRemoteBufferBytes);
        _stored = file.OpenRaw();
        try
        {
            Footer = ReadFooter(file);
            Root = view?.Arrange(Footer.Root) ?? Footer.Root;
        }
        catch (Exception e) when (IsFailure(e))
        {
            using (this)
            {
                throw Unreadable(e);
            }
        }
        catch
        {
            Dispose();
            throw;
        }
    }

    public string Uri => _stored.File.Uri;

    public bool IsLocal { get; }

    /// <summary>How much more than it needs a column reads at once.</summary>
    public int ReadAheadBytes { get; }

    public long BytesRead => _stored.BytesRead;

    public FileFooter Footer { get; }

    public StructNode Root { get; }

    public ParquetView? View { get; }

    /// <summary>A file without rows often has no columns either, or not the ones that it should have.</summary>
    public bool IsEmpty => Footer.Rows == 0;

    public int RowGroups => Footer.RowGroups.Count;

    /// <summary>Whether it says that the bytes are damaged, or use a feature that cannot be read. <see cref="Unreadable"/> words it.</summary>
    public static bool IsFailure(Exception exception) => exception is InvalidDataException or UnsupportedFeatureException;

    /// <summary>Null if all are unspecified.</summary>
    public TimeKinds? KindsOf(int group, int column) =>
        Kinds().TryGetValue(FormattableString.Invariant($"{group}.{column}"), out string? runs) ? TimeKinds.Parse(runs) : null;

    /// <summary>Whether a row group has times of more than one kind in this column.</summary>
    public bool HasMixedKinds(int column) =>
        Kinds().Count > 0 && Footer.RowGroups.Any(group => KindsOf(group.Index, column) is { OnlyKind: null });

    /// <summary>Asks the store for exactly these bytes, which the caller has found to lie within the file.</summary>
    public void Read(long offset, Span<byte> bytes)
    {
        (_stored.Position, _stored.End) = (offset, offset + bytes.Length);
        _stored.ReadExactly(bytes);
    }

    /// <summary>Reads bytes that the footer points to.</summary>
    public byte[] ReadBytes(long offset, int length) =>
        offset >= 0 && length >= 0 && offset <= Footer.Offset - length
            ? BytesAt(offset, length)
            : throw new InvalidDataException("An index lies outside the file.");

    public DryadException Unreadable(Exception cause)
    {
        byte[] start = BytesAt(0, (int)Math.Min(MagicBytes, _stored.Length));
        string problem =
            start.AsSpan().SequenceEqual("PARE"u8) || cause.Message == Encrypted
                ? "is encrypted, and DryadNet reads no encrypted Parquet. Decrypt it with the tool that wrote it."
            : start.Length == 0 ? "is not a Parquet file: it is empty. Delete it, or leave it out with a glob."
            : !start.AsSpan().SequenceEqual("PAR1"u8)
                ? "is not a Parquet file: it does not start with PAR1. If it is text, use ReadCsv, ReadJsonLines or ReadLines. "
                    + "If it lies among Parquet files, leave it out with a glob such as **/*.parquet."
            : _stored.Length <= 2 * start.Length || !BytesAt(_stored.Length - start.Length, start.Length).SequenceEqual(start)
                ? "is damaged: it has no footer, so it was cut short or is still being written. Restore it from a copy."
            : cause is UnsupportedFeatureException
                ? $"{cause.Message}, which DryadNet cannot read. Write it again with the writer's default settings, or if it is damaged, restore it."
            : $"is damaged: {cause.Message.TrimEnd('.', '\n', ' ')}. Restore it from a copy.";
        return new DryadException($"'{Uri}' {problem}", cause as InvalidDataException);
    }

    public void Dispose() => _stored.Dispose();

    /// <summary>Other tools carry metadata over to files with other rows, so only our own files count.</summary>
    private Dictionary<string, string> Kinds() =>
        _kinds ??=
            Footer.CreatedBy.StartsWith(ParquetOutput.Application, StringComparison.Ordinal)
            && Footer.ValueOf(TimeKinds.MetadataKey) is { } entries
                ? entries
                    .Split(' ')
                    .Select(entry => entry.Split('='))
                    .DistinctBy(pair => pair[0])
                    .ToDictionary(pair => pair[0], pair => pair[^1])
                : [];

    /// <summary>
    /// A store gives an object a new version whenever it changes. A local file can be replaced by one with the same time and length, so its
    /// footer is read again, and only the parsing is saved.
    /// </summary>
    private FileFooter ReadFooter(InputFile file)
    {
        FileFooter? known = FooterCache.Find(file);
        if (known is not null && !IsLocal && file.Note is null && known.Offset + known.Bytes.Length + TrailerBytes == file.Length)
        {
            return known;
        }

        byte[] end = FooterChecksum.ReadEnd(_stored);
        if (end.Length < TrailerBytes)
        {
            int length = (int)Math.Min(IsLocal ? TrailerBytes : RemoteEndBytes, file.Length);
            end = BytesAt(file.Length - length, length);
        }

        long bytes =
            end.Length >= TrailerBytes && end.AsSpan().EndsWith("PAR1"u8)
                ? BinaryPrimitives.ReadUInt32LittleEndian(end.AsSpan(^TrailerBytes))
                : -1;
        long offset = file.Length - TrailerBytes - bytes;
        if (bytes is < 0 or > MostFooterBytes || offset < MagicBytes)
        {
            throw new InvalidDataException("The length of its footer is not valid.");
        }

        using var buffer = new PageBuffer();
        var footer = new Span<byte>(buffer.Reserve(bytes), (int)bytes);
        int held = Math.Min(end.Length - TrailerBytes, footer.Length);
        end.AsSpan(end.Length - TrailerBytes - held, held).CopyTo(footer[^held..]);
        Read(offset, footer[..^held]);
        return known?.Offset == offset && footer.SequenceEqual(known.Bytes)
            ? known
            : FooterCache.Add(file, new FileFooter(footer.ToArray(), offset));
    }

    private byte[] BytesAt(long offset, int length)
    {
        byte[] bytes = new byte[length];
        Read(offset, bytes);
        return bytes;
    }
}
