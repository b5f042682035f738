namespace DryadNet.Vertex;

/// <summary>
/// The memory and scratch space of one operator's groups. Nobody frees that space: a group may be handed to the user, so it lasts until
/// the garbage collector finds the last of them gone.
/// </summary>
internal sealed class GroupSpace(StageProgram program) : IDisposable
{
    private SpillWriter? _spill;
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

    public void Dispose() => _spill?.Close();
}
