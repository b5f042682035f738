using System.ComponentModel.DataAnnotations.Schema;
using System.Diagnostics;
using System.Globalization;
using System.Text.Json.Nodes;

namespace DryadNet.Bench;

/// <summary>Times a Delta scan beside one of its Parquet files, and opening and upserting beside the Python package deltalake.</summary>
internal sealed class DeltaBench(DryadContext context, Process python, string folder, long rows)
{
    public const string Command = "delta";

    private const int Files = 100_000;
    private const int Days = 10_000;

    public static int Run(string[] arguments)
    {
        if (arguments is not ([_] or [_, _]))
        {
            Console.Error.WriteLine("Usage: delta PYTHON [ROWS]. That Python must have deltalake and pyarrow.");
            return 2;
        }

        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        string folder = Directory.CreateTempSubdirectory("dryadnet-delta-").FullName;
        using var context = DryadContext.Create("local");
        using Process python = Process.Start(
            new ProcessStartInfo(arguments[0], [Path.Combine(AppContext.BaseDirectory, "deltalake_jobs.py")])
            {
                RedirectStandardInput = true,
                RedirectStandardOutput = true,
            }
        )!;
        try
        {
            var bench = new DeltaBench(
                context,
                python,
                folder,
                arguments is [_, var rows] ? long.Parse(rows, CultureInfo.InvariantCulture) : 10_000_000
            );
            Console.WriteLine("| Work | Peer | DryadNet, seconds | Peer, seconds | Ratio | Target | Answers |");
            Console.WriteLine("| --- | --- | ---: | ---: | ---: | ---: | --- |");
            return bench.Scan() & bench.Open() & bench.Upsert() ? 0 : 1;
        }
        finally
        {
            python.StandardInput.Close();
            python.WaitForExit();
            Directory.Delete(folder, recursive: true);
        }
    }

    private static bool Report(string work, string peer, double target, int pairs, Func<bool, (double Seconds, string Answer)> measure)
    {
        ILookup<bool, (double Seconds, string Answer)> runs = Turns.Take(pairs, measure);
        (double ours, double theirs) = (runs[true].Min(run => run.Seconds), runs[false].Min(run => run.Seconds));
        bool agrees = runs.SelectMany(side => side).DistinctBy(run => run.Answer).Count() == 1;
        Console.WriteLine(
            $"| {work} | {peer} | {ours:F3} | {theirs:F3} | {ours / theirs:F2} | {target:F1} | {(agrees ? "agree" : "DIFFER")} |"
        );
        return agrees;
    }

    private static (double Seconds, string Answer) Time(Func<object> work)
    {
        long start = Stopwatch.GetTimestamp();
        object answer = work();
        return (Stopwatch.GetElapsedTime(start).TotalSeconds, $"{answer}");
    }

    private static string Totals(IQueryable<Order> orders) =>
        string.Join(
            ' ',
            orders
                .GroupBy(order => order.Status)
                .Select(group => new
                {
                    group.Key,
                    Count = group.Count(),
                    Ids = group.Sum(order => order.Id),
                    Price = group.Sum(order => order.Price),
                    Customers = group.Sum(order => (long)order.Customer),
                })
                .OrderBy(total => total.Key)
        );

    private static void Copy(string from, string to, string pattern)
    {
        foreach (string file in Directory.GetFiles(from, pattern, SearchOption.AllDirectories))
        {
            string copy = Path.Combine(to, Path.GetRelativePath(from, file));
            Directory.CreateDirectory(Path.GetDirectoryName(copy)!);
            File.Copy(file, copy);
        }
    }

    private static IQueryable<Order> Orders(IQueryable<long> ids, int round) =>
        ids.Select(id => new Order(
            id,
            (int)((id * 7919) % 1_000_003),
            "status " + ((id + round) % 5),
            ((id * 31) + round) % 100_000 / 100m,
            new DateOnly(2025, 1, 1).AddDays((int)(id % 365))
        ));

