using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>
/// Somewhere to write, as plain data: it travels to the workers like a captured value. Attempts stage parts under their own names.
/// One vertex then calls <see cref="Prepare"/> on every sink of the job with the winners' parts, and after that
/// <see cref="PreparedOutput.Commit"/> on each. <see cref="object.ToString"/> names it for Explain and for errors.
/// </summary>
internal abstract record DataSink
{
    /// <summary>Whether a writer of strings can also be opened for <see cref="Utf8Text"/>.</summary>
    public virtual bool AcceptsText => false;

    /// <summary>Members whose <see cref="Mapping.MemberValues{TTuple}"/> a writer takes in place of an element, or null.</summary>
    public virtual Mapping.Member[]? SeparateMembers() => null;

    /// <summary>Whether one part may hold consecutive partitions. It is opened for the first of them.</summary>
    public virtual bool JoinsPartitions => false;

    /// <summary>Whether it needs LINQ's order even where a folder or a database may take the rows where they were computed.</summary>
    public virtual bool NeedsOrder => false;

    /// <summary>How the partitions lie, for a sink that records it. The planner sets it.</summary>
    public TableLayout? Layout { get; init; }

    /// <summary>Starts the part for one partition. Every partition is opened, also an empty one.</summary>
    public abstract PartWriter<T> Open<T>(int partition, VertexContext context);

    /// <summary>Whether the engine must use <see cref="Stage"/> too. It then opens the sink for the parts that this returns.</summary>
    public virtual bool PullsPartitions => false;

    /// <summary>Stages a whole partition.</summary>
    public virtual StagedPart Stage<T>(IEnumerable<T> elements, int partition, VertexContext context)
    {
        const int BatchRows = 1024;
        using PartWriter<T> writer = Open<T>(partition, context);
        foreach (T[] batch in elements.Chunk(BatchRows))
        {
            writer.Write(batch);
        }

        return writer.Finish();
    }

    /// <summary>Whether <see cref="OpenAt"/> saves copying the output, so that it is worth telling the sink where each partition starts.</summary>
    public virtual bool CanPlace => false;

    /// <summary>As <see cref="Open"/>, when it is known exactly how many elements the partitions before this one will hold.</summary>
    public virtual PartWriter<T> OpenAt<T>(int partition, RowPlace place, VertexContext context) => Open<T>(partition, context);

    /// <summary>
    /// Whether <see cref="Prepare"/> and the commit may run again after their process was lost, even if it is still running. They then
    /// finish what it began, and change nothing if it had committed.
    /// </summary>
    public virtual bool CanRepeatCommit => true;

    /// <summary>Does all that can fail short of showing the output. The parts come in partition order.</summary>
    public abstract PreparedOutput Prepare(IReadOnlyList<StagedPart> parts, VertexContext context);

    /// <summary>
    /// Finds out from the output whether this job committed it. It runs however the job ended, before <see cref="Cleanup"/>, and perhaps
    /// in a process that staged nothing. A worker that was given up may still be committing, so it first makes sure that one cannot.
    /// </summary>
    public virtual CommitState Settle(VertexContext context) => CommitState.Unknown;

    /// <summary>Removes whatever any attempt of the job staged and no commit took. It runs however the job ended.</summary>
    public abstract void Cleanup(VertexContext context);
}

/// <summary>Writes one partition. Disposing it before <see cref="Finish"/> discards what it wrote.</summary>
internal abstract class PartWriter<T> : IDisposable
{
    public abstract void Write(ReadOnlySpan<T> elements);

    public abstract StagedPart Finish();

    public abstract void Dispose();
}

/// <summary>What an attempt staged for one partition, as plain data.</summary>
internal abstract record StagedPart;

internal abstract class PreparedOutput
{
    public abstract void Commit();
}

/// <summary>Where a partition lies among the rows of an output.</summary>
/// <param name="RowsBefore">The rows before the partition.</param>
/// <param name="AttemptStart">The rows before the first partition of its attempt.</param>
/// <param name="AttemptEnd">The rows up to the end of the attempt's last partition.</param>
internal readonly record struct RowPlace(long RowsBefore, long AttemptStart, long AttemptEnd);
