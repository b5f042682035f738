using System.Numerics;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// Two bounds, and how many values lie in each of five regions: below the low one, at it, between them, at the high one, and above it. The
/// value at a place is then a bound, or is found among the few values of its region.
/// </summary>
internal struct Bracket<TKey>
    where TKey : INumber<TKey>
{
    public TKey Low;
    public TKey High;
    public long Count;
    private long _below;
    private long _upToLow;
    private long _belowHigh;
    private long _upToHigh;

    /// <summary>A bit for each region whose values are needed.</summary>
    private int _wanted;
    private PercentilePlace _place;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(TKey key, TKey low, TKey high)
    {
        (Low, High) = (low, high);
        Count++;
        _below += One(key < low);
        _upToLow += One(key <= low);
        _belowHigh += One(key < high);
        _upToHigh += One(key <= high);
    }

    public void Merge(Bracket<TKey> other)
    {
        (Low, High) = other.Count > 0 ? (other.Low, other.High) : (Low, High);
        (Count, _below, _upToLow) = (Count + other.Count, _below + other._below, _upToLow + other._upToLow);
        (_belowHigh, _upToHigh) = (_belowHigh + other._belowHigh, _upToHigh + other._upToHigh);
    }

    public readonly Bracket<TKey> SeekingFraction(double fraction) => Seeking(PercentilePlace.Of(Count, fraction));

    public readonly Bracket<TKey> Seeking(PercentilePlace place) =>
        this with
        {
            _place = place,
            _wanted = ((1 << RegionAt(place.Index)) | (1 << RegionAt(place.Next))) & 0b10101,
        };

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public readonly bool Wants(TKey key) => ((_wanted >> (One(key >= Low) + One(key > Low) + One(key >= High) + One(key > High))) & 1) != 0;

    /// <summary>The percentile that it seeks, given the values that it <see cref="Wants"/>.</summary>
    public readonly Neighbours<TKey>? Among(IEnumerable<TKey> wanted) =>
        Count == 0 ? null : new Neighbours<TKey>(At(_place.Index, wanted), At(_place.Next, wanted), _place.Weight);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int One(bool condition) => Unsafe.BitCast<bool, byte>(condition);

    private readonly long StartOf(int region) =>
        ((ReadOnlySpan<long>)[0, _below, _upToLow, Math.Max(_upToLow, _belowHigh), _upToHigh, Count])[region];

    private readonly int RegionAt(long index)
    {
        int region = 0;
        while (region < 4 && index >= StartOf(region + 1))
        {
            region++;
        }

        return region;
    }

    private readonly TKey At(long index, IEnumerable<TKey> wanted)
    {
        int own = RegionAt(index);
        if (own % 2 == 1)
        {
            return own == 1 ? Low : High;
        }

        long count = 0;
        for (int region = 0; region < 5; region++)
        {
            (long size, bool isWanted) = (StartOf(region + 1) - StartOf(region), ((_wanted >> region) & 1) != 0);
            count += isWanted ? size : 0;
            index -= !isWanted && region < own ? size : 0;
        }

        return ExactPercentile.Find(wanted, count, new PercentilePlace(index, 0)).Low;
    }
}
