using System.Text.Json;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>Looks through a file for the names of properties, which stand in for its header.</summary>
internal sealed class JsonNames(InputFile file, JsonSerializerOptions options, VertexContext context)
{
    private const int MostKeptNames = 4096;
    private const int FirstLines = 100;

    /// <summary>The names in the objects on the first lines.</summary>
    public List<string> OfFirstLines()
    {
        HashSet<string> names = [];
        Visit(mostDepth: 1, name => names.Add(name), lines => lines >= FirstLines);
        return [.. names];
    }

    /// <summary>Whether any object, at any depth, has a property for the field. The file is searched once in each process.</summary>
    public bool Include(JsonField field) =>
        (bool)context.Job.Share<object>($"JSON name {field.Property.Name} for {field.Member.Column} in {file}", () => Search(field));

    private bool Search(JsonField field)
    {
        HashSet<string> others = [];
        bool found = false;
        Visit(int.MaxValue, Test, _ => found);
        return found;

        void Test(string name)
        {
            if (!others.Contains(name))
            {
                found |= field.Looseness(name) is not null;
                _ = others.Count < MostKeptNames && others.Add(name);
            }
        }
    }

    private void Visit(int mostDepth, Action<string> visit, Func<long, bool> isDoneAfter)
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
        using LineReader lines = JsonLinesReader.Open(FilePiece.Whole(file), aside);
        for (long visited = 0; !isDoneAfter(visited) && lines.Read() > 0;)
        {
            for (int line = 0; line < lines.Lines.Length && !isDoneAfter(visited); line++, visited++)
            {
                Visit(literals.Quoted(lines.Lines[line].Bytes), JsonScope.SyntaxOf(options), mostDepth, visit);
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
