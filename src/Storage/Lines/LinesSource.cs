using System.Linq.Expressions;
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

    public override SourceSchema Schema()
    {
        ParameterExpression line = Expression.Parameter(typeof(Utf8Text), "line");
        return new SourceSchema(Expression.Lambda(Expression.Call(line, nameof(Utf8Text.Decode), null), line));
    }

    protected override PieceReader OpenPiece(FilePiece piece, ScanRequest request, VertexContext context) =>
        new LineReader(piece, CodePage, context);
}
