using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>A seekable, unbuffered view of a file as it was listed. Its errors name the file.</summary>
internal abstract class InputStream(InputFile file) : ReadOnlyStream
{
    public InputFile File => file;

    /// <summary>Where reading stops. Setting it to the end of the range wanted keeps a remote store from sending more.</summary>
    public long End { get; set; } = file.Length;

    /// <summary>For a reader that may never reach the end, where others check that the file has not changed.</summary>
    public bool ChecksEveryRead { get; set; }

    /// <summary>How many bytes have been read, wherever they lay.</summary>
    public long BytesRead { get; private set; }

    public sealed override bool CanSeek => true;

    public sealed override long Length => file.Length;

    public sealed override long Position { get; set; }

    public sealed override long Seek(long offset, SeekOrigin origin) =>
        Position =
            offset
            + origin switch
            {
                SeekOrigin.Begin => 0,
                SeekOrigin.Current => Position,
                _ => Length,
            };

    /// <summary>Fills the buffer, unless the end comes first.</summary>
    public sealed override int Read(Span<byte> buffer)
    {
        int wanted = (int)Math.Clamp(Math.Min(End, Length) - Position, 0, buffer.Length);
        try
        {
            for (int done = 0; done < wanted;)
            {
                int read = ReadAt(buffer[done..wanted], Position + done);
                done += read > 0 ? read : throw file.Changed();
            }
        }
        catch (Exception e) when (FileSystem.IsFailure(e))
        {
            throw new DryadException($"Cannot read '{file.Uri}': {e.Message}", e);
        }

        if (ChecksEveryRead)
        {
            file.CheckUnchanged();
        }

        Position += wanted;
        BytesRead += wanted;
        return wanted;
    }

    protected abstract int ReadAt(Span<byte> buffer, long offset);
}
