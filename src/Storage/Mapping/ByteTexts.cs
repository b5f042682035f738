using System.Buffers;
using System.Buffers.Text;
using System.Text;

namespace DryadNet.Storage.Mapping;

/// <summary>Bytes as Base64, or as hexadecimal after \x or 0x. A text such as 0x0102FF is both, and is not read or written.</summary>
internal static class ByteTexts
{
    private static readonly SearchValues<byte> HexDigits = SearchValues.Create("0123456789ABCDEFabcdef"u8);

    /// <summary>Base64 with a space, which decoders skip, for bytes whose Base64 would look hexadecimal. Null for all others.</summary>
    public static string? Spaced(byte[] value) =>
        value is [0xD3, ..] && Convert.ToBase64String(value) is var text && IsHexadecimal(Encoding.ASCII.GetBytes(text))
            ? text.Insert(2, " ")
            : null;

    private static bool IsHexadecimal(ReadOnlySpan<byte> text) =>
        text is [(byte)'0' or (byte)'\\', (byte)'x', .. var digits] && digits.Length % 2 == 0 && !digits.ContainsAnyExcept(HexDigits);

    /// <param name="prefersBase64">Whether release 0.1.0 wrote the text. It wrote only Base64, and never with a space.</param>
    public sealed class Parser(bool prefersBase64) : ValueParser<byte[]>
    {
        public override string Advice =>
            @"Bytes are written in Base64, or in hexadecimal after \x or 0x. A text such as 0x0102FF is valid as both, so it is refused.";

        public override bool TryParse(ReadOnlySpan<byte> text, out byte[] value)
        {
            text = text[Ascii.Trim(text)];
            bool isBase64 = Base64.IsValid(text, out int length);
            if (!prefersBase64 && IsHexadecimal(text))
            {
                value = Convert.FromHexString(text[2..]);
                return !isBase64;
            }

            value = new byte[length];
            return isBase64 && Base64.DecodeFromUtf8(text, value, out _, out _) == OperationStatus.Done;
        }
    }
}
