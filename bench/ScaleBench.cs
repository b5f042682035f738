namespace DryadNet.Bench;

/// <summary>Three of the analytic queries on ten copies of the TPC-H tables with shifted keys, and again within a small budget.</summary>
internal static class ScaleBench
{
    public const string Command = "scale";

    /// <summary>For each key column, the span of its values at scale 1.</summary>
    private static readonly (string Ending, long Span)[] Keys =
    [
        ("_orderkey", 6_000_000),
        ("_custkey", 150_000),
        ("_partkey", 200_000),
        ("_suppkey", 10_000),
    ];

    /// <param name="data">The folder that make_analytics.py wrote. The larger tables are written beside it, once.</param>
    public static int Run(string data)
    {
        string tenfold = Path.TrimEndingDirectorySeparator(Path.GetFullPath(data)) + "-tenfold";
        if (!Directory.Exists(tenfold))
        {
            string staged = Directory.CreateDirectory(Path.Combine(tenfold + ".tmp", "shop")).FullName;
            using var duck = new DuckDatabase(new Settings(staged, Environment.ProcessorCount, null, null, 0, ""));
            duck.Query("SET preserve_insertion_order = true");
            foreach (string file in Directory.GetFiles(Path.Combine(data, "shop"), "*.parquet"))
            {
                string rows = Tenfold(duck, $"read_parquet({DuckDatabase.Quote(file)})");
                duck.Query($"COPY ({rows}) TO {DuckDatabase.Quote(Path.Combine(staged, Path.GetFileName(file)))}");
            }

            Directory.Move(tenfold + ".tmp", tenfold);
        }

        int status = 0;
        foreach (
            string[] settings in (string[][])
                [
                    ["--data", data],
                    ["--data", tenfold],
                    ["--data", tenfold, "--memory", "256"],
                ]
        )
        {
            Console.WriteLine($"\n### {string.Join(' ', settings)}\n");
            status |= AnalyticsBench.Run([.. settings, "--query", "h3", "h9", "h18", "--repeat", "2"]);
        }

        return status;
    }

    private static string Tenfold(DuckDatabase duck, string table)
    {
        (string Column, long Span)[] keys =
        [
            .. from column in duck.Query($"DESCRIBE FROM {table}").Select(row => (string)row[0])
            from key in Keys
            where column.EndsWith(key.Ending, StringComparison.Ordinal)
            select (column, key.Span),
        ];
        string Copy(int copy) =>
            $"SELECT * REPLACE ({string.Join(", ", keys.Select(key => $"{key.Column} + {copy * key.Span} AS {key.Column}"))}) FROM {table}";
        return keys.Length == 0 ? $"FROM {table}" : string.Join(" UNION ALL ", Enumerable.Range(0, 10).Select(Copy));
    }
}
