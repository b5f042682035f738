namespace DryadNet.Storage;

/// <summary>Gathers bytes into the parts of an upload. A full part is sent only once more bytes follow, so that the last is not empty.</summary>
internal abstract class UploadInParts(string folder) : StagedStream(folder)
{
    private readonly MemoryStream _part = new();

    /// <summary>How large the part that is being gathered may be.</summary>
    protected abstract int PartLimit { get; }

    /// <summary>The bytes that have not been sent.</summary>
    protected ArraySegment<byte> Gathered => new(_part.GetBuffer(), 0, (int)_part.Length);

    protected abstract void Send(ArraySegment<byte> part);

    protected void SendGathered()
    {
        Send(Gathered);
        _part.SetLength(0);
    }

    protected sealed override void Append(ReadOnlySpan<byte> bytes)
    {
        while (!bytes.IsEmpty)
        {
            if (_part.Length == PartLimit)
            {
                SendGathered();
            }

            int length = Math.Min(bytes.Length, PartLimit - (int)_part.Length);
            _part.Write(bytes[..length]);
            bytes = bytes[length..];
        }
    }
}
