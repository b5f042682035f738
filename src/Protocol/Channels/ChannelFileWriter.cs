using System.IO.Hashing;

namespace DryadNet.Protocol;

/// <summary>Writes an output's file, one partition after another, and makes its index.</summary>
internal sealed class ChannelFileWriter(string path) : WriteOnlyStream
{
    private const int BufferBytes = 64 << 10;

    private readonly FileStream _file = new(path, FileMode.Create, FileAccess.Write, FileShare.ReadWrite | FileShare.Delete, BufferBytes);
    private readonly XxHash3 _hash = new();
    private readonly List<long> _offsets = [0];
    private readonly List<ulong> _checksums = [];

    public override void Write(ReadOnlySpan<byte> buffer)
    {
        _hash.Append(buffer);
        _file.Write(buffer);
    }

    public void EndPartition()
    {
        _offsets.Add(_file.Position);
        _checksums.Add(_hash.GetCurrentHashAsUInt64());
        _hash.Reset();
    }

    public ChannelIndex Finish()
    {
        _file.Flush();
        return new ChannelIndex([.. _offsets], [.. _checksums]);
    }

    protected override void Dispose(bool disposing)
    {
        _file.Dispose();
        base.Dispose(disposing);
    }
}
