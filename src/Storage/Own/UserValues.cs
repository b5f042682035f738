namespace DryadNet.Storage;

/// <summary>A source or sink of ours that wraps one of the user's.</summary>
internal interface IWrapsUserValue
{
    object UserValue { get; }
}

/// <summary>Tells the user's captured values, which are checked and analysed, from the sources and sinks that travel beside them.</summary>
internal static class UserValues
{
    /// <summary>What is the user's in a captured value, if anything.</summary>
    public static object? In(object? captured) =>
        captured switch
        {
            IWrapsUserValue wrapper => wrapper.UserValue,
            DataSource or DataSink or ScanRequest => null,
            _ => captured,
        };

    /// <summary>Throws for a split or part that could not reach another worker, so that a local run finds what a cluster would.</summary>
    public static T Travelling<T>(T value, string what) =>
        Vertex.Shipping.Refusal((object?)value) is { } reason
            ? throw new DryadException($"{what} cannot be sent between workers: {reason.TrimEnd('.')}. Make it plain data, such as a path.")
            : value;
}
