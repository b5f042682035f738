namespace DryadNet.Vertex;

/// <summary>
/// Spill files for rows that outlive their attempt, so that any number of channels and tables keep only a few files open. A file is lent
/// to one writer at a time, whose rows therefore lie together and can be freed together. Thread-safe.
/// </summary>
internal sealed class SpillFilePool
{
    /// <summary>A file this long takes no more writers, so that its space comes back in the end even where it cannot have holes.</summary>
    private const long FullBytes = 256L << 20;

    private readonly List<SpillFile> _idle = [];

    private SpillFilePool() { }

    public static SpillFilePool ForOutputs { get; } = new();

    /// <summary>Apart from outputs, because only the garbage collector frees a group.</summary>
    public static SpillFilePool ForGroups { get; } = new();

    /// <summary>A file that counts the caller among its users.</summary>
    public SpillFile Borrow(string folder)
    {
        lock (_idle)
        {
            for (int i = _idle.Count - 1; i >= 0; i--)
            {
                SpillFile file = _idle[i];
                if (file.Folder == folder || file.IsClosed)
                {
                    _idle.RemoveAt(i);
                    if (file.TryAcquire())
                    {
                        return file;
                    }
                }
            }
        }

        return new SpillFile(folder);
    }

    /// <summary>Lets another writer have the file.</summary>
    public void Return(SpillFile file)
    {
        // Files get longer as more are open, so that a hundred of them hold terabytes.
        if (file.Length < FullBytes << Math.Min(SpillFile.OpenFiles / 8, 12))
        {
            lock (_idle)
            {
                _idle.Add(file);
            }
        }
    }
}
