using DryadNet.Jobs;

namespace DryadNet.Scheduling.Tests;

/// <summary>A virtual worker's own state, which the scheduler knows only from messages.</summary>
internal sealed class FaultyWorker(WorkerInfo info)
{
    public WorkerInfo Info => info;

    public Dictionary<OutputId, long[][]> Outputs { get; } = [];

    /// <summary>Outputs that it still holds, but that fail their checksum.</summary>
    public HashSet<OutputId> Damaged { get; } = [];

    public Dictionary<AttemptId, AttemptSpec> Running { get; } = [];

    /// <summary>What it tells a new head: the reports of commits, and of other attempts until their output is deleted.</summary>
    public Dictionary<OutputId, AttemptReport> Reports { get; } = [];

    /// <summary>The life of the head that it has joined.</summary>
    public int HeadLife { get; set; }

    /// <summary>Whether it returned only after that head had stopped waiting.</summary>
    public bool IsLate { get; set; }

    public bool IsDead { get; set; }

    /// <summary>Whether the scheduler has given it up. It may still be alive, and report.</summary>
    public bool IsForgotten { get; set; }

    public bool IsDraining { get; set; }

    public bool FailsEverything { get; set; }

    public double Slowdown { get; set; } = 1;

    /// <summary>When its last command arrives, since commands keep their order.</summary>
    public double LastCommandAt { get; set; }

    public bool IsUsable => !IsDead && !IsForgotten && !IsDraining;

    public long[][] Read(OutputId output) => IsDead || Damaged.Contains(output) ? null : Outputs.GetValueOrDefault(output);
}
