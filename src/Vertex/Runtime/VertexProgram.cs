using DryadNet.Jobs;

namespace DryadNet.Vertex;

/// <summary>A stage's code. It has a parameterless constructor, and an instance runs one attempt.</summary>
internal abstract class VertexProgram
{
    /// <summary>
    /// Runs the attempt on this thread, and frees everything but its output. Throws <see cref="OperationCanceledException"/> when
    /// cancelled, what <see cref="BlockSegment"/>s throw as it is, and anything else for <see cref="Describe"/>.
    /// </summary>
    public abstract (VertexOutput Output, VertexResult Result) Run(VertexContext context);

    /// <summary>Adds to an exception of <see cref="Run"/> the operator and the input line that caused it.</summary>
    public virtual Failure Describe(Exception exception) => Failure.From(exception);
}
