using System.Reflection;
using System.Text.Json.Nodes;
using DryadNet.Storage.Parquet;
using DryadNet.Storage.Untyped;
using DryadNet.Vertex;

namespace DryadNet.Storage.Delta;

/// <summary>
/// The statistics that a checkpoint holds only as structs, as those of Databricks do. They are read beside its add actions, in the same
/// order, and spelled as the JSON that commits have. Those of nested fields are left out, since no condition uses them.
/// </summary>
internal sealed class StructStatistics(InputFile file, VertexContext context) : IDisposable
{
    private IEnumerator<(string Path, string Json)>? _files;

    /// <summary>It must be given every add action of the file, in order.</summary>
    public AddFile Complete(AddFile add)
    {
        try
        {
            return (_files ??= Read().GetEnumerator()).MoveNext() && _files.Current.Path == add.Path
                ? add with
                {
                    Stats = add.Stats ?? _files.Current.Json,
                }
                : add;
        }
        catch (DryadException)
        {
            // A bound may be beyond .NET's types, or be text that was cut inside a character. The remaining files are read, not skipped.
            return add;
        }
    }

    public void Dispose() => _files?.Dispose();

    private static ParquetNode? Child(ParquetNode? parent, string name) =>
        Array.Find((parent as StructNode)?.Fields ?? [], field => field.Name == name);

    /// <summary>The path, and then each value that is wanted, with the struct that it is in. None if the file has JSON for every add action.</summary>
    private static (string? Group, LeafNode Leaf)[] Wanted(InputFile file)
    {
        using var open = new ParquetFile(file);
        ParquetNode? add = Child(open.Root, "add");
        return
            (Child(add, "path"), Child(add, "stats_parsed")) is not (LeafNode path, StructNode parsed)
            || (
                Child(add, "stats") is LeafNode json
                && open.Footer.RowGroups.All(group => group.Column(json.Column).NullCount == group.Column(path.Column).NullCount)
            )
            ? []
            :
            [
                (null, path),
                .. from part in parsed.Fields
                from leaf in ((part as StructNode)?.Fields ?? [part]).OfType<LeafNode>()
                where ParquetRowSource.ScalarOf(leaf.Type) != typeof(byte[])
                select (part == leaf ? null : part.Name, leaf),
            ];
    }

    private static JsonValue? Spelled(object? value) =>
        value switch
        {
            int whole => JsonValue.Create(whole),
            long whole => JsonValue.Create(whole),
            DateTime time => JsonValue.Create(time),
            _ => JsonValue.Create(FolderMembers.Spell(value)),
        };

    private IEnumerable<(string Path, string Json)> Read()
    {
        (string? Group, LeafNode Leaf)[] wanted = Wanted(file);
        if (wanted.Length == 0)
        {
            yield break;
        }

        LeafNode[] leaves = [.. wanted.Select((each, i) => each.Leaf with { Name = FormattableString.Invariant($"c{i}") })];
        Type record = EmittedRecords.Of(leaves.Select(leaf => (leaf.Name, CellType.OrNull(ParquetRowSource.ScalarOf(leaf.Type)))));
        FieldInfo[] fields = [.. EmittedRecords.FieldsOf(record)];
        foreach (object add in Generics.Call<IEnumerable<object>>(typeof(StructStatistics), nameof(Adds), [record], file, leaves, context))
        {
            JsonObject json = [];
            for (int i = 1; i < wanted.Length; i++)
            {
                JsonNode parent = wanted[i].Group is { } group ? json[group] ??= new JsonObject() : json;
                parent[wanted[i].Leaf.Name] = Spelled(fields[i].GetValue(add));
            }

            yield return ((string)fields[0].GetValue(add)!, json.ToJsonString());
        }
    }

    private static IEnumerable<object> Adds<T>(InputFile file, LeafNode[] leaves, VertexContext context)
        where T : class
    {
        var source = new CheckpointSource<Row<T>>(file, new View(leaves));
        var request = new ScanRequest([0], []) { WholeFiles = true };
        using SplitReader reader = source.Open(source.List(request, context)[0], request, context);
        while (reader.Read() > 0)
        {
            foreach (T add in reader.Column<T?>(0).ToArray().OfType<T>())
            {
                yield return add;
            }
        }
    }

    internal sealed record Row<T>(T? Add)
        where T : class;

    /// <summary>Shows values from deeper down as fields of the add action, which are null wherever a struct around them is.</summary>
    private sealed class View(LeafNode[] leaves) : ParquetView
    {
        public override StructNode Arrange(StructNode stored) =>
            stored with
            {
                Fields = [(StructNode)Child(stored, "add")! with { Fields = [.. leaves] }],
            };

        public override long[] DeletedRows() => [];
    }
}
