namespace DryadNet.Vertex;

/// <summary>Where bytes are going. Any number of threads may share one.</summary>
internal sealed class CodecContext(bool isLocal = false)
{
    private readonly List<object> _pinned = [];

    /// <summary>Whether the bytes are read back in this process, with this context.</summary>
    public bool IsLocal { get; } = isLocal;

    /// <summary>Whether the reader wants a copy that it may change, even of an object that a static field holds.</summary>
    public bool IsCloning { get; init; }

    /// <summary>Whether the reader is part of the same run of the program, so that it knows the <see cref="SharedInstances"/>.</summary>
    public bool KeepsIdentity { get; init; } = isLocal;

    /// <summary>Keeps an object for as long as this context lives, so that its handle can be written in its place.</summary>
    public int Pin(object value)
    {
        if (!IsLocal)
        {
            throw new InvalidOperationException("Bytes that may leave the process cannot refer to a pinned object.");
        }

        lock (_pinned)
        {
            _pinned.Add(value);
            return _pinned.Count - 1;
        }
    }

    public object Pinned(int handle)
    {
        lock (_pinned)
        {
            return _pinned[handle];
        }
    }
}
