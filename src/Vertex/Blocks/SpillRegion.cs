namespace DryadNet.Vertex;

/// <summary>The part of a spill file that one writer fills. It is freed when it is disposed, or else when it is collected.</summary>
internal sealed class SpillRegion : IDisposable
{
    private readonly SpillFilePool? _pool;
    private readonly long _start;
    private SpillFile? _file;
    private long _end = -1;

    /// <param name="folder">The scratch folder.</param>
    /// <param name="pool">Where to borrow the file, or null for one of its own.</param>
    public SpillRegion(string folder, SpillFilePool? pool)
    {
        _pool = pool;
        _file = pool?.Borrow(folder) ?? new SpillFile(folder);
        _start = _file.Length;
    }

    ~SpillRegion() => Free();

    public Extent Append(ReadOnlySpan<byte> block) => _file!.Append(block);

    /// <summary>Ends the writing. What was written stays readable.</summary>
    public void Seal()
    {
        if (_end < 0 && _file is not null)
        {
            _end = _file.Align();
            _pool?.Return(_file);
        }
    }

    public void Dispose()
    {
        Free();
        GC.SuppressFinalize(this);
    }

    private void Free()
    {
        Seal();
        Interlocked.Exchange(ref _file, null)?.Release(_start, _end);
    }
}
