using DryadNet.Recording;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>The rows, time and memory of every operator of a job. If the log has no profile, the operators have no figures.</summary>
internal sealed class JobProfile
{
    private readonly ILookup<string, OperatorProfile> _byStage;

    public JobProfile(RecordedJob job)
    {
        StageProfile[] stages = [.. job.Stages.Select(stage => new StageProfile(stage))];
        double total = stages.Sum(stage => stage.Seconds);
        Operators =
        [
            .. stages
                .SelectMany(stage => stage.Operators())
                .Select(each => each with { TimeShare = total > 0 ? each.Seconds / total : null }),
        ];
        _byStage = Operators.ToLookup(each => each.Stage);
        Time = TimeSpan.FromSeconds(total);
        JitTime = TimeSpan.FromSeconds(stages.Sum(stage => stage.JitSeconds));
        CompileTime = job.Plan.CompileTime;
    }

    /// <summary>In the order of the stages.</summary>
    public OperatorProfile[] Operators { get; }

    /// <summary>The time of all operators, added up over the vertices.</summary>
    public TimeSpan Time { get; }

    /// <summary>The part of <see cref="Time"/> that the JIT compiler took.</summary>
    public TimeSpan JitTime { get; }

    /// <summary>The time that the C# compiler or the code cache took, before the job started.</summary>
    public TimeSpan CompileTime { get; }

    /// <summary>False until a vertex has finished, and for a log without a profile.</summary>
    public bool HasFigures => Time > TimeSpan.Zero;

    public IEnumerable<OperatorProfile> Of(RecordedStage stage) => _byStage[stage.Label];

    /// <summary>What the shares are shares of.</summary>
    public string Summary() =>
        $"The operators took {Figures.Time(Time)} over all slots"
        + (JitTime > TimeSpan.Zero ? $", including {Figures.Time(JitTime)} of JIT compilation. " : ". ")
        + $"Compiling or loading the query's code took {Figures.Time(CompileTime)} before the job.";
}
