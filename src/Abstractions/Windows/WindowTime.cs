namespace DryadNet.Windows;

/// <summary>The times of a Within frame, as ticks.</summary>
internal static class WindowTime
{
    public static long Of(DateTime time) => time.Ticks;

    public static long Of(DateTimeOffset time) => time.UtcTicks;

    public static long Of(DateOnly date) => date.DayNumber * TimeSpan.TicksPerDay;

    /// <summary>The difference of two longs always fits an unsigned one.</summary>
    public static bool IsWithin(long earlier, long now, long span) => unchecked((ulong)(now - earlier)) <= (ulong)span;

    public static void RequireOrder(long previous, long now)
    {
        if (now < previous)
        {
            throw WentBackwards();
        }
    }

    private static InvalidOperationException WentBackwards() =>
        new("Within needs times that do not go backwards in a window, but one does. Call OrderBy with that time before Window.");
}
