namespace DryadNet.Storage;

/// <summary>Bytes on their way into a staging area. It buffers, ignores Flush, and its errors name the folder.</summary>
internal abstract class StagedStream(string folder) : Stream
{
    private long _length;

    public sealed override bool CanRead => false;

    public sealed override bool CanSeek => false;

    public sealed override bool CanWrite => true;

    public sealed override long Length => _length;

    public sealed override long Position
    {
        get => _length;
        set => throw new NotSupportedException();
    }

    public static DryadException CannotWrite(string folder, Exception cause) =>
        new(
            $"Cannot write to the folder '{folder}': {cause.Message.TrimEnd('.')}. "
                + "Check that it has free space and that you may write to it.",
            cause
        );

    public sealed override void Write(ReadOnlySpan<byte> buffer)
    {
        try
        {
            Append(buffer);
            _length += buffer.Length;
        }
        catch (Exception e) when (FileSystem.IsFailure(e))
        {
            throw CannotWrite(folder, e);
        }
    }

    /// <summary>Stores what is left. Without this call, what was written is never used.</summary>
    public StagedFile Finish()
    {
        try
        {
            return Complete();
        }
        catch (Exception e) when (FileSystem.IsFailure(e))
        {
            throw CannotWrite(folder, e);
        }
    }

    public sealed override void Write(byte[] buffer, int offset, int count) => Write(buffer.AsSpan(offset, count));

    public sealed override void WriteByte(byte value) => Write(new ReadOnlySpan<byte>(in value));

    public sealed override void Flush() { }

    public sealed override int Read(byte[] buffer, int offset, int count) => throw new NotSupportedException();

    public sealed override long Seek(long offset, SeekOrigin origin) => throw new NotSupportedException();

    public sealed override void SetLength(long value) => throw new NotSupportedException();

    protected abstract void Append(ReadOnlySpan<byte> bytes);

    protected abstract StagedFile Complete();
}
