namespace DryadNet.Storage;

/// <summary>Bytes on their way into a staging area. It buffers, ignores Flush, and its errors name the folder.</summary>
internal abstract class StagedStream(string folder) : WriteOnlyStream
{
    private long _length;

    public sealed override long Length => _length;

    /// <summary>If set, it is given every byte.</summary>
    public BlockChecksums? Checksums { get; set; }

    /// <summary>Whether another machine may publish the bytes, which cannot flush what this one holds.</summary>
    public bool IsPublishedElsewhere { get; set; }

    public static DryadException CannotWrite(string folder, Exception cause) =>
        new(
            $"Cannot write to the folder '{folder}': {cause.Message.TrimEnd('.')}."
                + (cause is FileHeldException ? "" : " Check that it has free space and that you may write to it."),
            cause
        );

    public sealed override void Write(ReadOnlySpan<byte> buffer)
    {
        try
        {
            Append(buffer);
            Checksums?.Append(buffer);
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

    protected abstract void Append(ReadOnlySpan<byte> bytes);

    protected abstract StagedFile Complete();
}
