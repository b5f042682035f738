using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>The content of the zstd frames in a stream. It throws if that stream ends inside a frame, and leaves it open.</summary>
internal sealed class NativeZstdStream(NativeZstd zstd, Stream stored) : ReadOnlyStream
{
    // This is too small for the large object heap.
    private readonly byte[] _input = GC.AllocateUninitializedArray<byte>(80 << 10);
    private int _next;
    private int _end;
    private bool _isInFrame;

    public override int Read(Span<byte> buffer)
    {
        int written = 0;
        while (written == 0 && !buffer.IsEmpty)
        {
            if (_next == _end)
            {
                (_next, _end) = (0, stored.Read(_input));
            }

            if (_end == 0 && !_isInFrame)
            {
                break;
            }

            // With no input left, the library may still hold output.
            _isInFrame = !zstd.DecompressSome(_input.AsSpan(_next.._end), buffer, out int read, out written);
            _next += read;
            if (_end == 0 && written == 0 && _isInFrame)
            {
                throw new EndOfStreamException("The data ends inside a zstd frame.");
            }
        }

        return written;
    }

    protected override void Dispose(bool disposing)
    {
        zstd.Dispose();
        base.Dispose(disposing);
    }
}
