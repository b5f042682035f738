using DryadNet;

namespace PageRank;

/// <summary>A generated web. A host has 20 to 380 pages, a page has up to 34 links, and 85% of the links stay inside their host.</summary>
/// <param name="Hosts">How many hosts it has, at least two.</param>
/// <param name="RepeatsLinks">
/// Whether a host's pages share their outside links, as pages with a common footer do: one target for every ten pages.
/// Otherwise each outside link leads to a random page.
/// </param>
internal sealed record Web(int Hosts, bool RepeatsLinks = true)
{
    /// <summary>Page numbers that each host has room for.</summary>
    public const int HostSize = 1000;

    public IQueryable<Link> Links(DryadContext context) => context.Range(0, Hosts).SelectMany(host => LinksOf((int)host));

    public IEnumerable<Link> LinksOf(int host)
    {
        var random = new Random(host);
        int PageOf(int owner) => (owner * HostSize) + random.Next(PagesOf(owner));
        int Elsewhere() => PageOf((host + random.Next(1, Hosts)) % Hosts);

        int[] shared = [.. Enumerable.Range(0, PagesOf(host) / 10).Select(_ => Elsewhere())];
        for (int page = 0; page < PagesOf(host); page++)
        {
            for (int left = random.Next(35); left > 0; left--)
            {
                int to =
                    random.NextDouble() < 0.85 ? PageOf(host)
                    : RepeatsLinks ? shared[random.Next(shared.Length)]
                    : Elsewhere();
                yield return new Link((host * HostSize) + page, to);
            }
        }
    }

    private static int PagesOf(int host) => 20 + (host * 137 % 361);
}
