using System.Buffers;
using System.Text;

namespace DryadNet.Storage;

/// <summary>A range of a text file as UTF-8: decompressed, without its BOM, and converted if it is in another encoding.</summary>
internal sealed class TextInput : ReadOnlyStream
{
    public const int Utf8CodePage = 65001;
    public const string SetEncoding =
        "Set the Encoding option to the file's encoding. For Windows-1252, in which Excel saves Western text, "
        + "that is System.Text.CodePagesEncodingProvider.Instance.GetEncoding(1252).";
    private const int ConvertedChars = 16 << 10;

    private readonly Stream _content;
    private readonly Encoding? _encoding;
    private readonly Decoder? _decoder;
    private readonly Encoder? _encoder;
    private readonly byte[] _source = [];
    private readonly char[] _chars = [];
    private readonly byte[] _converted = [];
    private ReadOnlyMemory<byte> _unread;
    private ReadOnlyMemory<byte> _ready;
    private long _offset;

    /// <summary>
    /// Reads from the stream's position to its end, and disposes it. A BOM at the start of the file overrides the code page.
    /// </summary>
    public TextInput(InputStream stored, int codePage)
    {
        Stored = stored;
        _offset = stored.Position;
        _content = Compression.Decompress(stored, stored.File.Uri);
        if (_offset == 0)
        {
            byte[] head = new byte[BinaryFormats.HeadBytes];
            int length = _content.ReadAtLeast(head, head.Length, throwOnEndOfStream: false);
            if (BinaryFormats.Describe(head.AsSpan(0, length)) is { } format)
            {
                _content.Dispose();
                throw new DryadException($"'{stored.File.Uri}' is not text, but {format}");
            }

            (codePage, _offset) = Bom(head.AsSpan(0, length)) ?? (codePage, 0);
            _unread = head.AsMemory((int)_offset, length - (int)_offset);
        }

        StartOffset = _offset;
        if (codePage != Utf8CodePage)
        {
            _encoding = EncodingOf(codePage);
            (_decoder, _encoder) = (_encoding.GetDecoder(), Encoding.UTF8.GetEncoder());
            _source = new byte[ConvertedChars];
            _chars = new char[_encoding.GetMaxCharCount(_source.Length)];
            _converted = new byte[Encoding.UTF8.GetMaxByteCount(_chars.Length)];
        }
    }

    public InputStream Stored { get; }

    /// <summary>
    /// Where in the file's content the first byte lay. Later offsets follow from it for UTF-8, which is passed on unchecked.
    /// </summary>
    public long StartOffset { get; }

    /// <summary>Called on the client. An encoding travels as its code page.</summary>
    public static int CodePageOf(Encoding? encoding) =>
        encoding?.CodePage switch
        {
            null => Utf8CodePage,
            0 => throw new DryadPlanException(
                $"The encoding {encoding.GetType().Name} has no code page. Use one from Encoding.GetEncoding."
            ),
            int codePage => codePage,
        };

    /// <summary>The encoding, made to throw on what it cannot convert.</summary>
    public static Encoding EncodingOf(int codePage) =>
        CodePagesEncodingProvider.Instance.GetEncoding(codePage, EncoderFallback.ExceptionFallback, DecoderFallback.ExceptionFallback)
        ?? Encoding.GetEncoding(codePage, EncoderFallback.ExceptionFallback, DecoderFallback.ExceptionFallback);

    /// <summary>Whether the lines of an uncompressed file can be found, and read under the code page, without seeing its start.</summary>
    public static bool CanCut(InputFile file, int codePage)
    {
        using InputStream stream = file.OpenRaw();
        Span<byte> head = stackalloc byte[BinaryFormats.HeadBytes];
        stream.End = head.Length;
        head = head[..stream.ReadAtLeast(head, head.Length, throwOnEndOfStream: false)];
        return BinaryFormats.Describe(head) is null
            && (Bom(head)?.CodePage ?? codePage) == codePage
            && (codePage == Utf8CodePage || (EncodingOf(codePage) is { IsSingleByte: true } e && e.GetBytes("\r\n") is [13, 10]));
    }

    /// <summary>How many bytes at the start are valid UTF-8. It is slow, and meant for text that is known not to be valid.</summary>
    public static int ValidLength(ReadOnlySpan<byte> text)
    {
        int valid = 0;
        while (Rune.DecodeFromUtf8(text[valid..], out _, out int length) == OperationStatus.Done)
        {
            valid += length;
        }

        return valid;
    }

    public static DryadException Invalid(
        string uri,
        string encodingName,
        long offset,
        long? line,
        string advice = SetEncoding,
        Exception? cause = null
    ) => new($"'{uri}' is not valid {encodingName} at byte offset {offset}{(line is null ? "" : $", on line {line}")}. {advice}", cause);

    public override int Read(Span<byte> buffer)
    {
        if (_decoder is null)
        {
            return _unread.IsEmpty ? _content.Read(buffer) : Take(ref _unread, buffer);
        }

        for (bool more = true; _ready.IsEmpty && more;)
        {
            more = Convert();
        }

        return Take(ref _ready, buffer);
    }

    protected override void Dispose(bool disposing)
    {
        _content.Dispose();
        base.Dispose(disposing);
    }

    private static (int CodePage, int Bytes)? Bom(ReadOnlySpan<byte> head) =>
        head switch
        {
            [0xEF, 0xBB, 0xBF, ..] => (Utf8CodePage, 3),
            [0xFF, 0xFE, 0, 0, ..] => (12000, 4),
            [0, 0, 0xFE, 0xFF, ..] => (12001, 4),
            [0xFF, 0xFE, ..] => (1200, 2),
            [0xFE, 0xFF, ..] => (1201, 2),
            _ => null,
        };

    private static int Take(ref ReadOnlyMemory<byte> from, Span<byte> buffer)
    {
        int length = Math.Min(from.Length, buffer.Length);
        from.Span[..length].CopyTo(buffer);
        from = from[length..];
        return length;
    }

    private bool Convert()
    {
        int read = _unread.IsEmpty ? _content.Read(_source) : Take(ref _unread, _source);
        try
        {
            int chars = _decoder!.GetChars(_source.AsSpan(0, read), _chars, flush: read == 0);
            _ready = _converted.AsMemory(0, _encoder!.GetBytes(_chars.AsSpan(0, chars), _converted, flush: read == 0));
        }
        catch (DecoderFallbackException e)
        {
            throw Invalid(Stored.File.Uri, _encoding!.WebName, _offset + e.Index, line: null, cause: e);
        }

        _offset += read;
        return read > 0;
    }
}
