namespace DryadNet;

/// <summary>A job failed. <see cref="Exception.InnerException"/> is what the failing code threw.</summary>
public sealed class DryadJobException : DryadException
{
    internal DryadJobException(string message, string jobId, string? vertexId, Exception? innerException)
        : base(message, innerException)
    {
        JobId = jobId;
        VertexId = vertexId;
    }

    /// <summary>The job's <see cref="JobStatus.Id"/>.</summary>
    public string JobId { get; }

    /// <summary>The vertex that failed, if the cause lies in one.</summary>
    public string? VertexId { get; }

    /// <summary>Whether each of the job's outputs was committed, in the order in which they were submitted.</summary>
    public IReadOnlyList<OutputStatus> Outputs { get; internal init; } = [];
}
