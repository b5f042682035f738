using System.Globalization;

namespace DryadNet.Bench;

/// <summary>A row of groupby.csv.</summary>
internal sealed record Sale(int Id, string Category, double Amount)
{
    public static string Table(Workload work) =>
        DuckDatabase.Csv(work.Path, "id: 'INT', category: 'VARCHAR', amount: 'DOUBLE'", "header = true, delim = ','");

    public static ParallelQuery<Sale> Read(Workload work) =>
        work.Lines(skip: 1)
            .Select(line => line.Split(','))
            .Select(f => new Sale(int.Parse(f[0], CultureInfo.InvariantCulture), f[1], double.Parse(f[2], CultureInfo.InvariantCulture)));
}