    private bool Scan()
    {
        Orders(context.Range(0, rows, 10), round: 0).WriteDelta($"{folder}/orders");
        Copy($"{folder}/orders", $"{folder}/files", "*.parquet");
        return Report(
            $"Scan {rows:N0} rows",
            "ReadParquet",
            1.1,
            pairs: 15,
            isOurs =>
                Time(() => Totals(isOurs ? context.ReadDelta<Order>($"{folder}/orders") : context.ReadParquet<Order>($"{folder}/files/")))
        );
    }

    /// <summary>The log lists copies of one small file. Only those of the day that is asked for have to exist.</summary>
    private bool Open()
    {
        string table = $"{folder}/days";
        var options = new WriteOptions { Mode = WriteMode.Append, PartitionBy = ["Day"] };
        IQueryable<Daily> Rows(int count) => context.Range(0, count).Select(id => new Daily(id, "text " + id, id * 0.5, -1));
        Rows(100).WriteDelta(table, options);
        JsonNode action = JsonNode.Parse(File.ReadLines($"{table}/_delta_log/{0:D20}.json").Last())!;
        string original = $"{table}/{action["add"]!["path"]}";
        Directory.CreateDirectory($"{table}/Day=7");
        File.WriteAllLines(
            $"{table}/_delta_log/{1:D20}.json",
            Enumerable
                .Range(0, Files - 1)
                .Select(file =>
                {
                    string path = $"Day={file % Days}/part-{Guid.NewGuid()}.parquet";
                    (action["add"]!["path"], action["add"]!["partitionValues"]!["Day"]) = (path, $"{file % Days}");
                    if (file % Days == 7)
                    {
                        File.Copy(original, $"{table}/{path}");
                    }

                    return action.ToJsonString();
                })
        );
        bool Contest(string from, int pairs) =>
            Report(
                $"Open {Files:N0} files from {from}",
                "deltalake",
                1,
                pairs,
                isOurs => isOurs ? Time(() => context.ReadDelta<Daily>(table).Count(row => row.Day == 7)) : Python("open", table, "7")
            );

        bool agrees = Contest("a commit", pairs: 1);
        for (int version = 2; version <= 10; version++)
        {
            Rows(0).WriteDelta(table, options);
        }

        return Contest("a checkpoint", pairs: 3) & agrees;
    }

    /// <summary>The keys are spread evenly, so every file is rewritten. One in a hundred of them is new.</summary>
    private bool Upsert()
    {
        string changes = $"{folder}/changes.parquet";
        string table = $"{folder}/upserted";
        Orders(context.Range(0, rows / 100).Select(i => i * 101), round: 1).WriteParquet(changes);
        return Report(
            $"Upsert 1% of {rows:N0} rows",
            "deltalake",
            1,
            pairs: 1,
            isOurs =>
            {
                Copy($"{folder}/orders", table, "*");
                double seconds = (
                    isOurs
                        ? Time(() => context.ReadParquet<Order>(changes).UpsertDelta(table, new("Id")))
                        : Python("upsert", table, changes)
                ).Seconds;
                string answer = Totals(context.ReadDelta<Order>(table));
                Directory.Delete(table, recursive: true);
                return (seconds, answer);
            }
        );
    }

    private (double Seconds, string Answer) Python(params string[] arguments)
    {
        python.StandardInput.WriteLine(string.Join('\t', arguments));
        string[] line =
            python.StandardOutput.ReadLine()?.Split(' ') ?? throw new InvalidOperationException(
                "deltalake failed, and has said why above."
            );
        return (double.Parse(line[0], CultureInfo.InvariantCulture), line[1]);
    }

    internal sealed record Order(
        long Id,
        int Customer,
        string Status,
        [property: Column(TypeName = "decimal(12,2)")] decimal Price,
        DateOnly Day
    );

    internal sealed record Daily(long Id, string Text, double Value, int Day);
}
