using Microsoft.Data.Sqlite;

namespace DryadNet.Tests.Untyped;

/// <summary>A folder, a context, and the same rows in every format.</summary>
public abstract class UntypedTests : IDisposable
{
    private protected TempFolder Folder { get; } = new();

    protected static Sale[] Sales { get; } =
    [
        .. Enumerable
            .Range(0, 2000)
            .Select(i => new Sale(
                i,
                new DateOnly(2025, 1, 1 + (i % 3)),
                $"the \"city\" of é{i % 7}",
                i % 4 == 0 ? null : i % 5,
                (i * 0.25) + 0.125,
                i % 2 == 0
            )),
    ];

    public static TheoryData<string> Formats => ["csv", "jsonl", "json", "parquet", "delta", "sql"];

    protected DryadContext Context { get; } = Contexts.Create(new DryadOptions { PartitionBytes = 16 << 10 });

    public void Dispose()
    {
        Context.Dispose();
        Folder.Dispose();
        GC.SuppressFinalize(this);
    }

    protected static DryadRow Row(params (string Name, object? Value)[] cells) =>
        new(cells.Select(cell => KeyValuePair.Create(cell.Name, cell.Value)));

    protected static string Failure(Func<object?> run) => Assert.ThrowsAny<DryadException>(run).Message;

    protected SqlTable Table(string name) => new(SqliteFactory.Instance, "rows", $"Data Source={Folder[name]};Pooling=False");

    protected IQueryable<DryadRow> Stored(string format)
    {
        Write(Context.From(Sales), "sales." + format);
        return Read<DryadRow>("sales." + format);
    }

    protected IQueryable<T> Read<T>(string name) =>
        Path.GetExtension(name) switch
        {
            ".csv" => Context.ReadCsv<T>(Folder[name]),
            ".jsonl" => Context.ReadJsonLines<T>(Folder[name]),
            ".json" => Context.ReadJson<T>(Folder[name]),
            ".parquet" => Context.ReadParquet<T>(Folder[name]),
            ".delta" => Context.ReadDelta<T>(Folder[name]),
            _ => Context.ReadSql<T>(Table(name)),
        };

    protected void Write<T>(IQueryable<T> rows, string name)
    {
        if (name.EndsWith(".json", StringComparison.Ordinal))
        {
            Folder.Write(name, System.Text.Json.JsonSerializer.Serialize(rows.ToList()));
            return;
        }

        _ = Path.GetExtension(name) switch
        {
            ".csv" => rows.WriteCsv(Folder[name]),
            ".jsonl" => rows.WriteJsonLines(Folder[name]),
            ".parquet" => rows.WriteParquet(Folder[name]),
            ".delta" => rows.WriteDelta(Folder[name]),
            _ => rows.WriteSql(Table(name)),
        };
    }

    protected IQueryable<DryadRow> Text(string name, string text)
    {
        Folder.Write(name, text);
        return Read<DryadRow>(name);
    }

    public sealed record Sale(long Id, DateOnly Day, string City, int? UnitCount, double Price, bool IsPaid);
}
