namespace DryadNet.Bench;

internal static class Turns
{
    /// <summary>Measures with a switch off and on, and each side goes first in every other pair.</summary>
    /// <param name="pairs">How often each side runs.</param>
    /// <param name="measure">One run.</param>
    /// <param name="warmsUp">Whether each side first runs once for the page cache and the code cache.</param>
    public static ILookup<bool, T> Take<T>(int pairs, Func<bool, T> measure, bool warmsUp = true) =>
        Enumerable
            .Range(0, 2 * (warmsUp ? pairs + 1 : pairs))
            .Select(run => run % 4 is 1 or 2)
            .Select(isOn => (isOn, Result: measure(isOn)))
            .ToArray()
            .TakeLast(2 * pairs)
            .ToLookup(run => run.isOn, run => run.Result);
}
