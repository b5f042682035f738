using System.Text.Json;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>A JSON value on each line.</summary>
internal sealed record JsonLinesSource<T> : TextFileSource
{
    private readonly JsonSerializerOptions? _options;

    public JsonLinesSource(string uri, JsonSerializerOptions? options)
        : base(uri, TextInput.Utf8CodePage) => _options = JsonSettings.Copy(options);

    public override bool CanSample => true;

    protected override string OperatorName => "ReadJsonLines";

    private JsonContract Contract => JsonContract.Of(JsonSettings.InfoOf(typeof(T), JsonSettings.ForReading(_options)));

    public override SourceSchema Schema() => new(Contract.Map.Shape());

    protected override IReadOnlyList<InputFile> Select(IReadOnlyList<InputFile> files, ScanRequest request, VertexContext context) =>
        FolderColumns.Prune(Contract.Map, files, request, file => PropertiesLikeFolders(file, context));

    protected override PieceReader OpenPiece(FilePiece piece, ScanRequest request, VertexContext context) =>
        new JsonLinesReader(piece, Contract, request, context);

    private string[] PropertiesLikeFolders(InputFile file, VertexContext context)
    {
        JsonContract contract = Contract;
        var folders = new FolderColumns(contract.Map, file);
        return new JsonNames(file, contract.Info.Options, context).Among(contract.Fields.Where((_, field) => folders.Fills(field)));
    }
}
