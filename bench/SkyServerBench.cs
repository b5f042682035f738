using System.Diagnostics;
using System.Globalization;
using SkyServer;

namespace DryadNet.Bench;

/// <summary>The SkyServer sample's query beside a program written by hand, both on the same stored tables, which it writes once.</summary>
internal static class SkyServerBench
{
    public const string Command = "skyserver";
    private const int Partitions = 40;
    private const int WarmUps = 10;
    private const int Repeats = 11;

    /// <param name="arguments">The objects on a side of the sky, if that is not the usual number.</param>
    public static int Run(string[] arguments)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        var sky = new Sky(arguments is [string side] ? int.Parse(side, CultureInfo.InvariantCulture) : 2000);
        (string objects, string neighbors) = ($"artifacts/data/sky-{sky.Side}/objects", $"artifacts/data/sky-{sky.Side}/neighbors");
        using var context = DryadContext.Local(new DryadOptions { ShowProgress = false });
        if (!File.Exists($"{neighbors}/_SUCCESS"))
        {
            Catalog catalog = sky.Observe(context).Partition(Partitions);
            catalog.Objects.ToDryadTable(objects);
            catalog.Neighbors.ToDryadTable(neighbors);
        }

        Console.WriteLine(
            $"{context.GetTable<PhotoObject>(objects).RecordCount:N0} objects and "
                + $"{context.GetTable<Neighbor>(neighbors).RecordCount:N0} neighbors in {Partitions} partitions\n"
        );
        return Compare(
            [.. sky.PlantedLenses()],
            ("DryadNet", () => [.. new Catalog(context.GetTable<PhotoObject>(objects), context.GetTable<Neighbor>(neighbors)).Lenses()]),
            ("By hand", () => HandWrittenLenses.Find(objects, neighbors))
        );
    }

    private static int Compare(long[] planted, params (string Name, Func<long[]> Find)[] programs)
    {
        // The programs take turns, so that a noisy moment does not fall on one of them.
        (double Seconds, bool IsRight)[][] turns = [.. Enumerable.Range(0, WarmUps + Repeats).Select(_ => programs.Select(Time).ToArray())];
        double Median(int program) => turns.Skip(WarmUps).Select(turn => turn[program].Seconds).Order().ElementAt(Repeats / 2);

        Console.WriteLine($"| Program | First run, s | Median of {Repeats} runs after {WarmUps}, s | Answer |");
        Console.WriteLine("| --- | ---: | ---: | --- |");
        for (int i = 0; i < programs.Length; i++)
        {
            string verdict = turns.All(turn => turn[i].IsRight) ? $"the {planted.Length:N0} planted lenses" : "DIFFERS";
            Console.WriteLine($"| {programs[i].Name} | {turns[0][i].Seconds:F3} | {Median(i):F3} | {verdict} |");
        }

        Console.WriteLine($"| Ratio | {turns[0][0].Seconds / turns[0][1].Seconds:F2} | {Median(0) / Median(1):F2} | |");
        return turns.All(turn => turn.All(run => run.IsRight)) ? 0 : 1;

        (double, bool) Time((string Name, Func<long[]> Find) program)
        {
            GC.Collect();
            long started = Stopwatch.GetTimestamp();
            long[] lenses = program.Find();
            return (Stopwatch.GetElapsedTime(started).TotalSeconds, lenses.Order().SequenceEqual(planted));
        }
    }
}
