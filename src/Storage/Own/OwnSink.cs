using System.Runtime.CompilerServices;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Writes to a sink that the user wrote.</summary>
internal sealed record OwnSink<TElement, TPart>(IDryadSink<TElement, TPart> Sink) : DataSink, IWrapsUserValue
{
    private readonly string _id = Guid.NewGuid().ToString();

    public object UserValue => Sink;

    public override bool PullsPartitions => true;

    public override bool CanRepeatCommit => false;

    public override StagedPart Stage<T>(IEnumerable<T> elements, int partition, VertexContext context) =>
        new Part(UserValues.Travelling(Sink.Stage((IEnumerable<TElement>)elements, partition, context.Cancellation), $"A part of {this}"));

    public override PartWriter<T> Open<T>(int partition, VertexContext context) => (PartWriter<T>)(object)new PassingWriter();

    public override PreparedOutput Prepare(IReadOnlyList<StagedPart> parts, VertexContext context) =>
        new Prepared(Sink, [.. parts.Select(part => ((Part)part).Own)], HasCommitted(context));

    // Only the process that committed knows, if the job failed afterwards.
    public override CommitState Settle(VertexContext context) =>
        !context.JobHasFailed || HasCommitted(context).Value ? CommitState.Committed : CommitState.Unknown;

    public override void Cleanup(VertexContext context)
    {
        if (context.JobHasFailed)
        {
            Sink.Abort();
        }
    }

    public override string ToString() => $"WriteTo({Types.Name(Sink.GetType())})";

    private StrongBox<bool> HasCommitted(VertexContext context) => context.Job.Share(_id, () => new StrongBox<bool>());

    private sealed record Part(TPart Own) : StagedPart;

    private sealed class Prepared(IDryadSink<TElement, TPart> sink, TPart[] parts, StrongBox<bool> hasCommitted) : PreparedOutput
    {
        public override void Commit()
        {
            sink.Commit(parts);
            hasCommitted.Value = true;
        }
    }

    /// <summary>Its partition's only row is the part that <see cref="Stage"/> returned.</summary>
    private sealed class PassingWriter : PartWriter<StagedPart>
    {
        private StagedPart? _part;

        public override void Write(ReadOnlySpan<StagedPart> elements) => _part = elements[0];

        public override StagedPart Finish() => _part!;

        public override void Dispose() { }
    }
}
