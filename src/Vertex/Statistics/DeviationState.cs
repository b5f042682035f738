using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// A standard deviation. The sums are of the distances from the first value, so large values that lie close together lose no digits.
/// </summary>
internal struct DeviationState
{
    public long Count;
    private double _origin;
    private double _sum;
    private double _squares;

    /// <summary>Of a sample, and so NaN for one value.</summary>
    public readonly double Deviation => Math.Sqrt(Math.Max(0, _squares - (_sum * (_sum / Count))) / (Count - 1));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(double value)
    {
        if (Count++ == 0)
        {
            _origin = value;
        }

        double distance = value - _origin;
        _sum += distance;
        _squares += distance * distance;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Merge(DeviationState other)
    {
        if (Count == 0)
        {
            this = other;
        }
        else if (other.Count > 0)
        {
            double shift = other._origin - _origin;
            _squares += other._squares + (shift * ((2 * other._sum) + (other.Count * shift)));
            _sum += other._sum + (other.Count * shift);
            Count += other.Count;
        }
    }
}
