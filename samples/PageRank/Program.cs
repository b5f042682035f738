// Ranks the pages of a SNAP edge list: two page numbers on each line, and comments that start with #.
using System.Globalization;
using DryadNet;

const double Damping = 0.85;
const double Tolerance = 1e-9;

if (
    args.Length is 0 or > 3
    || !int.TryParse(args.ElementAtOrDefault(1) ?? "1000", out int maxRounds)
    || !int.TryParse(args.ElementAtOrDefault(2) ?? "10", out int top)
)
{
    Console.Error.WriteLine("usage: PageRank EDGES [MAX-ROUNDS] [PAGES-TO-PRINT]");
    return 2;
}

try
{
    using var context = DryadContext.Create();

    // Partitioned once by the key that every round joins on, so no round moves the links.
    using DryadTable<Link> links = context
        .ReadLines(args[0])
        .Where(line => !string.IsNullOrWhiteSpace(line) && !line.StartsWith('#'))
        .Select(line => Link.Parse(line))
        .HashPartition(link => link.From)
        .Materialize();

    IQueryable<int> ids = links.Select(link => link.From).Concat(links.Select(link => link.To)).Distinct();
    long count = ids.LongCount();
    DryadTable<Page> pages = ids.LeftJoin(
            links.CountBy(link => link.From),
            id => id,
            degree => degree.Key,
            (id, degree) => new Page(id, degree.Value, 1.0 / count, 0)
        )
        .Materialize();

    int round = 0;
    for (; round < maxRounds && pages.Any(page => Math.Abs(page.Rank - page.Previous) > Tolerance * page.Rank); round++)
    {
        // A page without links shares its rank among all pages.
        double baseline = (1 - Damping + (Damping * pages.Where(page => page.Links == 0).Sum(page => page.Rank))) / count;
        IQueryable<Vote> votes = links
            .Join(pages, link => link.From, page => page.Id, (link, page) => new Vote(link.To, page.Rank / page.Links))
            .GroupBy(vote => vote.For)
            .Select(g => new Vote(g.Key, g.Sum(vote => vote.Weight)));

        using DryadTable<Page> before = pages;
        pages = before
            .LeftJoin(
                votes,
                page => page.Id,
                vote => vote.For,
                (page, vote) => new Page(page.Id, page.Links, baseline + (Damping * vote.Weight), page.Rank)
            )
            .Materialize();
    }

    Console.WriteLine($"{count:N0} pages, {links.RecordCount:N0} links, {round} rounds");
    foreach (Page page in pages.OrderByDescending(page => page.Rank).ThenBy(page => page.Id).Take(top))
    {
        Console.WriteLine($"{page.Id,10}  {page.Rank:G6}");
    }

    return 0;
}
catch (DryadException error)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}

internal readonly record struct Page(int Id, int Links, double Rank, double Previous);

internal readonly record struct Vote(int For, double Weight);

internal readonly record struct Link(int From, int To)
{
    public static Link Parse(string line)
    {
        Span<Range> fields = stackalloc Range[3];
        line.AsSpan().SplitAny(fields, " \t", StringSplitOptions.RemoveEmptyEntries);
        return new Link(
            int.Parse(line.AsSpan(fields[0]), CultureInfo.InvariantCulture),
            int.Parse(line.AsSpan(fields[1]), CultureInfo.InvariantCulture)
        );
    }
}
