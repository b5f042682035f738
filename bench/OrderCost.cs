using System.Globalization;

namespace DryadNet.Bench;

/// <summary>Prints what LINQ's order costs against the same query with AsUnordered on its sources. Fails if the answers differ.</summary>
internal static class OrderCost
{
    public static int Run(IEnumerable<Job> jobs, Settings settings, int repeats) =>
        Report(jobs.Where(job => job.CanBeUnordered).Select(job => Measure(job, settings, repeats)));

    public static int Report(IEnumerable<Row> rows)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        Console.WriteLine("| Query | In order, s | Unordered, s | Cost | Answer |");
        Console.WriteLine("| --- | ---: | ---: | ---: | --- |");
        List<Row> all = [];
        foreach (Row row in rows)
        {
            Console.WriteLine(
                $"| {row.Name} | {row.Ordered:F3} | {row.Unordered:F3} | {row.Ratio - 1:+0.0%;-0.0%} | {(row.Agrees ? "same" : "DIFFERS")} |"
            );
            all.Add(row);
        }

        if (all.Count == 0 || !all.TrueForAll(row => row.Agrees))
        {
            return 1;
        }

        Console.WriteLine($"\nGeometric mean of {all.Count}: {Math.Exp(all.Average(row => Math.Log(row.Ratio!.Value))) - 1:+0.0%;-0.0%}");
        return 0;
    }

    private static Row Measure(Job job, Settings settings, int repeats)
    {
        ILookup<bool, Trial?> runs = Turns.Take(
            repeats,
            unordered => Trial.Run(job, Engine.DryadNet, settings with { Unordered = unordered })
        );
        bool agrees = runs.SelectMany(side => side).All(run => run is not null && runs[false].First()?.Agrees(run) == true);
        return new Row(job.Name, runs[false].Min(run => run?.Seconds), runs[true].Min(run => run?.Seconds), agrees);
    }

    /// <summary>The fastest seconds of each side, which are null if all its runs failed.</summary>
    public sealed record Row(string Name, double? Ordered, double? Unordered, bool Agrees)
    {
        public double? Ratio => Ordered / Unordered;
    }
}
