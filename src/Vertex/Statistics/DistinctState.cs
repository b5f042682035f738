using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// The state of an approximate distinct count: the hashes themselves while they are few, and then a <see cref="HyperLogLog"/>. Both depend
/// only on the set of hashes, so neither order nor partitioning changes the answer.
/// </summary>
internal struct DistinctState
{
    /// <summary>Up to here the count is exact, in no more memory than the registers take.</summary>
    public const int MostExact = 1024;

    /// <summary>An open-addressed table, in which zero marks a free slot.</summary>
    private ulong[]? _hashes;
    private int _count;
    private HyperLogLog? _sketch;

    public readonly long Estimate => _sketch?.Estimate ?? _count;

    /// <param name="hash">From <see cref="DistinctHash"/>, and so not zero.</param>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(ulong hash)
    {
        if (_sketch is { } sketch)
        {
            sketch.Add(hash);
        }
        else
        {
            AddExactly(hash);
        }
    }

    public void Merge(DistinctState other)
    {
        if (other._sketch is { } theirs)
        {
            if (_sketch is null)
            {
                MoveTo(null);
            }

            _sketch!.Merge(theirs);
        }

        AddAll(other._hashes);
    }

    private void AddExactly(ulong hash)
    {
        ulong[] hashes = _hashes ??= new ulong[8];
        int slot = (int)(hash >> 1) & (hashes.Length - 1);
        while (hashes[slot] != hash && hashes[slot] != 0)
        {
            slot = (slot + 1) & (hashes.Length - 1);
        }

        if (hashes[slot] == 0)
        {
            hashes[slot] = hash;
            if (++_count > Math.Min(hashes.Length / 4 * 3, MostExact))
            {
                MoveTo(_count > MostExact ? null : new ulong[4 * hashes.Length]);
            }
        }
    }

    /// <summary>Moves the hashes to a larger table, or with none to a sketch.</summary>
    private void MoveTo(ulong[]? table)
    {
        ulong[]? hashes = _hashes;
        (_hashes, _count, _sketch) = (table, 0, table is null ? new HyperLogLog() : null);
        AddAll(hashes);
    }

    private void AddAll(ulong[]? hashes)
    {
        foreach (ulong hash in hashes ?? [])
        {
            if (hash != 0)
            {
                Add(hash);
            }
        }
    }
}
