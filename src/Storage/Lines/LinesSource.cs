using System.Text;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>The lines of text files.</summary>
internal sealed record LinesSource : TextFileSource
{
    public LinesSource(string Uri, Encoding? Encoding)
        : base(Uri, TextInput.CodePageOf(Encoding)) { }

    public override bool CanSample => true;

    protected override string OperatorName => "ReadLines";

    public override SourceSchema Schema() => new(SourceFields.Whole(typeof(Utf8Text), "line"));

    protected override PieceReader OpenPiece(FilePiece piece, ScanRequest request, VertexContext context) =>
        new LineReader(piece, CodePage, context);
}
