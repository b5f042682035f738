using System.Numerics;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Estimates the number of distinct hashes from 2^14 registers, with a standard error of 0.81%.</summary>
internal sealed class HyperLogLog
{
    public const int Registers = 1 << IndexBits;
    private const int IndexBits = 14;
    private const int HighestRank = 65 - IndexBits;

    private readonly byte[] _ranks = new byte[Registers];

    /// <summary>
    /// How many registers hold each rank. It is made for the first estimate and kept up to date from then on, since a window asks for one
    /// after every row. A race only makes it twice.
    /// </summary>
    private int[]? _histogram;
    private long _estimate = -1;

    public long Estimate => _estimate < 0 ? _estimate = Compute() : _estimate;

    /// <summary>The register of a hash, and one more than the number of zeros that its other bits start with.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static (int Register, int Rank) Place(ulong hash) =>
        ((int)(hash >> (64 - IndexBits)), BitOperations.LeadingZeroCount((hash << IndexBits) | (1UL << (IndexBits - 1))) + 1);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(ulong hash)
    {
        (int register, int rank) = Place(hash);
        int gain = rank - _ranks[register];
        if (_histogram is null)
        {
            // Without a branch, which is hard to predict while the registers fill.
            _ranks[register] += (byte)(gain & ~(gain >> 31));
        }
        else if (gain > 0)
        {
            Set(register, rank);
        }
    }

    public void Merge(HyperLogLog other)
    {
        for (int register = 0; register < Registers; register += Vector<byte>.Count)
        {
            Vector.Max(new Vector<byte>(_ranks, register), new Vector<byte>(other._ranks, register)).CopyTo(_ranks, register);
        }

        (_histogram, _estimate) = (null, -1);
    }

    public void Set(int register, int rank)
    {
        int[] histogram = _histogram ??= CountRanks();
        histogram[_ranks[register]]--;
        histogram[rank]++;
        (_ranks[register], _estimate) = ((byte)rank, -1);
    }

    private int[] CountRanks()
    {
        int[] histogram = new int[HighestRank + 1];
        foreach (byte rank in _ranks)
        {
            histogram[rank]++;
        }

        return histogram;
    }

    /// <summary>Ertl's estimator, which has no bias at any count. No count that a long holds needs its correction for full registers.</summary>
    private long Compute()
    {
        int[] histogram = _histogram ??= CountRanks();
        double sum = 0;
        for (int rank = HighestRank; rank > 0; rank--)
        {
            sum = (sum + histogram[rank]) / 2;
        }

        double empty = (double)histogram[0] / Registers,
            correction = empty;
        for (double weight = 1; empty > 1e-20 && double.IsFinite(correction); weight *= 2)
        {
            empty *= empty;
            correction += empty * weight;
        }

        return (long)Math.Round((double)Registers * Registers / (2 * Math.Log(2) * (sum + (Registers * correction))));
    }
}
