using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>The output of ForEach, whose job is run for what its code does.</summary>
internal sealed record NowhereSink : DataSink
{
    public override PartWriter<T> Open<T>(int partition, VertexContext context) => new Writer<T>();

    public override PreparedOutput Prepare(IReadOnlyList<StagedPart> parts, VertexContext context) => new NoCommit();

    public override void Cleanup(VertexContext context) { }

    public override string ToString() => nameof(DryadQueryable.ForEach);

    private sealed record Nothing : StagedPart;

    private sealed class NoCommit : PreparedOutput
    {
        public override void Commit() { }
    }

    private sealed class Writer<T> : PartWriter<T>
    {
        public override void Write(ReadOnlySpan<T> elements) { }

        public override StagedPart Finish() => new Nothing();

        public override void Dispose() { }
    }
}
