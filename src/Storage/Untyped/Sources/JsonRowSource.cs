using System.Text;
using System.Text.Json;
using DryadNet.Storage.Json;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Untyped;

/// <summary>Untyped rows of JSON objects. The first rows of a few files show the columns, and later rows may have others too.</summary>
internal sealed record JsonRowSource(string Uri, JsonReaderOptions Syntax, bool IsArray) : FileRowSource(Uri)
{
    private const TextType Times = TextType.Date | TextType.Time | TextType.Offset;

    public JsonRowSource(string uri, JsonSerializerOptions? options, bool isArray)
        : this(uri, options is null ? default : JsonScope.SyntaxOf(options), isArray) { }

    protected override bool CanReject => true;

    protected override DataSource Typed(Type element) => new Source(Uri, Syntax, IsArray, element);

    protected override SourceColumns Survey(IReadOnlyList<InputFile> files, long rows, VertexContext context)
    {
        CellType all = CellType.None;
        var literals = new BareLiterals();
        var progress = new SampleProgress(rows, files.Count);
        foreach (InputFile file in progress.Choose(files, []))
        {
            progress.Read(() => Sample(file));
        }

        return progress.Report(
            all.Fields.Select(field => new RowColumn(field.Name, new JsonRule(Suggested(field.Type)))
            {
                Type = field.Type,
                IsSure = progress.IsComplete,
            }),
            mayHaveOthers: true
        );

        void Sample(InputFile file)
        {
            using PieceReader values = JsonInput.Open(FilePiece.Whole(file), IsArray, Syntax, context);
            while (values.Read() > 0 && progress.WantsMore())
            {
                foreach (Utf8Text line in values.Column<Utf8Text>(0))
                {
                    ReadOnlySpan<byte> text = JsonRowReader.ValueIn(line.Bytes, literals, Syntax);
                    CellType? row = text.IsEmpty ? CellType.None : TypeOf(text);
                    progress.Add(text.Length);
                    progress.BadRows += row is null ? 1 : 0;
                    all = all.Widen(row ?? CellType.None, isRow: true);
                }
            }
        }
    }

    private static TextType Suggested(CellType type) =>
        Enum.GetValues<TextType>().FirstOrDefault(suggested => TextTypes.TypeOf(suggested) == type.Scalar);

    private static CellType TypeOf(object? value) =>
        value switch
        {
            null => CellType.Null,
            DryadRow row => CellType.Struct(row.Columns.Select((name, index) => new CellField(name, TypeOf(row.ValueAt(index))))),
            object?[] items => CellType.List(items.Aggregate(CellType.None, (type, item) => type.Widen(TypeOf(item)))),
            "NaN" or "Infinity" or "-Infinity" => CellType.OfSingle(double.NaN),
            string and [>= '0' and <= '9', _, _, _, '-', _, _, '-', _, _, ..] and var text => CellType.Of(
                TextTypes.TypeOf(TextTypes.Best(TextTypes.Invariant.Fitting(Times, Encoding.UTF8.GetBytes((string)text))))
            ),
            _ => CellType.OfSingle(value),
        };

    /// <summary>Null unless the text is one well-formed object.</summary>
    private CellType? TypeOf(ReadOnlySpan<byte> text)
    {
        try
        {
            var reader = new Utf8JsonReader(text, Syntax);
            reader.Read();
            return JsonRule.Read(ref reader) is DryadRow row && !reader.Read() ? TypeOf(row) : null;
        }
        catch (Exception e) when (e is JsonException or DryadException)
        {
            return null;
        }
    }

    /// <summary>Its fields are the JSON text of each column, the values of folders, and perhaps an object of the other properties.</summary>
    private sealed record Source(string Uri, JsonReaderOptions Syntax, bool IsArray, Type Element)
        : TextFileSource(Uri, TextInput.Utf8CodePage),
            IRejectingSource
    {
        public override bool CanSample => !IsArray;

        protected override bool HasLines => !IsArray;

        protected override string OperatorName => IsArray ? "ReadJson" : "ReadJsonLines";

        private RecordMap Map => RecordMap.Of(Element);

        public override SourceSchema Schema() => new(Map.Shape());

        public PieceReader OpenPiece(FilePiece piece, ScanRequest request, VertexContext context, List<Reject>? rejects) =>
            new JsonRowReader(piece, Map, RowColumns!, Syntax, IsArray, request, context) { Rejects = rejects };

        protected override IReadOnlyList<InputFile> Select(IReadOnlyList<InputFile> files, ScanRequest request, VertexContext context) =>
            FolderColumns.Prune(Map, files, request, _ => null);

        protected override PieceReader OpenPiece(FilePiece piece, ScanRequest request, VertexContext context) =>
            OpenPiece(piece, request, context, rejects: null);
    }
}
