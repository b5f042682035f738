using System.Diagnostics;
using System.Globalization;
using DryadNet.Planner;

namespace DryadNet.Bench;

/// <summary>What it costs to find the statics, changes and hashes in a job's code. Each query is measured in new processes.</summary>
internal static class AnalysisBench
{
    public const string Command = "analysis";
    private const int Processes = 7;
    private const int WarmRuns = 500;
    private const double MostFirstMilliseconds = 30;
    private const double MostWarmMilliseconds = 2;

    private static readonly Dictionary<string, decimal> Rates = [];

    private static readonly Dictionary<string, Func<IQueryable<Sale>, IQueryable<decimal>>> Queries = new()
    {
        ["expressions"] = sales => sales.GroupBy(sale => sale.Country).Select(group => group.Sum(sale => sale.Amount)),
        ["helpers"] = sales =>
            sales.Where(sale => IsValid(sale)).GroupBy(sale => sale.Country).Select(group => group.Sum(sale => Taxed(sale))),
        ["delegate"] = sales => sales.FlatMap(Instalments).Where(amount => amount > 490),
    };

    public static int Run(string[] query)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        if (query is [string measured])
        {
            Console.WriteLine(string.Join(' ', MeasureHere(Queries[measured])));
            return 0;
        }

        Console.WriteLine($"| Query, median of {Processes} processes | First analysis, ms | Warm analysis, ms | Whole warm query, ms |");
        Console.WriteLine("| --- | ---: | ---: | ---: |");
        bool isQuick = true;
        foreach (string name in Queries.Keys)
        {
            double[][] runs = [.. Enumerable.Range(0, Processes).Select(_ => MeasureApart(name))];
            (double first, double warm, double whole) = (
                Median(runs, run => run[0]),
                Median(runs, run => run[1]),
                Median(runs, run => run[2])
            );
            Console.WriteLine($"| {name} | {first:F1} | {warm:F3} | {whole:F2} |");
            isQuick &= first < MostFirstMilliseconds && whole < MostWarmMilliseconds;
        }

        return isQuick ? 0 : 1;
    }

    private static double[] MeasureApart(string name)
    {
        using Process process = Process.Start(
            new ProcessStartInfo(Environment.ProcessPath!, [Command, name]) { RedirectStandardOutput = true }
        )!;
        string figures = process.StandardOutput.ReadToEnd();
        process.WaitForExit();
        return [.. figures.Split(' ').Select(figure => double.Parse(figure, CultureInfo.InvariantCulture))];
    }

    private static double[] MeasureHere(Func<IQueryable<Sale>, IQueryable<decimal>> query)
    {
        (Rates["NO"], Rates["SE"]) = (1.25m, 1.2m);
        Sale[] sales = [.. Enumerable.Range(0, SmallJobs.RowCount).Select(n => new Sale(n % 2 == 0 ? "NO" : "SE", n))];
        using DryadContext context = DryadContext.Local();
        var planner = new QueryPlanner(
            new PlannerContext(
                context.Provider,
                new DryadOptions(),
                1,
                64 << 20,
                IsDistributed: false,
                _ => null,
                source => throw new NotSupportedException($"{source} is untyped.")
            )
        );

        double Analyze() => planner.ForClient(query(context.From(sales)).Expression, isScalar: false).Analysis.Elapsed.TotalMilliseconds;

        double Whole()
        {
            long started = Stopwatch.GetTimestamp();
            _ = query(context.From(sales)).ToList();
            return Stopwatch.GetElapsedTime(started).TotalMilliseconds;
        }

        return [Analyze(), Median(Enumerable.Range(0, WarmRuns), _ => Analyze()), Median(Enumerable.Range(0, WarmRuns), _ => Whole())];
    }

    private static double Median<T>(IEnumerable<T> runs, Func<T, double> measure)
    {
        double[] sorted = [.. runs.Select(measure).Order()];
        return sorted[sorted.Length / 2];
    }

    private static bool IsValid(Sale sale) => sale.Amount > 0 && Rates.ContainsKey(sale.Country);

    private static decimal Taxed(Sale sale) =>
        Rates.TryGetValue(sale.Country, out decimal rate) ? Math.Round(sale.Amount * rate, 2) : sale.Amount;

    private static IEnumerable<decimal> Instalments(Sale sale)
    {
        for (int part = 0; part < 2; part++)
        {
            yield return Taxed(sale) / 2;
        }
    }

    // A class with no equality of its own, so the analysis also searches the program for statics that hold one.
    private sealed class Sale(string country, decimal amount)
    {
        public string Country { get; } = country;

        public decimal Amount { get; } = amount;
    }
}
