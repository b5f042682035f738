using System.CommandLine;
using System.Diagnostics;
using System.Globalization;

namespace DryadNet.Bench;

/// <summary>Times each <see cref="Spelling"/> against its plain form and DuckDB, and against itself on a tenth of the rows.</summary>
internal static class SpellingsBench
{
    public const string Command = "spellings";

    public static int Run(string[] arguments)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        Spelling[] all = [.. GroupSpellings.All, .. JoinSpellings.All, .. RangeSpellings.All, .. ScanSpellings.All, .. LoopSpellings.All];
        var data = new Option<string>("--data")
        {
            Description = "The folder for the inputs, which are written if they are missing",
            DefaultValueFactory = _ => "artifacts/data/spellings",
        };
        var rows = new Option<int>("--rows") { DefaultValueFactory = _ => 5_000_000 };
        var names = new Option<string[]>("--query")
        {
            Description = $"The beginnings of names among {string.Join(", ", all.Select(each => each.Name))}",
            AllowMultipleArgumentsPerToken = true,
            DefaultValueFactory = _ => [""],
        };
        var repeats = new Option<int>("--repeat") { Description = "Runs after the first", DefaultValueFactory = _ => 3 };
        var root = new RootCommand("Shows that a query is about as fast however it is spelled.") { data, rows, names, repeats };
        root.SetAction(given =>
        {
            using var small = new EventFiles(given.GetRequiredValue(data), given.GetValue(rows) / 10);
            using var large = new EventFiles(given.GetRequiredValue(data), given.GetValue(rows));
            Console.WriteLine("| Query | Seconds | Plain, s | DuckDB, s | ÷ plain | ÷ DuckDB | ÷ a tenth of the rows | Answer |");
            Console.WriteLine("| --- | ---: | ---: | ---: | ---: | ---: | ---: | --- |");
            int wrong = all.Where(each => given.GetRequiredValue(names).Any(name => each.Name.StartsWith(name, StringComparison.Ordinal)))
                .Count(each => !Compare(each, small, large, Math.Max(1, given.GetValue(repeats))));
            return Math.Min(wrong, 1);
        });
        return root.Parse(arguments).Invoke();
    }

    private static bool Compare(Spelling spelling, EventFiles small, EventFiles large, int repeats)
    {
        (double Seconds, long Answer) Time(Func<long> query)
        {
            GC.Collect();
            (double fastest, long answer) = (double.MaxValue, query());
            for (int run = 0; run < repeats; run++)
            {
                long started = Stopwatch.GetTimestamp();
                answer = query();
                fastest = Math.Min(fastest, Stopwatch.GetElapsedTime(started).TotalSeconds);
            }

            return (fastest, answer);
        }

        (double seconds, long answer) = Time(() => spelling.Query(large));
        double tenth = Time(() => spelling.Query(small)).Seconds;
        (double Seconds, long Answer)? plain = spelling.Plain is null ? null : Time(() => spelling.Plain(large)),
            duck = spelling.Sql is null ? null : Time(() => large.Scalar(spelling.Sql(large)));
        bool agrees = (plain?.Answer ?? answer) == answer && (duck?.Answer ?? answer) == answer;
        Console.WriteLine(
            $"| {spelling.Name} | {seconds:F3} | {plain?.Seconds:F3} | {duck?.Seconds:F3} | {seconds / plain?.Seconds:F2} "
                + $"| {seconds / duck?.Seconds:F2} | {seconds / tenth:F1} | {(agrees ? "same" : "DIFFERS")} |"
        );
        return agrees;
    }
}

/// <summary>A query whose answer is one number, with its plainest form in LINQ, its form in SQL, or both.</summary>
internal sealed record Spelling(string Name, Func<EventFiles, long> Query)
{
    public Func<EventFiles, long>? Plain { get; init; }

    public Func<EventFiles, string>? Sql { get; init; }
}
