using System.ComponentModel.DataAnnotations.Schema;

namespace DryadNet.Bench;

/// <summary>Writes the customers, orders and items of the analytic queries again in another way, with the other TPC-H tables beside them.</summary>
internal static class AnalyticsCopies
{
    public const string Command = "analytics-copy";

    /// <summary>For each key column, the span of its values at scale 1.</summary>
    private static readonly (string Ending, long Span)[] Keys =
    [
        ("_orderkey", 6_000_000),
        ("_custkey", 150_000),
        ("_partkey", 200_000),
        ("_suppkey", 10_000),
    ];

    /// <param name="way">"own" for DryadNet's writer, "zstd" for DuckDB's with that codec, or "tenfold" for ten copies with shifted keys.</param>
    /// <param name="from">The folder that make_analytics.py wrote.</param>
    /// <param name="to">The folder to write.</param>
    public static int Run(string way, string from, string to)
    {
        Directory.CreateDirectory(Path.Combine(to, "shop"));
        using var duck = new DuckDatabase(new Settings(to, Environment.ProcessorCount, null, null, 0, ""));
        duck.Query("SET preserve_insertion_order = true");
        foreach (string source in Directory.GetFiles(Path.Combine(from, "shop"), "*.parquet"))
        {
            string target = Path.Combine(to, "shop", Path.GetFileName(source)),
                table = $"read_parquet({DuckDatabase.Quote(source)})";
            if (way == "own")
            {
                WriteOurselves(source, target);
            }
            else
            {
                string rows = way == "tenfold" ? Tenfold(duck, table) : $"FROM {table}";
                duck.Query($"COPY ({rows}) TO {DuckDatabase.Quote(target)} (COMPRESSION {(way == "zstd" ? "zstd" : "snappy")})");
            }
        }

        return 0;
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

    private static void WriteOurselves(string source, string target)
    {
        using var context = DryadContext.Create();
        switch (Path.GetFileNameWithoutExtension(source))
        {
            case "lineitem":
                context.ReadParquet<Item>(source).WriteParquet(target);
                break;
            case "orders":
                context.ReadParquet<Order>(source).WriteParquet(target);
                break;
            default:
                File.Copy(source, target, overwrite: true);
                break;
        }
    }

    // No member states a scale, so decimals are written with 18 places.
    internal sealed record Item(
        [property: Column("l_orderkey")] long Order,
        [property: Column("l_partkey")] long Part,
        [property: Column("l_suppkey")] long Supplier,
        [property: Column("l_quantity")] decimal Quantity,
        [property: Column("l_extendedprice")] decimal Price,
        [property: Column("l_discount")] decimal Discount,
        [property: Column("l_tax")] decimal Tax,
        [property: Column("l_returnflag")] string Flag,
        [property: Column("l_linestatus")] string Status,
        [property: Column("l_shipdate")] DateOnly Shipped,
        [property: Column("l_commitdate")] DateOnly Promised,
        [property: Column("l_receiptdate")] DateOnly Received,
        [property: Column("l_shipinstruct")] string Instruction,
        [property: Column("l_shipmode")] string Mode,
        [property: Column("l_comment")] string Comment
    );

    internal sealed record Order(
        [property: Column("o_orderkey")] long Key,
        [property: Column("o_custkey")] long Customer,
        [property: Column("o_orderstatus")] string Status,
        [property: Column("o_totalprice")] decimal Total,
        [property: Column("o_orderdate")] DateOnly Day,
        [property: Column("o_orderpriority")] string Priority,
        [property: Column("o_shippriority")] int ShipPriority,
        [property: Column("o_comment")] string Comment
    );
}
