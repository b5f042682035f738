namespace DryadNet.Tests.RandomQueries;

/// <summary>
/// Sources whose elements lie in Parquet files, one for each partition, so that each has dictionaries of its own. A file keeps neither the
/// scale of a decimal nor the offset of a time, so the oracle gets the stored elements too, but as a list.
/// </summary>
internal sealed class ParquetSources(DryadContext context, int? partitions, TempFolder folder, bool asLists)
    : Sources(context, partitions, folder)
{
    private readonly DryadContext _context = context;
    private readonly TempFolder _folder = folder;
    private readonly int _files = Math.Min(partitions ?? 2, 3);

    public override IQueryable<T> From<T>(T[] elements) => Store(elements) is { } read ? read : base.From(elements);

    public override IQueryable<T> Second<T>(T[] elements) => Store(elements) is { } read ? read : base.Second(elements);

    /// <summary>Null for a type with subclasses, which a file cannot hold.</summary>
    private IQueryable<T>? Store<T>(T[] elements)
    {
        if (!typeof(T).IsValueType && !typeof(T).IsSealed)
        {
            return null;
        }

        // A row cannot be null, but a column can.
        using DryadContext debug = DryadContext.Debug();
        string path = _folder[$"{Guid.NewGuid():N}"];
        bool isRow = typeof(T) != typeof(string) && !elements.Contains(default);
        for (int file = 0; file < _files; file++)
        {
            IQueryable<T> part = debug.From(elements[(elements.Length * file / _files)..(elements.Length * (file + 1) / _files)], 1);
            _ = isRow
                ? part.WriteParquet($"{path}/{file}.parquet")
                : part.Select(x => new Cell<T>(x)).WriteParquet($"{path}/{file}.parquet");
        }

        if (!asLists)
        {
            return Read(_context);
        }

        T[] stored = [.. Read(debug)];
        Assert.Equal(elements, stored);
        return _context.From(stored);

        IQueryable<T> Read(DryadContext reader) =>
            isRow ? reader.ReadParquet<T>(path) : reader.ReadParquet<Cell<T>>(path).Select(cell => cell.Value);
    }

    private sealed record Cell<T>(T Value);
}
