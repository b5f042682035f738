namespace DryadNet.Vertex;

/// <summary>The file that a slot's outputs spill to in one job. Sharing it keeps few files open; starting another now and then returns space early.</summary>
internal sealed class SharedSpillFile(string directory)
{
    private const long RolloverBytes = 256L << 20;

    private readonly Lock _gate = new();
    private SpillFile? _current;

    public SpillFile Acquire()
    {
        lock (_gate)
        {
            return _current is { Length: < RolloverBytes } && _current.TryAcquire() ? _current : _current = new SpillFile(directory);
        }
    }
}
