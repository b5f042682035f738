using System.ComponentModel.DataAnnotations.Schema;

namespace DryadNet.Tests.Formats;

/// <summary>The same seeded rows as a Parquet file with dictionaries, a CSV file, a stored table and a materialized result.</summary>
public sealed class Readings : IDisposable
{
    private static readonly string?[] Places = ["Oslo", "oslo", "Åre", "a place with a rather long name", "x😀y", null, "17", "Ostrava"];

    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = Contexts.Create(new DryadOptions { PartitionBytes = 256 << 10 });
    private readonly DryadContext _tight = Contexts.Create(Contexts.Tight with { PartitionBytes = 256 << 10 });
    private readonly DryadTable<Reading> _materialized;

    public Readings()
    {
        var random = new Random(19);
        double[] odd = [double.NaN, -0.0, 0.0, double.PositiveInfinity];
        Rows =
        [
            .. Enumerable
                .Range(0, 9001)
                .Select(i => new Reading(
                    i,
                    random.NextInt64(-1000, 1000) << 33,
                    random.Next(40),
                    random.Next(9) == 0 ? null : random.Next(5),
                    random.Next(50) == 0 ? odd[random.Next(odd.Length)] : random.Next(-4000, 4000) / 8.0,
                    random.Next(-300, 3000) * 0.25m,
                    new DateOnly(2024, 12, 1).AddDays(random.Next(90)),
                    Places[random.Next(i < 5000 ? 5 : Places.Length)],
                    $"page/{random.Next(100_000)}/{Places[random.Next(Places.Length)]}"
                )),
        ];
        IQueryable<Reading> rows = _context.From(Rows, 2);
        _context
            .Submit(
                DryadOutput.Parquet(rows, _folder["a.parquet"]),
                DryadOutput.Csv(rows, _folder["a.csv"]),
                DryadOutput.Table(rows.AsOrdered(), _folder["table"])
            )
            .Wait();
        _materialized = Parquet.Materialize();
    }

    public Reading[] Rows { get; }

    public IQueryable<Reading> Parquet => _context.ReadParquet<Reading>(_folder["a.parquet"]);

    /// <summary>The query gives LINQ's value or exception on Parquet, with and without room in memory.</summary>
    public void Same(Func<IQueryable<Reading>, object?> query) =>
        Compare(query, Parquet, _tight.ReadParquet<Reading>(_folder["a.parquet"]));

    public void SameEverywhere(Func<IQueryable<Reading>, object?> query) =>
        Compare(query, Parquet, _context.ReadCsv<Reading>(_folder["a.csv"]), _context.GetTable<Reading>(_folder["table"]), _materialized);

    public void Dispose()
    {
        _context.Dispose();
        _tight.Dispose();
        _folder.Dispose();
    }

    private void Compare(Func<IQueryable<Reading>, object?> query, params IQueryable<Reading>[] sources)
    {
        Outcome expected = Outcome.Of(() => query(Rows.AsQueryable()));
        Assert.All(sources, source => Linq.Check(Outcome.Of(() => query(source)).Unwrapped().Difference(expected)));
    }
}

public sealed record Reading(
    int Id,
    long Large,
    int Sensor,
    int? Grade,
    double Level,
    [property: Column(TypeName = "decimal(15,2)")] decimal Price,
    DateOnly Day,
    string? Place,
    string Page
);
