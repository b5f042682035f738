namespace DryadNet;

/// <summary>What an output does with data that is already there.</summary>
public enum WriteMode
{
    /// <summary>Replaces it.</summary>
    Replace,

    /// <summary>Adds to it.</summary>
    Append,

    /// <summary>Replaces only the name=value folders that the job writes.</summary>
    ReplacePartitions,

    /// <summary>Fails.</summary>
    ErrorIfExists,
}

/// <summary>How an output is written.</summary>
public sealed record WriteOptions
{
    /// <summary>What happens to data that is already there.</summary>
    public WriteMode Mode { get; init; }

    /// <summary>Members that become folders, name=value/, as in Hive and Spark.</summary>
    public IReadOnlyList<string> PartitionBy { get; init; } = [];
}
