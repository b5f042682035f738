using DryadNet;

namespace PageRank;

/// <summary>Each round joins the links with the ranks, and sums the votes for each page.</summary>
internal sealed class PlainRanking : Ranking
{
    private readonly DryadTable<Link> _links;
    private DryadTable<Page> _pages;

    public PlainRanking(IQueryable<Link> links)
    {
        // Partitioned once by the key that every round joins on, so no round moves the links.
        _links = links.HashPartition(link => link.From).Materialize();
        IQueryable<int> ids = _links.Select(link => link.From).Concat(_links.Select(link => link.To)).Distinct();
        (PageCount, LinkCount) = (ids.LongCount(), _links.RecordCount);

        double rank = 1.0 / PageCount;
        _pages = ids.LeftJoin(
                _links.CountBy(link => link.From),
                id => id,
                degree => degree.Key,
                (id, degree) => new Page(id, degree.Value, rank, 0)
            )
            .Materialize();
    }

    public override IQueryable<Score> Scores => _pages.Select(page => new Score(page.Id, page.Rank));

    public override void RunRound()
    {
        using DryadTable<Page> before = _pages;
        double baseline = Baseline(before.Where(page => page.Links == 0).Sum(page => page.Rank));
        IQueryable<Vote> votes = _links
            .Join(before, link => link.From, page => page.Id, (link, page) => new Vote(link.To, page.Rank / page.Links))
            .GroupBy(vote => vote.For)
            .Select(g => new Vote(g.Key, g.Sum(vote => vote.Weight)));
        _pages = before
            .LeftJoin(
                votes,
                page => page.Id,
                vote => vote.For,
                (page, vote) => new Page(page.Id, page.Links, baseline + (Damping * vote.Weight), page.Rank)
            )
            .Materialize();
    }

    public override void Dispose()
    {
        _links.Dispose();
        _pages.Dispose();
    }

    protected override bool IsMoving() => _pages.Any(page => Math.Abs(page.Rank - page.Previous) > Tolerance * page.Rank);

    private readonly record struct Page(int Id, int Links, double Rank, double Previous);
}
