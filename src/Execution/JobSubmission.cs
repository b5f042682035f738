using System.Reflection;
using DryadNet.Jobs;
using DryadNet.Replaying;
using DryadNet.Watching;

namespace DryadNet.Execution;

/// <summary>A compiled job.</summary>
/// <param name="Id">The job's id, fit for a file name.</param>
/// <param name="Plan">Its stages.</param>
/// <param name="Code">Its vertex assembly; null if every program is part of the engine.</param>
/// <param name="Captures">Its captured values, by slot.</param>
/// <param name="Progress">Told of the job as it runs, never on the event loop, and of its end before <see cref="IRunningJob.Completion"/> is.</param>
internal sealed record JobSubmission(
    string Id,
    JobPlan Plan,
    VertexCode? Code,
    IReadOnlyList<object?> Captures,
    IProgress<JobStatus>? Progress
)
{
    /// <summary>Set if the job is to have a log. Any thread may call it.</summary>
    public Func<JobDescription>? Describe { get; init; }

    /// <summary>Whether a loop reads the result, and should get each row as soon as the backend can give it.</summary>
    public bool StreamsResult { get; init; }

    /// <summary>Whether its code is seen to print. A local job that does not has no reason to tap the program's console.</summary>
    public bool UsesConsole { get; init; }

    /// <summary>Ends the wait for a cluster's head that is away. Once the job is submitted, it has no effect.</summary>
    public CancellationToken Cancellation { get; init; }

    /// <summary>Set if somebody listens for logs, traces or metrics.</summary>
    public IJobObserver? Observer { get; init; }

    /// <summary>For a local job that has a log: writes what it takes to replay a vertex, or throws why it cannot.</summary>
    public Action<FailedVertex>? WriteKit { get; init; }
}

/// <summary>A vertex assembly.</summary>
/// <param name="Loaded">As loaded in the client.</param>
/// <param name="Image">Its bytes.</param>
/// <param name="References">The assemblies that its code names.</param>
internal sealed record VertexCode(Assembly Loaded, ReadOnlyMemory<byte> Image, IReadOnlyList<Assembly> References);
