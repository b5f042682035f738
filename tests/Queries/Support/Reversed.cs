namespace DryadNet.Tests;

internal sealed class Reversed<T> : IComparer<T>
{
    public int Compare(T? x, T? y) => Comparer<T>.Default.Compare(y, x);
}
