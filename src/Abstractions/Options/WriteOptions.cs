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
    private readonly WriteMode? _mode;

    /// <summary>
    /// What happens to data that is already there. Left unset it is <see cref="WriteMode.Replace"/>, except that the job fails rather
    /// than delete name=value folders that it does not write.
    /// </summary>
    public WriteMode Mode
    {
        get => _mode ?? WriteMode.Replace;
        init => _mode = value;
    }

    /// <summary>Members that become folders, name=value/, as in Hive and Spark.</summary>
    public IReadOnlyList<string> PartitionBy { get; init; } = [];

    /// <summary>
    /// Values of the leading <see cref="PartitionBy"/> members. The job replaces exactly that partition, also with no rows and in a folder
    /// that another tool wrote, and fails for a row that belongs elsewhere. Append and ErrorIfExists apply to that partition instead.
    /// </summary>
    public IReadOnlyDictionary<string, object?>? Partition { get; init; }

    internal bool IsModeSet => _mode is not null;
}
