using System.Globalization;
using System.IO.Hashing;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// Parquet has checksums for its pages, but none for the footer, whose statistics and row counts decide what is read. The note of a
/// folder's part holds one, as the footer's length and its hash.
/// </summary>
internal sealed class FooterChecksum
{
    private readonly XxHash3 _hash = new();
    private long _length;

    /// <summary>The end of a part, with its footer checked. It is empty for a file that has no checksum.</summary>
    public static byte[] ReadEnd(InputStream stored)
    {
        if (stored.File.Note?.Split(' ') is not [var digits, _] || !int.TryParse(digits, CultureInfo.InvariantCulture, out int length))
        {
            return [];
        }

        byte[] end = new byte[Math.Clamp(length, 0, stored.Length)];
        stored.Position = stored.Length - end.Length;
        stored.ReadExactly(end);
        var found = new FooterChecksum();
        found.Append(end);
        return found.ToString() == stored.File.Note ? end : throw stored.File.Damaged("its footer does not match its checksum");
    }

    public void Append(ReadOnlySpan<byte> bytes)
    {
        _hash.Append(bytes);
        _length += bytes.Length;
    }

    public override string ToString() => FormattableString.Invariant($"{_length} {_hash.GetCurrentHashAsUInt64():x16}");
}
