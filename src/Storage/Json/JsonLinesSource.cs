using System.Text.Json;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>A JSON value on each line, read as JsonSerializer reads it.</summary>
internal sealed record JsonLinesSource<T> : TextFileSource
{
    private readonly JsonSerializerOptions? _options;

    public JsonLinesSource(string uri, JsonSerializerOptions? options)
        : base(uri, TextInput.Utf8CodePage) => _options = JsonContract.Copy(options);

    public override bool CanSample => true;

    protected override string OperatorName => "ReadJsonLines";

    private JsonContract Contract => JsonContract.Of<T>(_options);

    public override SourceSchema Schema() => new(Contract.Map.Shape());

    protected override IReadOnlyList<InputFile> Select(IReadOnlyList<InputFile> files, ScanRequest request, VertexContext context)
    {
        IReadOnlyList<InputFile> kept = FolderColumns.Prune(Contract.Map, files, request);
        if (Contract.Named is not null)
        {
            new JsonNameCheck(Contract).Run(kept.Union(files), context);
            foreach (InputFile file in files.Count > 1 ? kept : [])
            {
                new JsonNameCheck(Contract).RunForNeeded(file, context);
            }
        }

        return kept;
    }

    protected override PieceReader OpenPiece(FilePiece piece, ScanRequest request, VertexContext context) =>
        new JsonLinesReader(piece, Contract, request, context);
}
