using System.Numerics;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// The estimate that a <see cref="DistinctState"/> would give for the hashes in a frame. A register cannot tell its earlier ranks, so a
/// frame that slides also counts its hashes, and how many of them have each rank.
/// </summary>
internal sealed class RollingDistinct(bool slides) : RollingValues<ulong>(slides)
{
    private readonly Dictionary<ulong, int> _hashes = [];
    private DistinctState _growing;
    private Registers? _registers;

    public long Estimate =>
        !Slides ? _growing.Estimate
        : _hashes.Count <= DistinctState.MostExact ? _hashes.Count
        : (_registers ??= new Registers(_hashes.Keys)).Sketch.Estimate;

    protected override void Add(ulong value)
    {
        if (!Slides)
        {
            _growing.Add(value);
        }
        else if (CollectionsMarshal.GetValueRefOrAddDefault(_hashes, value, out _)++ == 0)
        {
            _registers?.Count(value, 1);
        }
    }

    protected override void Remove(ulong value)
    {
        if (--_hashes[value] == 0)
        {
            _hashes.Remove(value);
            _registers?.Count(value, -1);
        }
    }

    protected override void Clear()
    {
        _hashes.Clear();
        (_growing, _registers) = (default, null);
    }

    private sealed class Registers
    {
        private readonly Dictionary<(int Register, int Rank), int> _counts = [];

        /// <summary>For each register, a bit for each rank that some hash has.</summary>
        private readonly ulong[] _ranks = new ulong[HyperLogLog.Registers];

        public Registers(IEnumerable<ulong> hashes)
        {
            foreach (ulong hash in hashes)
            {
                Count(hash, 1);
            }
        }

        public HyperLogLog Sketch { get; } = new();

        public void Count(ulong hash, int change)
        {
            (int register, int rank) = HyperLogLog.Place(hash);
            bool isPresent = (CollectionsMarshal.GetValueRefOrAddDefault(_counts, (register, rank), out _) += change) > 0;
            _ranks[register] = isPresent ? _ranks[register] | (1UL << rank) : _ranks[register] & ~(1UL << rank);
            Sketch.Set(register, BitOperations.Log2(_ranks[register]));
        }
    }
}
