namespace DryadNet.Bench;

internal static class WordCountJob
{
    public static Job Job { get; } =
        new("main", "wordcount", "wordcount.txt")
        {
            DryadNet = (context, work) =>
                work.Source(context.ReadLines(work.Path))
                    .SelectMany(line => line.Split(' '))
                    .GroupBy(word => word)
                    .Select(g => new { Word = g.Key, Count = g.Count() })
                    .OrderByDescending(c => c.Count)
                    .ThenBy(c => c.Word, StringComparer.Ordinal)
                    .Take(10)
                    .AsEnumerable()
                    .Select(c => new object[] { c.Word, c.Count }),
            DuckDB = (duck, work) =>
                duck.Query(
                    $"""
                    SELECT word, count(*) n FROM (SELECT unnest(string_split(line, ' ')) word FROM {DuckDatabase.Lines(work.Path)})
                    GROUP BY word ORDER BY n DESC, word LIMIT 10
                    """
                ),
            CanBeUnordered = true,
            Spark = "wordcount",
            Polars = "wordcount",
            Plinq = work =>
                work.Lines()
                    .SelectMany(line => line.Split(' '))
                    .GroupBy(word => word)
                    .Select(g => (Word: g.Key, Count: g.Count()))
                    .OrderByDescending(c => c.Count)
                    .ThenBy(c => c.Word, StringComparer.Ordinal)
                    .Take(10)
                    .AsEnumerable()
                    .Select(c => new object[] { c.Word, c.Count }),
        };
}
