using System.Buffers;
using System.Security.Cryptography;

namespace DryadNet.Protocol;

/// <summary>Names shipped bytes by their SHA-256, in lower-case hexadecimal.</summary>
internal sealed record BlobId(string Hash)
{
    private static readonly SearchValues<char> Digits = SearchValues.Create("0123456789abcdef");

    /// <summary>Checked before an id from the network becomes a file name.</summary>
    public bool IsWellFormed => Hash is { Length: SHA256.HashSizeInBytes * 2 } && !Hash.AsSpan().ContainsAnyExcept(Digits);

    public static BlobId Of(ReadOnlySpan<byte> bytes) => new(Convert.ToHexStringLower(SHA256.HashData(bytes)));

    public static BlobId Of(Stream bytes) => new(Convert.ToHexStringLower(SHA256.HashData(bytes)));
}
