using DryadNet;

namespace PageRank;

/// <summary>
/// The optimized variant of the DryadLINQ paper. An element is a whole host, so a vote that stays inside its host never becomes
/// a row, and a host sends one vote for each outside page, however many of its own pages link there.
/// </summary>
internal sealed class HostRanking : Ranking
{
    private readonly int _hostSize;

    // Both are partitioned by host, so joining them moves nothing.
    private readonly DryadTable<Host> _hosts;
    private DryadTable<HostRanks> _ranks;

    public HostRanking(IQueryable<Link> links, int hostSize)
    {
        _hostSize = hostSize;
        _hosts = links
            .Select(link => link.From)
            .Union(links.Select(link => link.To))
            .GroupBy(page => page / hostSize)
            .GroupJoin(links, pages => pages.Key, link => link.From / hostSize, (pages, own) => new Host(pages.Key, Site.Of(pages, own)))
            .Materialize();
        PageCount = _hosts.Sum(host => host.Site.Pages.LongLength);
        LinkCount = _hosts.Sum(host => host.Site.Inside.LongLength + host.Site.Outside.LongLength);

        double rank = 1.0 / PageCount;
        _ranks = _hosts.Select(host => new HostRanks(host.Id, host.Site.Start(rank))).Materialize();
    }

    public override IQueryable<Score> Scores =>
        from host in _hosts
        join own in _ranks on host.Id equals own.Id
        from score in host.Site.Scores(own.Ranks)
        select score;

    public override void RunRound()
    {
        using DryadTable<HostRanks> before = _ranks;
        double baseline = Baseline(before.Sum(host => host.Ranks.WithoutLinks));
        IQueryable<Vote> votes = before.SelectMany(host => host.Ranks.VotesForOthers);
        _ranks = (
            from host in _hosts
            join own in before on host.Id equals own.Id
            join vote in votes on host.Id equals vote.For / _hostSize into received
            select new HostRanks(host.Id, host.Site.Next(own.Ranks, received, baseline))
        ).Materialize();
    }

    public override void Dispose()
    {
        _hosts.Dispose();
        _ranks.Dispose();
    }

    protected override bool IsMoving() => _ranks.Any(host => host.Ranks.HaveMoved);

    private readonly record struct Host(int Id, Site Site);

    private readonly record struct HostRanks(int Id, Ranks Ranks);
}
