using System.Globalization;

namespace DryadNet.Bench;

/// <summary>Ten rounds over pages numbered from 0, with the rank of pages without links spread evenly.</summary>
internal static class PageRankJob
{
    private const int Rounds = 10;
    private const double Damping = 0.85;

    public static Job Job { get; } =
        new("main", "pagerank", "pagerank.tsv")
        {
            DryadNet = OnDryadNet,
            DuckDB = OnDuckDB,
            Plinq = OnPlinq,
            CanBeUnordered = true,
            Spark = "pagerank",
            Polars = "pagerank",
        };

    private static IEnumerable<object[]> OnDryadNet(DryadContext context, Workload work)
    {
        DryadTable<Link> links = work.Source(context.ReadLines(work.Path))
            .Select(line => line.Split('\t'))
            .Select(fields => new Link(
                int.Parse(fields[0], CultureInfo.InvariantCulture),
                int.Parse(fields[1], CultureInfo.InvariantCulture)
            ))
            .Materialize();
        int count = links.Max(link => Math.Max(link.From, link.To)) + 1;
        DryadTable<Page> pages = work.Source(context.Range(0, count))
            .Select(id => (int)id)
            .LeftJoin(
                links.CountBy(link => link.From),
                id => id,
                degree => degree.Key,
                (id, degree) => new Page(id, degree.Value, 1.0 / count)
            )
            .Materialize();
        for (int round = 0; round < Rounds; round++)
        {
            double baseline = Baseline(pages.Where(page => page.Links == 0).Sum(page => page.Rank), count);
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
                    (page, vote) => new Page(page.Id, page.Links, baseline + (Damping * vote.Weight))
                )
                .Materialize();
        }

        return Rows(pages.OrderByDescending(page => page.Rank).ThenBy(page => page.Id).Take(10));
    }

    private static IEnumerable<object[]> OnPlinq(Workload work)
    {
        Link[] links =
        [
            .. work.Lines()
                .Select(line => line.Split('\t'))
                .Select(fields => new Link(
                    int.Parse(fields[0], CultureInfo.InvariantCulture),
                    int.Parse(fields[1], CultureInfo.InvariantCulture)
                )),
        ];
        int count = work.Parallel(links).Max(link => Math.Max(link.From, link.To)) + 1;
        Page[] pages =
        [
            .. work.Parallel(Enumerable.Range(0, count))
                .GroupJoin(links.AsParallel(), id => id, link => link.From, (id, own) => new Page(id, own.Count(), 1.0 / count)),
        ];
        for (int round = 0; round < Rounds; round++)
        {
            double baseline = Baseline(work.Parallel(pages).Where(page => page.Links == 0).Sum(page => page.Rank), count);
            Vote[] votes =
            [
                .. work.Parallel(links)
                    .Join(pages.AsParallel(), link => link.From, page => page.Id, (link, page) => new Vote(link.To, page.Rank / page.Links))
                    .GroupBy(vote => vote.For)
                    .Select(g => new Vote(g.Key, g.Sum(vote => vote.Weight))),
            ];
            pages =
            [
                .. work.Parallel(pages)
                    .GroupJoin(
                        votes.AsParallel(),
                        page => page.Id,
                        vote => vote.For,
                        (page, own) => page with { Rank = baseline + (Damping * own.Sum(v => v.Weight)) }
                    ),
            ];
        }

        return Rows(pages.OrderByDescending(page => page.Rank).ThenBy(page => page.Id).Take(10));
    }

    private static List<object[]> OnDuckDB(DuckDatabase duck, Workload work)
    {
        duck.Query($"CREATE TABLE edges AS FROM {DuckDatabase.Csv(work.Path, "src: 'INT', dst: 'INT'", "header = false, delim = '\t'")}");
        int count = (int)duck.Query("SELECT max(greatest(src, dst)) + 1 FROM edges")[0][0];
        duck.Query(
            $"""
            CREATE TABLE ranks AS SELECT range::INT id, degree, 1 / {count} score FROM range({count})
            LEFT JOIN (SELECT src, count(*) degree FROM edges GROUP BY src) ON range = src
            """
        );
        for (int round = 0; round < Rounds; round++)
        {
            double baseline = Baseline((double)duck.Query("SELECT coalesce(sum(score), 0) FROM ranks WHERE degree IS NULL")[0][0], count);
            duck.Query(
                string.Create(
                    CultureInfo.InvariantCulture,
                    $"""
                    CREATE OR REPLACE TABLE ranks AS
                    SELECT id, degree, {baseline:e17} + {Damping} * coalesce(got, 0) score
                    FROM ranks LEFT JOIN (
                        SELECT dst, sum(share) got FROM edges JOIN (SELECT id, score / degree AS share FROM ranks) ON src = id GROUP BY dst)
                    ON id = dst
                    """
                )
            );
        }

        return duck.Query("SELECT id, score FROM ranks ORDER BY score DESC, id LIMIT 10");
    }

    private static double Baseline(double dangling, int count) => (1 - Damping + (Damping * dangling)) / count;

    private static IEnumerable<object[]> Rows(IEnumerable<Page> pages) => pages.Select(page => new object[] { page.Id, page.Rank });

    private readonly record struct Link(int From, int To);

    private readonly record struct Page(int Id, int Links, double Rank);

    private readonly record struct Vote(int For, double Weight);
}
