namespace DryadNet.Cluster.Tests;

/// <summary>What could be right in one process and wrong in several.</summary>
[Collection(nameof(SharedCluster))]
public sealed class AcrossProcessesTests(SharedCluster shared)
{
    [Fact]
    public void EqualKeys_MadeInThreeProcesses_MeetInOneGroup()
    {
        using DryadContext context = shared.Cluster.Connect();
        Gate gate = shared.Cluster.NewGate();
        void AssertGroups<TKey>(Func<long, TKey> key, IEqualityComparer<TKey> comparer = null)
        {
            // The three vertices wait for each other, so each has a worker of its own.
            string turn = Guid.NewGuid().ToString("N");
            IQueryable<TKey> keys = context.Range(0, 300, 3).ApplyPerPartition((rows, _) => Together(gate, turn, rows).Select(key));
            Assert.Equal(
                Gate.Numbers(300).Select(key).GroupBy(k => k, comparer).Select(group => group.Count()).Order(),
                keys.GroupBy(k => k, comparer).Select(group => group.Count()).AsEnumerable().Order()
            );
        }

        AssertGroups(n =>
            (n / 100) switch
            {
                0 => (0.0, double.NaN),
                1 => (-0.0, -double.NaN),
                _ => (0.0, BitConverter.Int64BitsToDouble(-n)),
            }
        );
        AssertGroups(n => new Reading(
            $"sensor {n % 7}",
            n < 150 ? 1.0m : 1.00m,
            new DateTime(2020, 1, 1, 0, 0, 0, (DateTimeKind)(n / 100)),
            DateTimeOffset.UnixEpoch.ToOffset(TimeSpan.FromHours(n / 100))
        ));
        AssertGroups(n => n < 150 ? $"key {n % 7}" : $"KEY {n % 7}", StringComparer.OrdinalIgnoreCase);
        AssertGroups(n => new OwnEquality(n % 7));
    }

    [Fact]
    public void RecordOf100MB_CrossesAShuffle_AndReachesTheClient()
    {
        byte[] record = shared.Context.Range(0, 1).Select(n => Noise(100_000_000)).RoundRobinPartition(3).Single();

        Assert.True(Noise(100_000_000).AsSpan().SequenceEqual(record));
    }

    private static IEnumerable<long> Together(Gate gate, string turn, IEnumerable<long> rows)
    {
        gate.Mark(turn, 0);
        SpinWait.SpinUntil(() => gate.Marks(turn).Length >= 3);
        return rows;
    }

    internal static byte[] Noise(int length)
    {
        byte[] bytes = new byte[length];
        var random = new Random(1);
        random.NextBytes(bytes.AsSpan(0, 1 << 20));
        for (int start = 1 << 20; start < length; start += 1 << 20)
        {
            bytes.AsSpan(0, Math.Min(1 << 20, length - start)).CopyTo(bytes.AsSpan(start));
        }

        return bytes;
    }

    private sealed record Reading(string Sensor, decimal Value, DateTime Day, DateTimeOffset Instant);

    private sealed class OwnEquality(long number)
    {
        private readonly long _number = number;

        public override bool Equals(object obj) => obj is OwnEquality other && other._number == _number;

        public override int GetHashCode() => HashCode.Combine(_number);
    }
}
