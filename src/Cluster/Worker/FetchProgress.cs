namespace DryadNet.Cluster;

/// <summary>How many of an attempt's remote pieces have arrived. Thread-safe.</summary>
internal sealed class FetchProgress
{
    private int _expected;
    private int _arrived;

    /// <summary>From 0 to 1, or null while nothing remote is expected.</summary>
    public double? Share => _expected == 0 ? null : (double)_arrived / _expected;

    public void Expect(int pieces) => Interlocked.Add(ref _expected, pieces);

    public void Arrive() => Interlocked.Increment(ref _arrived);
}
