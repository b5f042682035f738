using System.Collections;
using System.Text.RegularExpressions;

namespace DryadNet.Bench;

/// <summary>A query as a user would write it, and the same in SQL. Where only some rows are kept, the order leaves no ties that change the answer.</summary>
internal sealed record HitQuery(string Name, Func<IQueryable<Hit>, Hit, IEnumerable> Linq, string Sql);

/// <summary>Queries of the kinds that ClickBench has. Lookups search for the values of one row of the log, which SQL finds in variables.</summary>
internal static class HitQueries
{
    private static readonly DateOnly Tenth = new(2026, 7, 10);

    public static HitQuery[] All { get; } =
    [
        new("count-where", (hits, _) => One(hits.Count(h => h.Campaign != 0)), "SELECT count(*) FROM hits WHERE Campaign <> 0"),
        new(
            "totals",
            (hits, _) =>
                hits.GroupBy(_ => 0)
                    .Select(g => new
                    {
                        A = g.Sum(h => (long)h.Campaign),
                        B = g.Average(h => h.ScreenWidth),
                        C = g.Average(h => h.LoadMilliseconds),
                    })
                    .ToList(),
            "SELECT sum(Campaign), avg(ScreenWidth), avg(LoadMilliseconds) FROM hits"
        ),
        new(
            "distinct-visitors",
            (hits, _) => One(hits.Select(h => h.Visitor).Distinct().Count()),
            "SELECT count(DISTINCT Visitor) FROM hits"
        ),
        new(
            "distinct-phrases",
            (hits, _) => One(hits.Select(h => h.SearchPhrase).Distinct().Count()),
            "SELECT count(DISTINCT SearchPhrase) FROM hits"
        ),
        new(
            "distinct-by-region",
            (hits, _) =>
                hits.GroupBy(h => h.Region)
                    .Select(g => new
                    {
                        g.Key,
                        Rows = g.Count(),
                        Width = g.Average(h => h.ScreenWidth),
                        Visitors = g.Select(h => h.Visitor).Distinct().Count(),
                    })
                    .OrderByDescending(r => r.Rows)
                    .Take(10)
                    .ToList(),
            "SELECT Region, count(*) AS n, avg(ScreenWidth), count(DISTINCT Visitor) FROM hits GROUP BY 1 ORDER BY n DESC LIMIT 10"
        ),
        new(
            "distinct-by-phrase",
            (hits, _) =>
                hits.Where(h => h.SearchPhrase != "")
                    .GroupBy(h => h.SearchPhrase)
                    .Select(g => new { Visitors = g.Select(h => h.Visitor).Distinct().Count() })
                    .OrderByDescending(r => r.Visitors)
                    .Take(10)
                    .ToList(),
            "SELECT count(DISTINCT Visitor) AS n FROM hits WHERE SearchPhrase <> '' GROUP BY SearchPhrase ORDER BY n DESC LIMIT 10"
        ),
        new(
            "two-distincts",
            (hits, _) =>
                hits.GroupBy(h => h.Day)
                    .Select(g => new
                    {
                        g.Key,
                        Visitors = g.Select(h => h.Visitor).Distinct().Count(),
                        Sites = g.Select(h => h.Site).Distinct().Count(),
                    })
                    .ToList(),
            "SELECT Day, count(DISTINCT Visitor), count(DISTINCT Site) FROM hits GROUP BY 1"
        ),
        new(
            "top-urls",
            (hits, _) => hits.CountBy(h => h.Url).OrderByDescending(r => r.Value).Take(10).ToList(),
            "SELECT Url, count(*) AS n FROM hits GROUP BY 1 ORDER BY n DESC LIMIT 10"
        ),
        new(
            "top-visitor-minutes",
            (hits, _) =>
                hits.GroupBy(h => new
                    {
                        h.Visitor,
                        h.Time.Minute,
                        h.SearchPhrase,
                    })
                    .Select(g => new { Rows = g.Count() })
                    .OrderByDescending(r => r.Rows)
                    .Take(10)
                    .ToList(),
            "SELECT count(*) AS n FROM hits GROUP BY Visitor, minute(Time), SearchPhrase ORDER BY n DESC LIMIT 10"
        ),
        new("lookup", (hits, one) => hits.Where(h => h.Id == one.Id).ToList(), "SELECT * FROM hits WHERE Id = getvariable('sought_id')"),
        new(
            "lookup-visitor",
            (hits, one) => hits.Where(h => h.Visitor == one.Visitor).OrderBy(h => h.Time).Select(h => new { h.Time, h.Url }).ToList(),
            "SELECT Time, Url FROM hits WHERE Visitor = getvariable('sought_visitor') ORDER BY Time"
        ),
        new(
            "substring",
            (hits, _) => One(hits.Count(h => h.Url.Contains("google"))),
            "SELECT count(*) FROM hits WHERE Url LIKE '%google%'"
        ),
        new(
            "substring-any-case",
            (hits, _) => One(hits.Count(h => h.Title.Contains("berlin", StringComparison.OrdinalIgnoreCase))),
            "SELECT count(*) FROM hits WHERE Title ILIKE '%berlin%'"
        ),
        new(
            "substring-groups",
            (hits, _) =>
                hits.Where(h => h.Title.Contains("Google") && !h.Url.Contains("/maps/") && h.SearchPhrase != "")
                    .GroupBy(h => h.SearchEngine)
                    .Select(g => new
                    {
                        g.Key,
                        Least = g.Select(h => h.Url).Min(StringComparer.Ordinal),
                        Rows = g.Count(),
                    })
                    .ToList(),
            "SELECT SearchEngine, min(Url), count(*) FROM hits WHERE Title LIKE '%Google%' AND Url NOT LIKE '%/maps/%' AND SearchPhrase <> '' GROUP BY 1"
        ),
        new(
            "substring-page",
            (hits, _) => hits.Where(h => h.Url.Contains("google")).OrderBy(h => h.Score).ThenBy(h => h.Id).Take(10).ToList(),
            "SELECT * FROM hits WHERE Url LIKE '%google%' ORDER BY Score, Id LIMIT 10"
        ),
        new(
            "pattern",
            (hits, _) => One(hits.Count(h => Regex.IsMatch(h.Url, @"site\d*7\.example/(news|sport)/"))),
            @"SELECT count(*) FROM hits WHERE regexp_matches(Url, 'site\d*7\.example/(news|sport)/')"
        ),
        new(
            "pattern-groups",
            (hits, _) =>
                hits.Where(h => h.Referer != "")
                    .GroupBy(h => Regex.Replace(h.Referer, "^https?://(?:www\\.)?([^/]+)/.*$", "$1"))
                    .Select(g => new
                    {
                        g.Key,
                        Length = g.Average(h => h.Referer.Length),
                        Rows = g.Count(),
                    })
                    .Where(r => r.Rows > 100)
                    .ToList(),
            @"SELECT regexp_replace(Referer, '^https?://(?:www\.)?([^/]+)/.*$', '\1'), avg(length(Referer)), count(*) AS n FROM hits WHERE Referer <> '' GROUP BY 1 HAVING n > 100"
        ),
        new(
            "first-phrases",
            (hits, _) => hits.Where(h => h.SearchPhrase != "").Select(h => h.SearchPhrase).Order(StringComparer.Ordinal).Take(10).ToList(),
            "SELECT SearchPhrase FROM hits WHERE SearchPhrase <> '' ORDER BY 1 LIMIT 10"
        ),
        new(
            "first-titles-by-culture",
            (hits, _) => hits.OrderBy(h => h.Title).Select(h => h.Title).Take(10).ToList(),
            "SELECT Title FROM hits ORDER BY lower(Title) LIMIT 10"
        ),
        new(
            "url-lengths",
            (hits, _) =>
                hits.GroupBy(h => h.Site)
                    .Where(g => g.Count() > 2000)
                    .Select(g => new { g.Key, Length = g.Average(h => h.Url.Length) })
                    .ToList(),
            "SELECT Site, avg(length(Url)) FROM hits GROUP BY 1 HAVING count(*) > 2000"
        ),
        new(
            "week-of-a-site",
            (hits, _) =>
                hits.Where(h => h.Site == 0 && h.Day >= Tenth && h.Day < Tenth.AddDays(7) && !h.IsRefresh && h.Title != "")
                    .GroupBy(h => h.Title)
                    .Select(g => new { Views = g.Count() })
                    .OrderByDescending(r => r.Views)
                    .Skip(100)
                    .Take(10)
                    .ToList(),
            "SELECT count(*) AS n FROM hits WHERE Site = 0 AND Day >= '2026-07-10' AND Day < '2026-07-17' AND NOT IsRefresh AND Title <> '' GROUP BY Title ORDER BY n DESC LIMIT 10 OFFSET 100"
        ),
        new(
            "by-hour",
            (hits, _) =>
                hits.GroupBy(h => new { h.Time.Date, h.Time.Hour })
                    .Select(g => new
                    {
                        g.Key.Hour,
                        Bytes = g.Sum(h => (long)h.Bytes),
                        Slow = g.Count(h => h.LoadMilliseconds > 3000),
                    })
                    .ToList(),
            "SELECT hour(Time), sum(Bytes), count(*) FILTER (LoadMilliseconds > 3000) FROM hits GROUP BY Time::DATE, 1"
        ),
        new(
            "sessions",
            (hits, _) =>
                One(
                    hits.OrderBy(h => h.Time)
                        .Window(h => h.Visitor, w => w.Current.Time - w.Lag(h => h.Time, DateTime.MinValue, 1) > TimeSpan.FromMinutes(30))
                        .Count(isNew => isNew)
                ),
            "SELECT count(*) FROM (SELECT Time - lag(Time) OVER (PARTITION BY Visitor ORDER BY Time) AS gap FROM hits) WHERE gap IS NULL OR gap > INTERVAL 30 MINUTE"
        ),
        new(
            "landing-pages",
            (hits, _) =>
                hits.GroupBy(h => h.Visitor)
                    .Select(g => g.OrderBy(h => h.Id).First().Site)
                    .CountBy(site => site)
                    .OrderByDescending(r => r.Value)
                    .Take(5)
                    .ToList(),
            "SELECT site, count(*) AS n FROM (SELECT arg_min(Site, Id) AS site FROM hits GROUP BY Visitor) GROUP BY 1 ORDER BY n DESC LIMIT 5"
        ),
    ];

    private static T[] One<T>(T value) => [value];
}
