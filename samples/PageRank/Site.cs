namespace PageRank;

/// <summary>The ranks of one host's pages, by local name, and what follows from them.</summary>
internal sealed record Ranks(double[] Values, Vote[] VotesForOthers, double WithoutLinks, bool HaveMoved);

/// <summary>The links of one host. A page's local name is its index in an array, so a round needs no hash table.</summary>
/// <param name="Pages">The host's own pages, in order.</param>
/// <param name="Degrees">How many links each has.</param>
/// <param name="Others">The pages of other hosts that it links to, in order.</param>
/// <param name="Inside">Links between indexes of <paramref name="Pages"/>.</param>
/// <param name="Outside">Links from those to indexes of <paramref name="Others"/>.</param>
internal sealed record Site(int[] Pages, int[] Degrees, int[] Others, Link[] Inside, Link[] Outside)
{
    public static Site Of(IEnumerable<int> ownPages, IEnumerable<Link> links)
    {
        int[] pages = [.. ownPages.Order()];
        Dictionary<int, int> names = NamesOf(pages);
        ILookup<bool, Link> byStaying = links.ToLookup(link => names.ContainsKey(link.To));
        int[] others = [.. byStaying[false].Select(link => link.To).Distinct().Order()];
        Dictionary<int, int> otherNames = NamesOf(others);
        Link[] inside = [.. byStaying[true].Select(link => new Link(names[link.From], names[link.To]))];
        Link[] outside = [.. byStaying[false].Select(link => new Link(names[link.From], otherNames[link.To]))];

        int[] degrees = new int[pages.Length];
        foreach (Link link in inside.Concat(outside))
        {
            degrees[link.From]++;
        }

        return new Site(pages, degrees, others, inside, outside);
    }

    public Ranks Start(double rank) => RanksOf([.. Pages.Select(_ => rank)], haveMoved: true);

    public IEnumerable<Score> Scores(Ranks ranks) => Pages.Zip(ranks.Values, (page, rank) => new Score(page, rank));

    public Ranks Next(Ranks ranks, IEnumerable<Vote> received, double baseline)
    {
        double[] next = SumVotes(Inside, Pages.Length, ranks.Values);
        foreach (Vote vote in received)
        {
            next[Array.BinarySearch(Pages, vote.For)] += vote.Weight;
        }

        bool haveMoved = false;
        for (int page = 0; page < next.Length; page++)
        {
            next[page] = baseline + (Ranking.Damping * next[page]);
            haveMoved |= Math.Abs(next[page] - ranks.Values[page]) > Ranking.Tolerance * next[page];
        }

        return RanksOf(next, haveMoved);
    }

    private static Dictionary<int, int> NamesOf(int[] pages) => pages.Index().ToDictionary(page => page.Item, page => page.Index);

    private Ranks RanksOf(double[] values, bool haveMoved)
    {
        double[] sums = SumVotes(Outside, Others.Length, values);
        Vote[] votes = [.. Others.Select((page, name) => new Vote(page, sums[name]))];
        return new Ranks(values, votes, values.Where((_, page) => Degrees[page] == 0).Sum(), haveMoved);
    }

    private double[] SumVotes(Link[] links, int targets, double[] ranks)
    {
        double[] sums = new double[targets];
        foreach (Link link in links)
        {
            sums[link.To] += ranks[link.From] / Degrees[link.From];
        }

        return sums;
    }
}
