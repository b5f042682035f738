using System.Diagnostics;
using DryadNet.Storage;
using DryadNet.Vertex;

namespace DryadNet.Replaying;

/// <summary>Stands in for an output, which it never opens. Elements still go through a file's format, since that can throw.</summary>
internal sealed record DiscardingSink(DataSink Real) : DataSink
{
    public override bool AcceptsText => Real.AcceptsText;

    public override PartWriter<T> Open<T>(int partition, VertexContext context) =>
        new Writer<T>((Real as FileSink)?.OpenFormat<T>(Stream.Null, context));

    public override PreparedOutput Prepare(IReadOnlyList<StagedPart> parts, VertexContext context) =>
        throw new UnreachableException("A commit is never kept for replay.");

    public override void Cleanup(VertexContext context) { }

    public override string ToString() => Real.ToString();

    private sealed record Nothing : StagedPart;

    private sealed class Writer<T>(FormatWriter<T>? format) : PartWriter<T>
    {
        public override void Write(ReadOnlySpan<T> elements) => format?.Write(elements);

        public override StagedPart Finish()
        {
            format?.Finish();
            return new Nothing();
        }

        public override void Dispose() => format?.Dispose();
    }
}
