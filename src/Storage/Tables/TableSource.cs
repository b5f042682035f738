using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>A stored table as it was when it was opened.</summary>
internal sealed record TableSource<T> : DataSource
{
    private const long SmallestCutBytes = 2 << 20;

    private readonly string _commit;
    private readonly TableInfo _info;
    private readonly ManifestPart[][] _partitions;

    // Whether the fields are the element's own, or its text, rather than one finished element.
    private readonly bool _deliversFields;

    /// <summary>Called on the client, which reads the manifest.</summary>
    public TableSource(string uri)
    {
        Uri = Uris.AsFolder(Uris.Resolve(uri));
        (Manifest manifest, _info) = TableInfo.Read(Uri);
        (_commit, _partitions) = (manifest.Commit, _info.Arrange(manifest.Parts));
        try
        {
            bool hasColumns = TableBinding<T>.For(_info.Schema.ToJson()).HasColumns;
            _deliversFields =
                manifest.Parts.All(part => part.Note != TableInfo.Irregular)
                && (hasColumns ? TableShape.OfFields(typeof(T)) is not null : typeof(T) == typeof(string));
        }
        catch (SchemaMismatchException e)
        {
            throw new DryadPlanException(Mismatch(Uri, e), e);
        }
    }

    public string Uri { get; }

    public int PartitionCount => _partitions.Length;

    public long RecordCount => _partitions.Sum(parts => parts.Sum(part => part.Rows));

    public static string Mismatch(string uri, SchemaMismatchException cause) =>
        $"Cannot read '{uri}' as {typeof(T).Display()}: {cause.Message}. Read it with a type that fits, and convert with Select.";

    public override SourceSchema Schema()
    {
        TableInfo valid = _info.For(SchemaBuilder.Of(typeof(T)), TableInfo.CurrentCollation);
        LambdaExpression shape = !_deliversFields
            ? TableShape.OfWhole(typeof(T))
            : TableShape.OfFields(typeof(T)) ?? TableShape.OfWhole(typeof(Utf8Text));
        return new SourceSchema(shape)
        {
            Layout = valid is { IsPlacedByKey: false, Order: [] }
                ? null
                : new TableLayout(PartitionCount, [.. valid.HashKeys], [.. valid.Order]) { Ranges = valid.Ranges },
        };
    }

    public override IReadOnlyList<Split> List(ScanRequest request, VertexContext context)
    {
        Dictionary<string, InputFile> found = TableInfo.FindParts(Uri);
        Func<string, bool> mayMatch =
            _deliversFields && _info.FolderMembers.Length > 0
                ? TableFolders.Filter(typeof(T), _info.FolderMembers, request.Conditions)
                : _ => true;
        long target = Math.Max(FileSource.SplitBytes(found.Values.Sum(file => file.Length), context), SmallestCutBytes);
        var splits = new List<Split>();
        foreach (ManifestPart[] parts in _partitions)
        {
            FilePiece[] pieces = [.. parts.Where(part => mayMatch(part.Path)).Select(part => FilePiece.Whole(Check(part, found)))];
            context.Skipped += new Jobs.SkippedData { Files = parts.Length - pieces.Length };
            if (_info.IsPlacedByKey || request.WholeFiles || pieces.Sum(piece => piece.Bytes) <= 2 * target)
            {
                splits.Add(new FileSplit(pieces));
            }
            else
            {
                splits.AddRange(pieces.SelectMany(piece => FilePiece.Cut(piece.File, target)).Select(piece => new FileSplit([piece])));
            }
        }

        return splits;
    }

    public override SplitReader Open(Split split, ScanRequest request, VertexContext context)
    {
        FieldInfo[]? members =
            _deliversFields && typeof(T) != typeof(string) ? [.. SchemaBuilder.FieldsOf(typeof(T)).Select(member => member.Field)] : null;
        return new FileSplitReader((FileSplit)split, piece => new TableReader<T>(piece, request.Fields, members, _deliversFields, context));
    }

    public override SourceStatistics Recorded(IReadOnlyList<FilePiece> pieces, int[] fields, VertexContext context)
    {
        HashSet<string> listed = [.. pieces.Select(piece => piece.File.Uri[Uri.Length..])];
        long rows = _partitions.SelectMany(parts => parts).Where(part => listed.Contains(part.Path)).Sum(part => part.Rows);
        return new SourceStatistics(rows, new FieldStatistics?[fields.Length]);
    }

    public bool Equals(TableSource<T>? other) => Uri == other?.Uri && _commit == other._commit;

    public override int GetHashCode() => HashCode.Combine(Uri, _commit);

    public override string ToString() => $"GetTable({Uri})";

    private InputFile Check(ManifestPart part, Dictionary<string, InputFile> found) =>
        found.TryGetValue(Uri + part.Path, out InputFile? file)
        || TableInfo.Read(Uri).Manifest.Parts.Any(listed => listed.Path == part.Path)
            ? TableInspector.CheckLength(Uri, part, file)
            : throw new DryadException(
                $"The table '{Uri}' has been replaced since it was opened, in whole or in part. Call GetTable again to read the new one."
            );
}
