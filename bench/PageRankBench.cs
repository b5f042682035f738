using System.Diagnostics;
using System.Globalization;
using DryadNet.Protocol;
using PageRank;

namespace DryadNet.Bench;

/// <summary>The two variants of the PageRank sample, ten rounds each. It runs as the command of <c>dryad up</c>.</summary>
internal static class PageRankBench
{
    public const string Command = "pagerank";
    private const int Rounds = 10;

    /// <param name="arguments">The number of hosts, if it is not the usual one.</param>
    public static int Run(string[] arguments)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        if (ClusterVariables.Get(ClusterVariables.Target) is not { } url)
        {
            Console.Error.WriteLine("Run this as the command of `dryad up --workers 2 --slots 1`.");
            return 1;
        }

        int hosts = arguments is [string given] ? int.Parse(given, CultureInfo.InvariantCulture) : 3000;
        var meter = new ChannelMeter(ServerAddress.OfHead(url));
        using var context = DryadContext.Create(url, new DryadOptions { Progress = meter, ShowProgress = false });
        Console.WriteLine("| Outside links | Variant | Pages | Links | Preparing, s | Ten rounds, s | Shuffled in a round, MB |");
        Console.WriteLine("| --- | --- | ---: | ---: | ---: | ---: | ---: |");

        // A small web first, so that neither variant is timed while it compiles.
        Measure(new Web(20), context, meter, rounds: 2);
        bool agree = true;
        foreach (bool repeats in (bool[])[true, false])
        {
            (Outcome plain, Outcome byHost) = Measure(new Web(hosts, repeats), context, meter, Rounds);
            bool same =
                plain.Scores.Length == byHost.Scores.Length
                && plain
                    .Scores.Zip(byHost.Scores)
                    .All(p => p.First.Page == p.Second.Page && Math.Abs((p.First.Rank / p.Second.Rank) - 1) < 1e-10);
            string web = repeats ? "Repeated within a host" : "All random";
            Console.WriteLine($"| {web} | Plain | {plain} |");
            Console.WriteLine($"| {web} | By host | {byHost} |");
            Console.WriteLine(
                $"| {web} | Plain ÷ by host; the ranks {(same ? "agree" : "DIFFER")} | | | {plain.Preparing / byHost.Preparing:F1} "
                    + $"| {plain.Running / byHost.Running:F1} | {(double)plain.RoundBytes / byHost.RoundBytes:F1} |"
            );
            agree &= same;
        }

        return agree ? 0 : 1;
    }

    private static (Outcome Plain, Outcome ByHost) Measure(Web web, DryadContext context, ChannelMeter meter, int rounds)
    {
        using DryadTable<Link> links = web.Links(context).Materialize();
        return (Of(() => new PlainRanking(links)), Of(() => new HostRanking(links, Web.HostSize)));

        Outcome Of(Func<Ranking> prepare)
        {
            var clock = Stopwatch.StartNew();
            using Ranking ranking = prepare();
            TimeSpan preparing = clock.Elapsed;
            meter.TakeBytes();
            clock.Restart();
            int done = ranking.Run(rounds);
            TimeSpan running = clock.Elapsed;
            long bytes = meter.TakeBytes();
            return new Outcome([.. ranking.Scores.OrderBy(score => score.Page)], ranking.LinkCount, preparing, running, bytes / done);
        }
    }

    private sealed record Outcome(Score[] Scores, long Links, TimeSpan Preparing, TimeSpan Running, long RoundBytes)
    {
        public override string ToString() =>
            $"{Scores.Length:N0} | {Links:N0} | {Preparing.TotalSeconds:F2} | {Running.TotalSeconds:F2} | {RoundBytes / 1e6:F2}";
    }
}
