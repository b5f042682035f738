namespace DryadNet.Bench;

/// <summary>Queries that differ in each run, which would take far longer than their plain forms if they compiled again.</summary>
internal static class LoopSpellings
{
    private const int Rounds = 12;

    public static IEnumerable<Spelling> All =>
        [
            new("sort-another-path", SortCopy) { Plain = files => Sort(files, files.PathOf("periods")) },
            new("sort-another-range", files => SortRange(files, Random.Shared.NextInt64(1L << 40)))
            {
                Plain = files => SortRange(files, 0),
            },
            // The empty tables make the Concat longer than in any earlier run, so the cache cannot have seen the same plan.
            new("concat-in-a-loop", files => Search(files, (seen, frontier) => seen.Concat(frontier), EmptyTables++))
            {
                Plain = files => Search(files, (seen, frontier) => seen.Concat(frontier).Materialize(), 0),
            },
        ];

    private static int EmptyTables { get; set; }

    private static long SortCopy(EventFiles files)
    {
        string path = files.PathOf($"{Guid.NewGuid()}");
        File.Copy(files.PathOf("periods"), path);
        try
        {
            return Sort(files, path);
        }
        finally
        {
            File.Delete(path);
        }
    }

    private static long Sort(EventFiles files, string path) =>
        files.Context.ReadParquet<Period>(path).OrderBy(p => p.Finish).AsEnumerable().Last().Id;

    private static long SortRange(EventFiles files, long start) =>
        files.Context.Range(start, files.Rows / 100).OrderBy(i => -i).AsEnumerable().Last() - start;

    /// <summary>A breadth-first search, in which a number leads to a few larger ones.</summary>
    private static long Search(EventFiles files, Func<IQueryable<long>, IQueryable<long>, IQueryable<long>> add, int emptyTables)
    {
        long width = files.Rows / 100;
        IQueryable<long> frontier = files.Context.Range(0, width).Materialize(),
            seen = Enumerable.Range(0, emptyTables).Aggregate(frontier, (all, _) => all.Concat(files.Context.Range(0, 0).Materialize()));
        for (int round = 0; round < Rounds; round++)
        {
            frontier = frontier.SelectMany(n => new[] { n + 1, n + width }).Except(seen).Materialize();
            seen = add(seen, frontier);
        }

        return seen.Sum();
    }
}
