using System.Text.Json;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>A JSON value on each line, or the items of one array in each file.</summary>
internal sealed record JsonLinesSource<T> : TextFileSource, IRejectingSource
{
    private readonly JsonSerializerOptions? _options;

    public JsonLinesSource(string uri, JsonSerializerOptions? options)
        : base(uri, TextInput.Utf8CodePage) => _options = JsonSettings.Copy(options);

    public bool IsArray { get; init; }

    public override bool CanSample => !IsArray;

    protected override bool HasLines => !IsArray;

    protected override string OperatorName => IsArray ? "ReadJson" : "ReadJsonLines";

    private JsonContract Contract => JsonContract.Of(JsonSettings.InfoOf(typeof(T), JsonSettings.ForReading(_options)));

    public override SourceSchema Schema() => new(Contract.Map.Shape());

    public PieceReader OpenPiece(FilePiece piece, ScanRequest request, VertexContext context, List<Reject>? rejects) =>
        new JsonLinesReader(piece, Contract, IsArray, request, context) { Rejects = rejects };

    protected override IReadOnlyList<InputFile> Select(IReadOnlyList<InputFile> files, ScanRequest request, VertexContext context) =>
        FolderColumns.Prune(Contract.Map, files, request, file => PropertiesLikeFolders(file, context));

    protected override PieceReader OpenPiece(FilePiece piece, ScanRequest request, VertexContext context) =>
        OpenPiece(piece, request, context, rejects: null);

    private string[] PropertiesLikeFolders(InputFile file, VertexContext context)
    {
        JsonContract contract = Contract;
        var folders = new FolderColumns(contract.Map, file);
        return new JsonNames(file, IsArray, contract.Info.Options, context).Among(
            contract.Fields.Where((_, field) => folders.Fills(field))
        );
    }
}
