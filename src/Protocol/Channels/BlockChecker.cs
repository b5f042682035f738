using System.IO.Hashing;
using System.Runtime.InteropServices;
using DryadNet.Vertex;

namespace DryadNet.Protocol;

/// <summary>Verifies the checksums of blocks that pass by in pieces of any size, for those who copy blocks without decoding them.</summary>
internal sealed class BlockChecker
{
    private readonly XxHash3 _hash = new();
    private BlockHeader _header;
    private int _headerBytes;
    private int _leftInBlock;

    /// <exception cref="PieceLostException">A block is damaged.</exception>
    public void Check(ReadOnlySpan<byte> bytes)
    {
        for (int count; !bytes.IsEmpty; bytes = bytes[count..])
        {
            if (_headerBytes < BlockHeader.Bytes)
            {
                count = Math.Min(bytes.Length, BlockHeader.Bytes - _headerBytes);
                bytes[..count].CopyTo(MemoryMarshal.AsBytes(new Span<BlockHeader>(ref _header))[_headerBytes..]);
                if ((_headerBytes += count) < BlockHeader.Bytes)
                {
                    continue;
                }

                _leftInBlock =
                    _header.HeaderHash == _header.ComputeHash()
                        ? _header.StoredBytes
                        : throw new PieceLostException("a block's header fails its checksum");
            }
            else
            {
                count = Math.Min(bytes.Length, _leftInBlock);
                _hash.Append(bytes[..count]);
                _leftInBlock -= count;
            }

            if (_leftInBlock == 0)
            {
                _headerBytes =
                    _hash.GetCurrentHashAsUInt64() == _header.PayloadHash ? 0 : throw new PieceLostException("a block fails its checksum");
                _hash.Reset();
            }
        }
    }

    /// <exception cref="PieceLostException">The partition did not end with its end mark.</exception>
    public void EndPartition()
    {
        if (_headerBytes > 0 || _header.Rows > 0)
        {
            throw new PieceLostException("it ends without its end mark");
        }
    }
}
