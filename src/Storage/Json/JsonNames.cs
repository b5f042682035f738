using System.Text.Json;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>Looks through a file for the names of properties, which stand in for its header.</summary>
internal sealed class JsonNames(InputFile file, bool isArray, JsonSerializerOptions options, VertexContext context)
{
    private const int MostKeptNames = 4096;

    /// <summary>The names of those fields for which the object on some line has a property. It may read the whole file.</summary>
    public string[] Among(IEnumerable<JsonField> fields) => [.. Search(fields, mostDepth: 1).Select(field => field.Property.Name)];

    /// <summary>Whether any object, at any depth, has a property for the field. The file is searched once in each process.</summary>
    public bool Include(JsonField field) =>
        (bool)
            context.Job.Share<object>(
                $"JSON name {field.Property.Name} for {field.Member.Column} in {file}",
                () => Search([field], int.MaxValue).Count > 0
            );

    /// <summary>Whether some line has a property for one of the fields. The file is searched once in each process.</summary>
    public bool IncludeAny(JsonField[] fields) =>
        (bool)
            context.Job.Share<object>(
                $"JSON names {string.Join(", ", fields.Select(field => $"{field.Property.Name} for {field.Member.Column}"))} in {file}",
                () => Search(fields, mostDepth: 1, enough: 1).Count > 0
            );

    private List<JsonField> Search(IEnumerable<JsonField> fields, int mostDepth, int enough = int.MaxValue)
    {
        HashSet<string> seen = [];
        List<JsonField> sought = [.. fields];
        List<JsonField> found = [];
        Visit(mostDepth, Test, () => sought.Count == 0 || found.Count >= enough);
        return found;

        void Test(string name)
        {
            if (!seen.Contains(name))
            {
                found.AddRange(sought.Where(field => field.Looseness(name) is not null));
                sought.RemoveAll(found.Contains);
                _ = seen.Count < MostKeptNames && seen.Add(name);
            }
        }
    }

    private void Visit(int mostDepth, Action<string> visit, Func<bool> isDone)
    {
        // A context of its own keeps these bytes out of the job's counts.
        var aside = new VertexContext
        {
            Job = context.Job,
            AttemptName = context.AttemptName,
            FirstPartition = context.FirstPartition,
            PartitionCount = context.PartitionCount,
            Inputs = [],
            Cancellation = context.Cancellation,
        };
        var literals = new BareLiterals();
        using PieceReader lines = JsonInput.Open(FilePiece.Whole(file), isArray, JsonScope.SyntaxOf(options), aside);
        while (!isDone() && lines.Read() > 0)
        {
            context.Cancellation.ThrowIfCancellationRequested();
            foreach (Utf8Text line in lines.Column<Utf8Text>(0))
            {
                Visit(literals.Quoted(JsonLinesReader.Trim(line.Bytes)), JsonScope.SyntaxOf(options), mostDepth, visit);
            }
        }
    }

    /// <summary>Visits the names in a line, as far as it is well-formed.</summary>
    public static void Visit(ReadOnlySpan<byte> line, JsonReaderOptions syntax, int mostDepth, Action<string> visit)
    {
        try
        {
            for (var reader = new Utf8JsonReader(line, syntax); !line.IsEmpty && reader.Read();)
            {
                if (reader.TokenType == JsonTokenType.PropertyName && reader.CurrentDepth <= mostDepth)
                {
                    visit(reader.GetString()!);
                }
            }
        }
        catch (Exception e) when (e is JsonException or InvalidOperationException)
        {
            // The scan reports the line.
        }
    }
}
