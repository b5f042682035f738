namespace DryadNet.Operators;

/// <summary>Checks a number of partitions that the user asks for.</summary>
internal static class PartitionCounts
{
    public const int Most = 1 << 16;

    public static void Check(int? partitions)
    {
        if (partitions is < 1 or > Most)
        {
            throw new ArgumentOutOfRangeException(
                nameof(partitions),
                partitions,
                "There must be from 1 to 65,536 partitions. A few for each core are enough, since a partition may be larger than memory."
            );
        }
    }
}
