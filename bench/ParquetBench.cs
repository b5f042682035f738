using System.ComponentModel.DataAnnotations.Schema;
using Apache.Arrow.Ipc;
using ParquetSharp;
using ParquetSharp.Arrow;

namespace DryadNet.Bench;

/// <summary>Three of the analytic queries again, with their largest table as other writers and settings store it.</summary>
internal static class ParquetBench
{
    public const string Command = "parquet";

    private const string Table = "lineitem.parquet";

    /// <param name="data">The folder that make_analytics.py wrote. The other layouts are written beside it, once.</param>
    public static int Run(string data)
    {
        string shop = Path.Combine(Path.GetFullPath(data), "shop");
        int status = 0;
        foreach (
            (string layout, Action<string, string> write) in (IEnumerable<(string, Action<string, string>)>)
                [("dryadnet", ByDryadNet), ("zstd", AsZstd), ("one-row-group", AsOneRowGroup)]
        )
        {
            string folder = $"{Path.GetDirectoryName(shop)}-{layout}";
            if (!Directory.Exists(folder))
            {
                string staged = Directory.CreateDirectory(Path.Combine(folder + ".tmp", "shop")).FullName;
                foreach (string file in Directory.GetFiles(shop).Where(file => Path.GetFileName(file) != Table))
                {
                    File.Copy(file, Path.Combine(staged, Path.GetFileName(file)), overwrite: true);
                }

                write(Path.Combine(shop, Table), Path.Combine(staged, Table));
                Directory.Move(folder + ".tmp", folder);
            }

            Console.WriteLine($"\n### {layout}\n");

            // DuckDB refuses to multiply three decimals of 18 places, so there it reads its own file.
            status |= AnalyticsBench.Run(
                ["--data", folder, "--query", "h1", "h6", "h18"],
                layout == "dryadnet" ? Path.GetFullPath(data) : null
            );
        }

        return status;
    }

    private static void ByDryadNet(string from, string to)
    {
        using var context = DryadContext.Create();
        context.ReadParquet<Item>(from).WriteParquet(to, new WriteOptions { Mode = WriteMode.Replace });
    }

    private static void AsZstd(string from, string to)
    {
        using var duck = new DuckDatabase(new Settings("", Environment.ProcessorCount, null, null, 0, ""));
        duck.Query(
            $"SET preserve_insertion_order = true; COPY (FROM {DuckDatabase.Quote(from)}) TO {DuckDatabase.Quote(to)} (COMPRESSION zstd)"
        );
    }

    private static void AsOneRowGroup(string from, string to)
    {
        using var builder = new WriterPropertiesBuilder();
        using WriterProperties properties = builder.Compression(Compression.Snappy).MaxRowGroupLength(int.MaxValue).Build();
        using var reader = new FileReader(from);
        using var writer = new FileWriter(to, reader.Schema, properties);
        using IArrowArrayStream batches = reader.GetRecordBatchReader();
        while (batches.ReadNextRecordBatchAsync().AsTask().Result is { } batch)
        {
            writer.WriteBufferedRecordBatch(batch);
        }

        writer.Close();
    }

    private sealed record Item(
        [property: Column("l_orderkey")] long OrderKey,
        [property: Column("l_partkey")] long PartKey,
        [property: Column("l_suppkey")] long SuppKey,
        [property: Column("l_quantity")] decimal Quantity,
        [property: Column("l_extendedprice")] decimal ExtendedPrice,
        [property: Column("l_discount")] decimal Discount,
        [property: Column("l_tax")] decimal Tax,
        [property: Column("l_returnflag")] string ReturnFlag,
        [property: Column("l_linestatus")] string LineStatus,
        [property: Column("l_shipdate")] DateOnly ShipDate,
        [property: Column("l_commitdate")] DateOnly CommitDate,
        [property: Column("l_receiptdate")] DateOnly ReceiptDate,
        [property: Column("l_shipinstruct")] string ShipInstruct,
        [property: Column("l_shipmode")] string ShipMode,
        [property: Column("l_comment")] string Comment
    );
}
