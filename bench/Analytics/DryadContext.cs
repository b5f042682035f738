using DryadNet;

/// <summary>
/// The context that queries.cs sees, since a type of the global namespace hides an imported one. It lets the same queries run with
/// AsUnordered on their sources, if the last argument is "unordered", and within the budget that BENCH_MEMORY_MEGABYTES names.
/// </summary>
internal sealed class DryadContext : IDisposable
{
    private readonly DryadNet.DryadContext _context = DryadNet.DryadContext.Create(
        null,
        new DryadOptions
        {
            MemoryBytes = long.TryParse(Environment.GetEnvironmentVariable("BENCH_MEMORY_MEGABYTES"), out long megabytes)
                ? megabytes << 20
                : null,
        }
    );
    private readonly bool _isUnordered = Environment.GetCommandLineArgs()[^1] == "unordered";

    public static DryadContext Create() => new();

    public IQueryable<T> ReadParquet<T>(string uri) =>
        _isUnordered ? Unordered(_context.ReadParquet<T>(uri)) : _context.ReadParquet<T>(uri);

    public void Dispose() => _context.Dispose();

    // A method of its own, so that the queries also run on release 0.1.0, which lacks the operator.
    private static IQueryable<T> Unordered<T>(IQueryable<T> source) => source.AsUnordered();
}
