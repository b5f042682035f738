namespace DryadNet.Vertex;

/// <summary>The part of the budget that holds channels and tables, shared by all slots. Nobody waits for it: who is refused spills.</summary>
internal sealed class MemoryAccount(long limitBytes)
{
    private long _usedBytes;

    /// <summary>The whole budget unless the user sets one: half of what a process may use on this machine or in this container.</summary>
    public static long UsualBudgetBytes => GC.GetGCMemoryInfo().TotalAvailableMemoryBytes / 2;

    public bool IsHalfFree => Volatile.Read(ref _usedBytes) <= limitBytes / 2;

    public bool TryReserve(long bytes)
    {
        if (Interlocked.Add(ref _usedBytes, bytes) <= limitBytes)
        {
            return true;
        }

        Release(bytes);
        return false;
    }

    /// <summary>Takes memory for something small that cannot spill, so that others spill sooner.</summary>
    public void Reserve(long bytes) => Interlocked.Add(ref _usedBytes, bytes);

    public void Release(long bytes) => Interlocked.Add(ref _usedBytes, -bytes);
}
