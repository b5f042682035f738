namespace DryadNet.Jobs;

/// <summary>One membership of a worker. A worker that was given up and joins again gets a new id, and holds nothing.</summary>
internal readonly record struct WorkerId(int Value);

/// <summary>An attempt. The job's number, from 1, is given by the event loop; the serial is never used again in that job.</summary>
internal readonly record struct AttemptId(int Job, int Serial)
{
    /// <summary>The name under which the attempt's output is kept.</summary>
    public OutputId Output => new(Job, Serial);

    public override string ToString() => $"{Job}-{Serial}";
}

/// <summary>The partitions that one attempt wrote or, with job 0, that a client uploaded. Copies of it have the same id.</summary>
internal readonly record struct OutputId(int Job, int Serial)
{
    public override string ToString() => $"{Job}-{Serial}";
}

/// <summary>One copy of an output.</summary>
internal readonly record struct OutputLocation(OutputId Output, WorkerId Worker);

/// <summary>What the scheduler knows of a worker when it joins.</summary>
internal sealed record WorkerInfo(WorkerId Id, string Name, string Rack, int Slots)
{
    /// <summary>Memory for the operators of one attempt, which bounds what is broadcast.</summary>
    public long SlotMemoryBytes { get; init; } = 256 << 20;
}

/// <summary>A worker as the scheduler sees it now.</summary>
/// <param name="Info">What it joined with.</param>
/// <param name="Running">The attempts that hold its slots.</param>
/// <param name="Outputs">How many outputs it holds.</param>
/// <param name="IsDraining">Whether it is handing over what it holds.</param>
/// <param name="IsSetAside">Whether it failed attempts that others did not, and gets none for a while.</param>
internal sealed record WorkerStatus(WorkerInfo Info, int Running, int Outputs, bool IsDraining, bool IsSetAside);
