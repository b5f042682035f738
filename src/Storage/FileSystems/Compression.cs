using System.IO.Compression;
using DryadNet.Vertex;
using ZstdSharp;
using ZstdSharp.Unsafe;

namespace DryadNet.Storage;

internal enum CompressionKind
{
    None,
    Gzip,
    Zstd,
}

/// <summary>Files that are compressed as a whole, as their names say. In both formats, compressed streams may be concatenated.</summary>
internal static class Compression
{
    public static CompressionKind Of(string path) =>
        path.EndsWith(".gz", StringComparison.OrdinalIgnoreCase) ? CompressionKind.Gzip
        : path.EndsWith(".zst", StringComparison.OrdinalIgnoreCase) ? CompressionKind.Zstd
        : CompressionKind.None;

    public static string Extension(CompressionKind kind) =>
        kind switch
        {
            CompressionKind.Gzip => ".gz",
            CompressionKind.Zstd => ".zst",
            _ => "",
        };

    /// <summary>The content of a file, given its stored bytes. Disposing it disposes them.</summary>
    public static Stream Decompress(InputStream stored, string path) =>
        Of(path) == CompressionKind.None ? stored : ReadAhead.Of(new Decompressor(stored, Of(path)), StageProgram.Current?.Context.Job);

    /// <summary>Disposing the result ends the compressed stream and leaves the output open.</summary>
    public static Stream Compress(Stream output, CompressionKind kind)
    {
        if (kind == CompressionKind.Gzip)
        {
            return new GZipStream(output, CompressionLevel.Optimal, leaveOpen: true);
        }

        var zstd = new CompressionStream(output, leaveOpen: true);
        zstd.SetParameter(ZSTD_cParameter.ZSTD_c_checksumFlag, 1);
        return zstd;
    }

    /// <summary>A compressed stream of no bytes, since a file of no bytes is not a valid one.</summary>
    public static ReadOnlySpan<byte> Empty(CompressionKind kind) =>
        kind switch
        {
            CompressionKind.Gzip => [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 3, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0],
            CompressionKind.Zstd => [0x28, 0xB5, 0x2F, 0xFD, 0x20, 0, 1, 0, 0],
            _ => [],
        };

    /// <summary>
    /// GZipStream takes input that stops short for the end. So once it has ended, it is fed one more member, which comes out
    /// right only if the last one was whole.
    /// </summary>
    private sealed class Decompressor : ReadOnlyStream
    {
        // The most that zstd --long writes. Memory is taken only for the window that a file declares.
        private const int LargestWindowLog = 31;

        private static readonly byte[] ProbeMember = CompressProbe();

        private readonly Feed _feed;
        private readonly Stream _content;
        private bool _ended;

        public Decompressor(InputStream stored, CompressionKind kind)
        {
            _feed = new Feed(stored);
            _content = kind == CompressionKind.Gzip ? new GZipStream(_feed, CompressionMode.Decompress) : OpenZstd(_feed);
        }

        private static ReadOnlySpan<byte> Probe => "the member before was whole"u8;

        public override int Read(Span<byte> buffer)
        {
            if (_ended || buffer.IsEmpty)
            {
                return 0;
            }

            try
            {
                int read = _content.Read(buffer);
                _ended = read == 0;
                return _ended && !EndedWhole() ? throw Damaged(null) : read;
            }
            catch (ZstdException e) when (e.Code == ZSTD_ErrorCode.ZSTD_error_frameParameter_windowTooLarge)
            {
                throw new DryadException(
                    $"'{_feed.Stored.File.Uri}' is damaged, or needs a zstd window of more than 2 GB, which is the limit. "
                        + "Compress it again with --long=31 or less.",
                    e
                );
            }
            catch (Exception e) when (e is InvalidDataException or EndOfStreamException or ZstdException)
            {
                throw Damaged(e);
            }
        }

        protected override void Dispose(bool disposing)
        {
            _content.Dispose();
            _feed.Stored.Dispose();
            base.Dispose(disposing);
        }

        private static DecompressionStream OpenZstd(Stream stored)
        {
            var zstd = new DecompressionStream(stored, checkEndOfStream: true);
            zstd.SetParameter(ZSTD_dParameter.ZSTD_d_windowLogMax, LargestWindowLog);
            return zstd;
        }

        private static byte[] CompressProbe()
        {
            var member = new MemoryStream();
            using (Stream gzip = Compress(member, CompressionKind.Gzip))
            {
                gzip.Write(Probe);
            }

            return member.ToArray();
        }

        private bool EndedWhole()
        {
            if (_feed.Stored.Length == 0 || _content is not GZipStream)
            {
                return _feed.Stored.Length > 0;
            }

            _feed.After = new MemoryStream(ProbeMember);
            Span<byte> echo = stackalloc byte[Probe.Length + 1];
            return echo[.._content.ReadAtLeast(echo, echo.Length, throwOnEndOfStream: false)].SequenceEqual(Probe);
        }

        private DryadException Damaged(Exception? cause) =>
            new(
                $"'{_feed.Stored.File.Uri}' is cut short, damaged, or not {(_content is GZipStream ? "gzip" : "zstd")} data. "
                    + "Get a whole copy of the file, or rename it if it is not compressed.",
                cause
            );
    }

    private sealed class Feed(InputStream stored) : ReadOnlyStream
    {
        public InputStream Stored => stored;

        public Stream After { get; set; } = Null;

        public override int Read(Span<byte> buffer) => stored.Read(buffer) is > 0 and int read ? read : After.Read(buffer);
    }
}
