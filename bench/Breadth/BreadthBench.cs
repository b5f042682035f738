using System.CommandLine;
using System.Globalization;

namespace DryadNet.Bench;

/// <summary>Times every format, every operator or the loops over objects beside a peer, in one warm process.</summary>
internal static class BreadthBench
{
    // The runtime optimizes code only after it has run for a while, so quick work is repeated for this long.
    private const double LeastSeconds = 0.3;

    public static bool Has(string command) => command is "formats" or "operators" or "loops" or "untyped";

    public static int Run(string command, string[] arguments)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        (Contest[] all, string peer) = command switch
        {
            "formats" => (FormatContests.All, "DuckDB"),
            "operators" => (OperatorContests.All, "DuckDB"),
            "untyped" => (UntypedContests.All, "Typed"),
            _ => (LoopContests.All, "A list"),
        };
        var sizes = new Option<int[]>("--rows")
        {
            AllowMultipleArgumentsPerToken = true,
            DefaultValueFactory = _ => command == "untyped" ? [10_000_000] : [10_000, 1_000_000],
        };
        var names = new Option<string[]>("--query")
        {
            Description = $"The beginnings of names among {string.Join(", ", all.Select(each => each.Name))}",
            AllowMultipleArgumentsPerToken = true,
            DefaultValueFactory = _ => [""],
        };
        var repeats = new Option<int>("--repeat")
        {
            Description = "The least number of runs after the first",
            DefaultValueFactory = _ => 3,
        };
        var python = new Option<string>("--python") { Description = "A Python that has Polars, to time that too on the formats" };
        var alone = new Option<bool>("--alone") { Description = "Runs the peer only once, which suits a profiler" };
        var root = new RootCommand("Compares answers and warm times with a peer's.") { sizes, names, repeats, python, alone };
        root.SetAction(given =>
        {
            using PolarsFormats? polars = given.GetValue(python) is { } path ? new PolarsFormats(path) : null;
            Contest[] chosen =
            [
                .. all.Where(each => given.GetRequiredValue(names).Any(name => each.Name.StartsWith(name, StringComparison.Ordinal))),
            ];
            int runs = Math.Max(1, given.GetValue(repeats));
            int wrong = given.GetRequiredValue(sizes).Count(rows => !Compare(chosen, rows, peer, polars, runs, given.GetValue(alone)));
            return Math.Min(wrong, 1);
        });
        return root.Parse(arguments).Invoke();
    }

    private static bool Compare(Contest[] contests, int rows, string peer, PolarsFormats? polars, int repeats, bool isAlone)
    {
        using var purchases = new Purchases(rows);
        Console.WriteLine(
            $"| {rows:N0} rows | DryadNet, ms | {peer}, ms | Ratio | Ratio of processor time | Polars, ms | Ratio | Answer |"
        );
        Console.WriteLine("| --- | ---: | ---: | ---: | ---: | ---: | ---: | --- |");
        List<double> ratios = [];
        foreach (Contest contest in contests)
        {
            Sides sides = contest.Prepare(purchases);
            List<Lap> ours = [],
                theirs = [],
                third = [];

            // The engines take turns, so that a noisy moment does not fall on one of them.
            for (int run = 0; run <= repeats || ours.Skip(1).Concat(theirs.Skip(1)).Sum(lap => lap.Seconds) < LeastSeconds; run++)
            {
                ours.Add(sides.Ours());
                theirs.Add(isAlone && run > 0 ? theirs[0] : sides.Peer());
                third.AddRange(polars is not null && sides.Polars is var (words, answer) ? [polars.Run(words, answer)] : []);
            }

            double right = theirs[^1].Answer();
            bool agrees = third.TakeLast(1).Append(ours[^1]).All(lap => Math.Abs(lap.Answer() - right) <= 1e-11 * Math.Abs(right));
            double? ratio = Least(ours) / Least(theirs);
            double work = ours.Skip(1).Min(lap => lap.ProcessorSeconds) / theirs.Skip(1).Min(lap => lap.ProcessorSeconds);
            Console.WriteLine(
                $"| {contest.Name} | {Least(ours):F1} | {Least(theirs):F1} | {ratio:F2} | {work:F2} "
                    + $"| {Least(third):F1} | {Least(ours) / Least(third):F2} | {(agrees ? "same" : "DIFFERS")} |"
            );
            ratios.AddRange(agrees ? [ratio!.Value] : []);
        }

        Console.WriteLine($"\nGeometric mean of {ratios.Count}: {Math.Exp(ratios.Sum(Math.Log) / ratios.Count):F2}\n");
        return ratios.Count == contests.Length;

        static double? Least(List<Lap> laps) => laps.Skip(1).Min(lap => (double?)lap.Seconds * 1000);
    }
}
