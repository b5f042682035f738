using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>Pooled memory that does not move and is not cleared.</summary>
internal sealed unsafe class PageBuffer : IDisposable
{
    /// <summary>This many bytes after any reserved range can be read too, so a decoder may load whole vectors at the end of its data.</summary>
    public const int Padding = 64;

    private NativeBlock _block;

    public byte* Start => _block.Start;

    /// <summary>Makes room for this many bytes. What the buffer held is lost if it has to grow.</summary>
    public byte* Reserve(long bytes)
    {
        if (bytes + Padding > _block.Bytes)
        {
            Dispose();
            _block = NativeBlock.Rent(bytes + Padding);
        }

        return _block.Start;
    }

    /// <summary>Gives the memory back. The buffer can be used again.</summary>
    public void Dispose()
    {
        if (_block.Bytes > 0)
        {
            _block.Free();
            _block = default;
        }
    }
}
