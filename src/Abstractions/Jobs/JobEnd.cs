namespace DryadNet.Jobs;

/// <summary>How a job ended.</summary>
/// <param name="Status">The final figures.</param>
/// <param name="Error">Set if the job failed.</param>
/// <param name="Dataset">The partitions of the dataset that the job materialized, if any.</param>
internal sealed record JobEnd(JobStatus Status, JobError? Error, PartitionSize[]? Dataset);

/// <summary>A <see cref="DryadJobException"/> as data.</summary>
internal sealed record JobError(string Message, string? VertexId, Failure? Cause)
{
    /// <summary>Whether the message ends with a dryad command, to which a cluster's client adds the head's address.</summary>
    public bool EndsWithCommand { get; init; }

    /// <summary>Null if the job has no outputs.</summary>
    public OutputStatus[]? Outputs { get; init; }

    /// <summary>This error, with a message that also says what became of the outputs.</summary>
    public JobError Telling(OutputStatus[]? outputs) =>
        outputs is null ? this : this with { Message = $"{Message} {OutputStatus.Tell(outputs)}", Outputs = outputs };

    /// <summary>One line for lists: the message of what was thrown, with its type unless that is ours, or else the start of the job's own message.</summary>
    public string Gist()
    {
        const int mostChars = 300;
        string text =
            Cause is null ? Message
            : Failures.TypeName(Cause) == typeof(DryadException).FullName ? Cause.Message
            : $"{Failures.TypeName(Cause).Split('.', '+')[^1]}: {Cause.Message}";
        text = text.Split('\n')[0].TrimEnd();
        return text.Length <= mostChars ? text : text[..mostChars] + "…";
    }

    public DryadJobException ToException(string jobId) =>
        new(Message, jobId, VertexId, Cause is null ? null : Failures.Rebuild(Cause)) { Outputs = Outputs ?? [] };
}

/// <summary>The next rows of a job's result: the first <paramref name="PartitionCount"/> partitions of one output, in order.</summary>
internal sealed record ResultPiece(OutputLocation Location, int PartitionCount);

/// <summary>Consecutive partitions of a dataset, and the workers that hold a copy of them.</summary>
internal sealed record DatasetPart(OutputId Output, WorkerId[] Workers, PartitionSize[] Partitions);
