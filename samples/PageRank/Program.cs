// Ranks the pages of a SNAP edge list: two page numbers on each line, and comments that start with #.
// With HOST-SIZE it runs the optimized variant, for which page / HOST-SIZE is a page's host.
// With no arguments it runs both variants on a generated web, and compares them.
using DryadNet;
using PageRank;

if (
    args.Length > 4
    || !int.TryParse(args.ElementAtOrDefault(1) ?? "1000", out int maxRounds)
    || !int.TryParse(args.ElementAtOrDefault(2) ?? "10", out int top)
    || !int.TryParse(args.ElementAtOrDefault(3) ?? "1", out int hostSize)
    || maxRounds < 0
    || top < 0
    || hostSize < 1
)
{
    Console.Error.WriteLine("usage: PageRank [EDGES [MAX-ROUNDS] [PAGES-TO-PRINT] [HOST-SIZE]]");
    return 2;
}

try
{
    using var context = DryadContext.Create();
    return (args.Length == 0 ? CompareVariants(context) : RankFile(context)) ? 0 : 1;
}
// The debug context does not wrap a cause in a DryadException.
catch (Exception error) when (error is DryadException or IOException or UnauthorizedAccessException or ArgumentException or FormatException)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}

bool RankFile(DryadContext context)
{
    IQueryable<Link> links = context
        .ReadLines(args[0])
        .Where(line => !string.IsNullOrWhiteSpace(line) && !line.StartsWith('#'))
        .Select(line => Link.Parse(line));
    using Ranking ranking = args.Length == 4 ? new HostRanking(links, hostSize) : new PlainRanking(links);
    return Report(ranking, ranking.Run(maxRounds));
}

bool CompareVariants(DryadContext context)
{
    IQueryable<Link> links = new Web(Hosts: 50).Links(context);
    using var plain = new PlainRanking(links);
    using var byHost = new HostRanking(links, Web.HostSize);
    int rounds = plain.Run(5);
    byHost.Run(rounds);

    long same = plain
        .Scores.Join(byHost.Scores, a => a.Page, b => b.Page, (a, b) => Math.Abs(a.Rank - b.Rank) / a.Rank)
        .LongCount(error => error < 1e-12);
    bool isSound = Report(byHost, rounds);
    Console.WriteLine(same == plain.PageCount ? "Valid: both variants give the same ranks" : $"INVALID: only {same:N0} ranks are the same");
    return isSound && same == plain.PageCount;
}

bool Report(Ranking ranking, int rounds)
{
    Console.WriteLine($"{ranking.PageCount:N0} pages, {ranking.LinkCount:N0} links, {rounds} rounds");
    foreach (Score score in ranking.Scores.OrderByDescending(score => score.Rank).ThenBy(score => score.Page).Take(top))
    {
        Console.WriteLine($"{score.Page,10}  {score.Rank:G6}");
    }

    double total = ranking.Scores.Sum(score => score.Rank);
    bool isSound = ranking.PageCount == 0 || Math.Abs(total - 1) < 1e-6;
    if (!isSound)
    {
        Console.WriteLine($"INVALID: the ranks add up to {total}, not to 1");
    }

    return isSound;
}
