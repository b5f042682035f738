using System.Diagnostics;
using System.Globalization;
using System.Linq.Expressions;

namespace DryadNet.Bench;

/// <summary>What a service pays for each new shape of query, and how long a small query waits beside a large one.</summary>
internal static class ServingBench
{
    public const string Command = "serving";
    private const int Rows = 100_000;
    private static readonly string[] Cities = ["Oslo", "Lima", "Pune", "Kyoto", "Accra"];

    public static int Run(string[] arguments)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        if (arguments is not ["here", string part, string amount])
        {
            // Each part has a process and a code cache of its own.
            foreach (
                string[] each in arguments.Length == 2
                    ? [arguments]
                    : (string[][])
                        [
                            ["shapes", "300"],
                            ["beside", "60"],
                        ]
            )
            {
                using var cache = new FreshCache();
                Console.Write(FreshCache.Output(cache.Start(Environment.ProcessPath!, [Command, "here", .. each])));
                Console.WriteLine($"The code cache has {cache.Bytes >> 20} MB, with the compiler.");
            }

            return 0;
        }

        DirectoryInfo folder = Directory.CreateTempSubdirectory("dryadnet-bench-");
        try
        {
            using var context = DryadContext.Local();
            Order[] orders =
            [
                .. Enumerable
                    .Range(0, Rows)
                    .Select(n => new Order(n, Cities[n % 5], n % 97, n % 1000 * 0.25m, new DateOnly(2025, 1, 1).AddDays(n % 365))),
            ];
            context.From(orders).WriteParquet($"{folder}/orders.parquet");
            IQueryable<Order> stored = context.ReadParquet<Order>($"{folder}/orders.parquet");
            int number = int.Parse(amount, CultureInfo.InvariantCulture);
            return (part == "shapes" ? Shapes(stored, orders, number) : Beside(context, stored, TimeSpan.FromSeconds(number))) ? 0 : 1;
        }
        finally
        {
            folder.Delete(recursive: true);
        }
    }

    private static bool Shapes(IQueryable<Order> stored, Order[] orders, int count)
    {
        Expression<Func<Order, bool>>[] conditions =
        [
            o => o.Id > 10,
            o => o.Id < 90_000,
            o => o.City != "Oslo",
            o => o.City.Length == 4,
            o => o.Units >= 3,
            o => o.Units % 7 != 0,
            o => o.Price > 1m,
            o => o.Price * o.Units < 20_000m,
            o => o.Day.Month != 2,
            o => o.Day > new DateOnly(2025, 1, 9),
            o => o.Id % 3 != 1,
        ];

        // The bits of a shape's number choose its conditions.
        IEnumerable<Expression<Func<Order, bool>>> Of(int shape) => conditions.Where((_, bit) => ((shape >> bit) & 1) == 1);
        (TimeSpan cpu, long started, int compiled) = (
            Environment.CpuUsage.TotalTime,
            Stopwatch.GetTimestamp(),
            Planner.Compilation.VertexCompiler.Compilations
        );
        List<Order>[] pages =
        [
            .. Enumerable.Range(1, count).Select(shape => Of(shape).Aggregate(stored, Queryable.Where).Take(20).ToList()),
        ];
        (cpu, TimeSpan elapsed) = (Environment.CpuUsage.TotalTime - cpu, Stopwatch.GetElapsedTime(started));
        Console.WriteLine(
            $"{count} shapes, {Planner.Compilation.VertexCompiler.Compilations - compiled} compiled: {cpu.TotalSeconds / count:F3} CPU-seconds and {elapsed.TotalSeconds / count:F3} s each. "
                + $"The goal is at most 0.12 CPU-seconds. {AppDomain.CurrentDomain.GetAssemblies().Length} assemblies and {Environment.WorkingSet >> 20} MB are loaded."
        );
        return pages
            .Index()
            .All(page =>
                page.Item.SequenceEqual(
                    Of(page.Index + 1).Aggregate(orders.AsEnumerable(), (rows, test) => rows.Where(test.Compile())).Take(20)
                )
            );
    }

    private static bool Beside(DryadContext context, IQueryable<Order> stored, TimeSpan time)
    {
        bool agrees = true;
        double[] Lookups(TimeSpan during)
        {
            List<double> milliseconds = [];
            for (
                long first = Stopwatch.GetTimestamp();
                Stopwatch.GetElapsedTime(first) < during || milliseconds.Count < 3;
                Thread.Sleep(50)
            )
            {
                (long started, int id) = (Stopwatch.GetTimestamp(), milliseconds.Count * 37 % Rows);
                agrees &= stored.Where(o => o.Id == id).ToList() is [var found] && found.Id == id;
                milliseconds.Add(Stopwatch.GetElapsedTime(started).TotalMilliseconds);
            }

            return [.. milliseconds.Skip(1).Order()];
        }

        double[] alone = Lookups(TimeSpan.FromSeconds(3));
        using var stop = new CancellationTokenSource();
        Task<double> busy = context
            .Range(0, 1L << 50, Environment.ProcessorCount * 4)
            .EvaluateAsync(q => q.Sum(n => Math.Sin(n)), stop.Token);
        Thread.Sleep(1000);
        double[] beside = Lookups(time);
        agrees &= !busy.IsCompleted;
        stop.Cancel();
        Console.WriteLine(
            $"A lookup takes {alone[alone.Length / 2]:F1} ms alone. Beside a query that fills every slot, the median of {beside.Length} is {beside[beside.Length / 2]:F1} ms "
                + $"and the slowest {beside[^1]:F1} ms. The goal is at most 100 ms."
        );
        return agrees;
    }

    private sealed record Order(int Id, string City, int Units, decimal Price, DateOnly Day);
}
