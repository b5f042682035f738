namespace DryadNet.Bench;

/// <summary>One request in the log of a web analytics service.</summary>
internal sealed record Hit(
    long Id,
    DateTime Time,
    DateOnly Day,
    int Site,
    long Visitor,
    int Address,
    int Region,
    short Browser,
    short System,
    short Campaign,
    short SearchEngine,
    string SearchPhrase,
    string Url,
    string Referer,
    string Title,
    string Phone,
    string Language,
    short ScreenWidth,
    short ScreenHeight,
    short WindowWidth,
    short WindowHeight,
    bool IsRefresh,
    bool IsDownload,
    int? LoadMilliseconds,
    long UrlHash,
    long RefererHash,
    int Bytes,
    double Score
)
{
    /// <summary>SQL for a log of so many rows, in the order of time. Sites, visitors, pages and phrases are skewed, and most rows have no phrase.</summary>
    public static string Generating(int rows) =>
        $"""
            WITH words AS (SELECT string_split('news sport weather cheap flights hotel Berlin Paris review google maps video music recipe
            football bank login price phone cinema train jobs school garden погода новости über café', ' ') AS w),
            draws AS (SELECT i, (pow((hash(i, 1) % 1000000) / 1e6, 4) * 3000)::INT AS site,
                (pow((hash(i, 2) % 1000000) / 1e6, 3) * {rows / 5})::BIGINT AS page,
                hash((pow((hash(i // 3, 3) % 100000000) / 1e8, 2) * {rows / 5})::BIGINT) >> 2 AS visitor,
                (pow((hash(i, 4) % 1000000) / 1e6, 3) * {rows / 10})::BIGINT AS phrase, hash(i, 5) AS a, hash(i, 6) AS b,
                TIMESTAMP '2026-07-01' + to_seconds(i * 2678400 // {rows}) AS time FROM range({rows}) AS t(i)),
            texts AS (SELECT draws.*, replace(w[(hash(page, 1) % 27)::INT + 1], chr(10), '-') AS first, w[(hash(page, 2) % 13)::INT + 1] AS second,
                w[(hash(phrase, 1) % 13)::INT + 1] || ' ' || w[(hash(phrase, 2) % 13)::INT + 15] || ' ' || phrase % 5000 AS asked FROM draws, words)
            SELECT (hash(i, 7) >> 1)::BIGINT AS Id, time AS Time, time::DATE AS Day, site AS Site, visitor::BIGINT AS Visitor,
                (hash(visitor, 1) >> 33)::INT AS Address, (pow((visitor % 1000) / 1e3, 3) * 400)::INT AS Region,
                (visitor % 23)::SMALLINT AS Browser, (visitor % 11)::SMALLINT AS System,
                (CASE WHEN a % 60 = 0 THEN b % 18 + 1 ELSE 0 END)::SMALLINT AS Campaign,
                (CASE WHEN a % 8 = 1 THEN b % 9 + 1 ELSE 0 END)::SMALLINT AS SearchEngine,
                CASE WHEN a % 8 = 1 THEN asked ELSE '' END AS SearchPhrase,
                'https://www.site' || page % 3000 || '.example/' || first || '/' || second || '?item=' || page AS Url,
                CASE WHEN b % 5 = 0 THEN '' ELSE 'https://' || second || (a // 7) % 200 || '.example/from/' || b % 100000 END AS Referer,
                upper(second[1]) || second[2:] || ' and ' || first || ', page ' || page % 20000 AS Title,
                CASE WHEN visitor % 16 = 0 THEN 'Model ' || visitor % 140 ELSE '' END AS Phone,
                ['en', 'de', 'ru', 'fr', 'nb'][(visitor % 5)::INT + 1] AS Language,
                (800 + visitor % 9 * 160)::SMALLINT AS ScreenWidth, (600 + visitor % 9 * 90)::SMALLINT AS ScreenHeight,
                (600 + a % 900)::SMALLINT AS WindowWidth, (400 + b % 500)::SMALLINT AS WindowHeight,
                a % 13 = 0 AS IsRefresh, a % 301 = 0 AS IsDownload, CASE WHEN b % 7 = 0 THEN NULL ELSE (a % 4000)::INT END AS LoadMilliseconds,
                (hash(page) >> 1)::BIGINT AS UrlHash, (hash(b % 100000) >> 1)::BIGINT AS RefererHash, (b % 90000)::INT AS Bytes,
                (a % 100000) / 1e3 AS Score
            FROM texts ORDER BY i
            """;
}
