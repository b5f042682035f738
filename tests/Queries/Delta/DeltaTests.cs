using System.Text.Json;
using System.Text.Json.Nodes;

namespace DryadNet.Tests.Delta;

/// <summary>A table in a folder of its own, in the context that DRYADNET_TARGET names.</summary>
public abstract class DeltaTests : IDisposable
{
    protected static readonly WriteOptions Append = new() { Mode = WriteMode.Append };
    protected static readonly WriteOptions Replace = new() { Mode = WriteMode.Replace };

    private protected TempFolder Folder { get; } = new();

    protected DryadContext Context { get; } = Contexts.Create();

    protected string Table => Folder["table"];

    public void Dispose()
    {
        Context.Dispose();
        Folder.Dispose();
        GC.SuppressFinalize(this);
    }

    protected static Item[] Items(int first, int count, string name = "item") =>
        [.. Enumerable.Range(first, count).Select(id => new Item(id, $"{name} {id}"))];

    protected static void Fails(string message, Action action) =>
        Assert.Contains(message, Assert.ThrowsAny<DryadException>(action).Message);

    protected string Log(long version, string extension = ".json") => Path.Combine(Table, "_delta_log", $"{version:D20}{extension}");

    /// <summary>The actions of one kind in a commit.</summary>
    protected JsonNode[] Actions(long version, string kind) =>
        [.. File.ReadLines(Log(version)).Select(line => JsonNode.Parse(line)[kind]).Where(action => action is not null)];

    protected void Commit(long version, params object[] actions)
    {
        Directory.CreateDirectory(Path.GetDirectoryName(Log(version)));
        File.WriteAllLines(Log(version), actions.Select(action => JsonSerializer.Serialize(action)));
    }

    /// <summary>Commits version 0's metadata again, with other properties.</summary>
    protected object WithProperty(string name, string value)
    {
        JsonNode metadata = Actions(0, "metaData")[0];
        metadata["configuration"][name] = value;
        return new { metaData = metadata };
    }

    protected void CopyPublicTable(string name)
    {
        string source = TestEnvironment.Data($"delta/{name}");
        foreach (string file in Directory.GetFiles(source, "*", SearchOption.AllDirectories))
        {
            string copy = Path.Combine(Table, Path.GetRelativePath(source, file));
            Directory.CreateDirectory(Path.GetDirectoryName(copy));
            File.WriteAllBytes(copy, File.ReadAllBytes(file));
        }
    }

    protected void Write<T>(IEnumerable<T> rows, WriteOptions options = null) => Context.From(rows, 1).WriteDelta(Table, options);

    protected T[] Read<T>(long? version = null) => [.. Context.ReadDelta<T>(Table, version)];

    protected Item[] ById(long? version = null) => [.. Read<Item>(version).OrderBy(item => item.Id)];

    public sealed record Item(long Id, string Name);

    public sealed record Sale(int Id, DateOnly Day, string City, decimal Price);
}
