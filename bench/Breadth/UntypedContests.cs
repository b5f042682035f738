namespace DryadNet.Bench;

/// <summary>Each query over <see cref="DryadRow"/> beside its twin over a record, on five columns of a file that DuckDB wrote.</summary>
internal static class UntypedContests
{
    private static readonly string[] Keys = ["Status", "Day"];

    public static Contest[] All { get; } =
    [
        .. ((string[])["parquet", "csv", "json"]).SelectMany(format =>
            (Contest[])
                [
                    Twins($"{format}-filter", format, Filter, Filter),
                    Twins($"{format}-group", format, Group, Group),
                    Twins($"{format}-pick", format, Pick, Pick),
                ]
        ),
        new("csv-to-parquet", Convert),
    ];

    private static Contest Twins(
        string name,
        string format,
        Func<IQueryable<DryadRow>, double> untyped,
        Func<IQueryable<Line>, double> typed
    ) =>
        new(
            name,
            purchases =>
            {
                (IQueryable<DryadRow> rows, IQueryable<Line> lines) = (Read<DryadRow>(purchases, format), Read<Line>(purchases, format));
                return new Sides(() => Lap.Of(() => untyped(rows)), () => Lap.Of(() => typed(lines)));
            }
        );

    private static IQueryable<T> Read<T>(Purchases purchases, string format)
    {
        string path = purchases.Input($"narrow.{format}", """(SELECT Customer, Weight, "Day", Status, City FROM t)""", $"FORMAT {format}");
        return format switch
        {
            "csv" => purchases.Context.ReadCsv<T>(path),
            "json" => purchases.Context.ReadJsonLines<T>(path),
            _ => purchases.Context.ReadParquet<T>(path),
        };
    }

    private static double Filter(IQueryable<DryadRow> rows) =>
        rows.Where(r => r.Get<string>("Status") == "Paid" && r.Get<double>("Weight") < 500).Sum(r => r.Get<long>("Customer"));

    private static double Filter(IQueryable<Line> lines) =>
        lines.Where(l => l.Status == "Paid" && l.Weight < 500).Sum(l => (long)l.Customer);

    private static double Group(IQueryable<DryadRow> rows) =>
        rows.GroupBy(r => r.Get<string>("City"))
            .Select(g => g.Max(r => r.Get<int>("Customer")) + g.Average(r => r.Get<double>("Weight")))
            .Sum();

    private static double Group(IQueryable<Line> lines) =>
        lines.GroupBy(l => l.City).Select(g => g.Max(l => l.Customer) + g.Average(l => l.Weight)).Sum();

    private static double Pick(IQueryable<DryadRow> rows) =>
        rows.GroupBy(r => r.Pick(Keys)).Select(g => g.Max(r => r.Get<double>("Weight"))).Sum();

    private static double Pick(IQueryable<Line> lines) =>
        lines.GroupBy(l => new { l.Status, l.Day }).Select(g => g.Max(l => l.Weight)).Sum();

    private static Sides Convert(Purchases purchases)
    {
        (IQueryable<DryadRow> rows, IQueryable<Line> lines) = (Read<DryadRow>(purchases, "csv"), Read<Line>(purchases, "csv"));
        return new Sides(() => Write(rows, "untyped.parquet"), () => Write(lines, "typed.parquet"));

        Lap Write<T>(IQueryable<T> source, string name) =>
            Lap.Of(
                () => source.WriteParquet(purchases.PathOf(name)),
                () =>
                    purchases.Scalar(
                        $"""SELECT sum(hash(Customer::BIGINT, Weight, "Day", Status, City) % 1000) FROM {DuckDatabase.Quote(purchases.PathOf(name))}"""
                    )
            );
    }

    private sealed record Line(int Customer, double Weight, DateOnly Day, string Status, string City);
}
