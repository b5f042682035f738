namespace DryadNet;

/// <summary>Whether an output of a job that failed holds the job's rows.</summary>
public enum CommitState
{
    /// <summary>It could not be found out. Look at the output before you append to it again.</summary>
    Unknown,

    /// <summary>The output is as it was.</summary>
    NotCommitted,

    /// <summary>The output holds all the job's rows.</summary>
    Committed,

    /// <summary>Of the databases of a SQL table, some hold their share of the job's rows and the others are as they were.</summary>
    PartlyCommitted,
}

/// <summary>What became of one output of a job that failed.</summary>
public sealed class OutputStatus
{
    internal OutputStatus(string name, CommitState state) => (Name, State) = (name, state);

    /// <summary>The operator and where it writes, as in WriteCsv(/data/out.csv).</summary>
    public string Name { get; private init; }

    /// <summary>Whether it was committed.</summary>
    public CommitState State { get; private init; }

    /// <summary>The name and the state, as a phrase.</summary>
    public override string ToString() =>
        State switch
        {
            CommitState.Committed => $"{Name} was committed",
            CommitState.NotCommitted => $"{Name} was not committed",
            CommitState.PartlyCommitted => $"{Name} was committed in some of its databases",
            _ => $"{Name} may or may not have been committed",
        };

    /// <summary>One for each output of a job, or null if it has none.</summary>
    internal static OutputStatus[]? Of(Jobs.JobPlan plan, Func<int, CommitState> stateOf) =>
        plan
            .Stages.FirstOrDefault(stage => stage.Outputs is not null)
            ?.Outputs!.Select((name, i) => new OutputStatus(name, stateOf(i)))
            .ToArray();

    internal static string Tell(IEnumerable<OutputStatus> outputs) => string.Join("; ", outputs) + ".";
}
