namespace DryadNet;

/// <summary>An element for the first or the second output of Fork. The default value goes to neither.</summary>
public readonly struct ForkItem<TFirst, TSecond>
{
    private ForkItem(bool isFirst, TFirst firstValue, TSecond secondValue)
    {
        IsFirst = isFirst;
        IsSecond = !isFirst;
        FirstValue = firstValue;
        SecondValue = secondValue;
    }

    internal bool IsFirst { get; }

    internal bool IsSecond { get; }

    internal TFirst FirstValue { get; }

    internal TSecond SecondValue { get; }

    /// <summary>An element of the first output.</summary>
    public static ForkItem<TFirst, TSecond> First(TFirst value) => new(true, value, default!);

    /// <summary>An element of the second output.</summary>
    public static ForkItem<TFirst, TSecond> Second(TSecond value) => new(false, default!, value);
}
