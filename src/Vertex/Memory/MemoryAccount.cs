namespace DryadNet.Vertex;

/// <summary>The part of the budget that holds channels and tables, shared by all slots. Nobody waits for it: who is refused spills.</summary>
internal sealed class MemoryAccount(long limitBytes)
{
    private long _usedBytes;

    public bool TryReserve(long bytes)
    {
        if (Interlocked.Add(ref _usedBytes, bytes) <= limitBytes)
        {
            return true;
        }

        Release(bytes);
        return false;
    }

    public void Release(long bytes) => Interlocked.Add(ref _usedBytes, -bytes);
}
