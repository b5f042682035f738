namespace DryadNet.Scheduling.Model;

/// <summary>What the job managers of one scheduler share.</summary>
internal sealed class ClusterState
{
    private List<Command>? _commands;

    public ClusterState(SchedulerOptions options)
    {
        Options = options;
        Outputs = new OutputStore(this);
        Datasets = new DatasetTable(this);
    }

    public SchedulerOptions Options { get; }

    public WorkerTable Workers { get; } = new();

    public OutputStore Outputs { get; }

    public DatasetTable Datasets { get; }

    /// <summary>The jobs that the current event changed, and that may now be able to move on.</summary>
    public Queue<JobManager> Touched { get; } = new();

    /// <summary>Set from a restart until no more workers are awaited.</summary>
    public Recovery? Recovery { get; set; }

    /// <summary>The time of the current event.</summary>
    public TimeSpan Now { get; set; }

    public void Emit(Command command) => (_commands ??= []).Add(command);

    /// <summary>Emits a command for the journal, if one is kept.</summary>
    public void Journal(Command command)
    {
        if (Options.IsJournaled)
        {
            Emit(command);
        }
    }

    public IReadOnlyList<Command> TakeCommands()
    {
        IReadOnlyList<Command>? commands = _commands;
        _commands = null;
        return commands ?? [];
    }
}
