using System.Globalization;
using System.Reflection;

namespace DryadNet.Bench;

/// <summary>What the profiles are recorded from: the analytic queries, and small queries on each kind of source and output.</summary>
internal static class TypicalQueries
{
    public static void Run(string data)
    {
        MethodInfo analytics = Assembly.Load("DryadNet.Bench.Analytics").EntryPoint!;
        TextWriter console = Console.Out;
        Console.SetOut(TextWriter.Null);
        foreach (string name in Enumerable.Range(1, 22).Select(number => $"h{number}").Append("g1"))
        {
            analytics.Invoke(null, [new[] { name, data, "0" }]);
        }

        Console.SetOut(console);
        DirectoryInfo folder = Directory.CreateTempSubdirectory("dryadnet-bench-");
        try
        {
            RunSmall(folder.FullName);
        }
        finally
        {
            folder.Delete(recursive: true);
        }
    }

    private static void RunSmall(string folder)
    {
        using var context = DryadContext.Local();
        IQueryable<Visit> visits = context.From(
            Enumerable
                .Range(0, 5000)
                .Select(n => new Visit(n, $"page {n % 7}", DateTime.UnixEpoch.AddHours(n), n * 0.5m, n % 3 == 0 ? null : n, n % 2 == 0))
                .ToList()
        );
        visits.WriteCsv($"{folder}/visits.csv");
        visits.WriteJsonLines($"{folder}/visits.jsonl");
        visits.WriteParquet($"{folder}/visits.parquet");
        visits.ToDryadTable($"{folder}/table").Dispose();
        visits.Select(v => $"{v.Page},{v.Id}").WriteLines($"{folder}/visits.txt");
        foreach (
            IQueryable<Visit> source in (IQueryable<Visit>[])
                [
                    visits,
                    context.ReadCsv<Visit>($"{folder}/visits.csv"),
                    context.ReadJsonLines<Visit>($"{folder}/visits.jsonl"),
                    context.ReadParquet<Visit>($"{folder}/visits.parquet"),
                    context.GetTable<Visit>($"{folder}/table"),
                ]
        )
        {
            _ = source
                .Where(v => v.IsNew && v.Time.Year > 1960 && (v.Seconds ?? 0) >= 0)
                .OrderBy(v => v.Page)
                .ThenByDescending(v => v.Id)
                .Skip(5)
                .Take(20)
                .ToList();
            _ = source
                .GroupBy(v => v.Page)
                .Select(g => new
                {
                    g.Key,
                    Paid = g.Sum(v => v.Paid),
                    Mean = g.Average(v => v.Seconds),
                })
                .ToList();
        }

        IQueryable<string> lines = context.ReadLines($"{folder}/visits.txt");
        _ = lines
            .SelectMany(line => line.Split(','))
            .GroupBy(word => word)
            .Select(g => new { g.Key, Count = g.Count() })
            .OrderByDescending(c => c.Count)
            .Take(10)
            .ToList();
        _ = lines.Select(line => int.Parse(line.Split(',')[1], CultureInfo.InvariantCulture)).Where(n => n % 2 == 0).Distinct().Sum();
        _ = visits
            .Select((v, i) => ValueTuple.Create(v.Id, i))
            .Concat(context.Range(0, 9).Select(n => ValueTuple.Create((int)n, 0)))
            .First();
        _ = visits.GroupBy(v => v.IsNew).Select(g => string.Join(' ', g.OrderBy(v => v.Time).Select(v => v.Page))).ToArray();
        _ = visits.Any(v => v.Page.Contains('9')) || visits.Max(v => v.Time) > DateTime.UnixEpoch;
    }

    private sealed record Visit(int Id, string Page, DateTime Time, decimal Paid, double? Seconds, bool IsNew);
}
