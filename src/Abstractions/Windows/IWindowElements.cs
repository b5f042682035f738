namespace DryadNet.Windows;

/// <summary>The elements of one window, in their order.</summary>
internal interface IWindowElements<out T>
{
    int Count { get; }

    T this[int index] { get; }

    IEnumerable<T> Slice(int start, int count);
}
