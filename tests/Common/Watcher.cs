namespace DryadNet.Testing;

/// <summary>Is told at once, unlike <see cref="Progress{T}"/>.</summary>
internal sealed class Watcher<T>(Action<T> report = null) : IProgress<T>
{
    public T Latest { get; private set; }

    public void Report(T value)
    {
        Latest = value;
        report?.Invoke(value);
    }
}
