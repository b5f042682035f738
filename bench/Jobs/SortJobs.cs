using Terasort;

namespace DryadNet.Bench;

/// <summary>A gigabyte of 100-byte records, from file to file. The key is a unique prefix, so line order is key order.</summary>
internal static class SortJobs
{
    private static readonly Job Lines = new("main", "terasort-lines", "terasort.txt")
    {
        DryadNet = (context, work) =>
        {
            work.Source(context.ReadLines(work.Path))
                .OrderBy(line => line.Substring(0, 10), StringComparer.Ordinal)
                .WriteLines(Job.OutputFile);
            return [];
        },
        DuckDB = (duck, work) =>
            duck.Query(
                $"""
                COPY (FROM {DuckDatabase.Lines(work.Path)} ORDER BY line) TO '{Job.OutputFile}'
                (FORMAT csv, HEADER false, DELIMITER '{'\t'}', QUOTE '', ESCAPE '', NEW_LINE '\r\n')
                """
            ),
        CanBeUnordered = true,
        Spark = "terasort",
        Polars = "terasort",
        Plinq = work =>
        {
            File.WriteAllLines(Job.OutputFile, work.Lines().OrderBy(line => line[..10], StringComparer.Ordinal));
            return [];
        },
    };

    public static IEnumerable<Job> All =>
        [
            Lines with
            {
                Name = "terasort-records",
                CanBeUnordered = false,

                // These two read lines either way, and take long.
                Plinq = null,
                Spark = null,
                Polars = null,
                DryadNet = (context, work) =>
                {
                    context.ReadRecords<Record>(work.Path).OrderBy(record => record.Key).WriteRecords(Job.OutputFile);
                    return [];
                },
            },
            Lines,
        ];
}
