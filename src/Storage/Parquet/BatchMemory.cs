using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>What a batch of values takes, so that it can end early when they are large.</summary>
internal sealed class BatchMemory(long limit) : IDisposable
{
    /// <summary>Owns the bytes that values point to.</summary>
    public TextArena Arena { get; } = new();

    public long Limit => limit;

    /// <summary>About how large the values are, with what they point to.</summary>
    public long Bytes { get; set; }

    public bool IsFull => Bytes >= limit;

    public void Clear()
    {
        Arena.Clear();
        Bytes = 0;
    }

    public void Dispose() => Arena.Dispose();
}
