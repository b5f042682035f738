namespace DryadNet.Vertex;

/// <summary>
/// The memory and scratch space of one operator's groups. Nobody frees that space: a group may be handed to the user, so it lasts until
/// the garbage collector finds the last of them gone.
/// </summary>
internal sealed class GroupSpace(StageProgram program) : IDisposable
{
    private const long MostUnshuffledBytes = 16 << 20;

    private SpillWriter? _spill;
    private long _shuffledBytes;
    private long _takenBytes;

    public MemoryMeter Meter { get; } = new();

    public long GroupBytes { get; } = program.OperatorBytes / 3;

    public SpillWriter Spill => _spill ??= new SpillWriter(program, SpillFilePool.ForGroups);

    /// <summary>Whether the groups made since it last said so should be handed on before more are made.</summary>
    public bool TakeIfCrowded()
    {
        bool crowded = Meter.Bytes - _takenBytes > GroupBytes;
        _takenBytes = crowded ? Meter.Bytes : _takenBytes;
        return crowded;
    }

    /// <summary>Whether a partial aggregation should hand on what it has collected. Each part of a group travels as one row.</summary>
    public bool TakeIfDueToShuffle()
    {
        bool isDue = Meter.Bytes - _shuffledBytes > Math.Min(GroupBytes / 2, MostUnshuffledBytes);
        _shuffledBytes = isDue ? Meter.Bytes : _shuffledBytes;
        return isDue;
    }

    public void Dispose() => _spill?.Close();
}
