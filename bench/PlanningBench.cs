using System.Diagnostics;
using System.Globalization;

namespace DryadNet.Bench;

/// <summary>How long Explain takes for many joins of Parquet files: statistics, join order, stages and their code, but no compiler.</summary>
internal static class PlanningBench
{
    public const string Command = "planning";

    private const int Repeats = 20;

    public static int Run()
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        DirectoryInfo folder = Directory.CreateTempSubdirectory("dryadnet-planning");
        try
        {
            using DryadContext context = DryadContext.Local();
            IQueryable<Link>[] tables = [.. Enumerable.Range(1, 25).Select(size => Table(context, folder, size * 1000))];
            Console.WriteLine("| Joins | Chain, ms | Star on one key, ms |");
            Console.WriteLine("| ---: | ---: | ---: |");

            // Eleven joins are the most that get the exact search, and with one key for all tables it has every split to try.
            foreach (int joins in (int[])[2, 11, 12, 24])
            {
                IQueryable<Link> chain = tables[..(joins + 1)]
                        .Aggregate((rows, next) => rows.Join(next, a => a.Next, b => b.Id, (a, b) => new Link(a.Id, b.Next))),
                    star = tables[..(joins + 1)]
                        .Aggregate((rows, next) => rows.Join(next, a => a.Id, b => b.Id, (a, b) => new Link(a.Id, a.Next ^ b.Next)));
                Console.WriteLine($"| {joins} | {Fastest(chain):F1} | {Fastest(star):F1} |");
            }

            return 0;
        }
        finally
        {
            folder.Delete(recursive: true);
        }
    }

    private static IQueryable<Link> Table(DryadContext context, DirectoryInfo folder, int rows)
    {
        string path = Path.Combine(folder.FullName, $"{rows}.parquet");
        context.Range(0, rows).Select(i => new Link(i, i * 7 % rows)).WriteParquet(path);
        return context.ReadParquet<Link>(path);
    }

    private static double Fastest(IQueryable<Link> query) =>
        Enumerable
            .Range(0, Repeats)
            .Min(_ =>
            {
                long started = Stopwatch.GetTimestamp();
                query.Explain();
                return Stopwatch.GetElapsedTime(started).TotalMilliseconds;
            });

    private sealed record Link(long Id, long Next);
}
