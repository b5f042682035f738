namespace DryadNet.Tests.Spellings;

public enum Stage : byte
{
    Open,
    Paid,
    Sent,
}

public sealed record Order(int Id, int? Shop, string Note, Stage Stage, double Price);

/// <summary>Orders in four Parquet files of ascending ids, with nulls and ties in every other column.</summary>
public sealed class OrderFiles : IDisposable
{
    private static readonly string[] Notes = ["a", "A", null, "", "größer", "longer than fifteen bytes", "b"];
    private readonly TempFolder _folder = new();

    public OrderFiles()
    {
        foreach ((int index, Order[] part) in Rows.Chunk(100).Index())
        {
            Context.From(part, 1).WriteParquet(Path.Combine(_folder.Path, $"{index}.parquet"));
        }
    }

    public static Order[] Rows { get; } =
    [
        .. Enumerable
            .Range(0, 400)
            .Select(i => new Order(
                i,
                i % 9 == 0 ? null : i % 5,
                Notes[i % Notes.Length],
                (Stage)(i % 3),
                i % 50 == 0 ? double.NaN : i % 4
            )),
    ];

    public DryadContext Context { get; } = DryadContext.Local();

    public IQueryable<Order> Orders => Context.ReadParquet<Order>(Path.Combine(_folder.Path, "*.parquet"));

    /// <summary>Asserts that the query gives or throws what LINQ to Objects does, and returns its plan.</summary>
    public string Check<T>(Func<IQueryable<Order>, IQueryable<T>> query)
    {
        Linq.Check(
            Outcome
                .Of(() => query(Orders), ordered: true)
                .Unwrapped()
                .Difference(Outcome.Of(() => query(Rows.AsQueryable()), ordered: true))
        );
        return query(Orders).Explain();
    }

    /// <summary>As <see cref="Check"/> for a filter, and returns what the source is told.</summary>
    public string Pushed(System.Linq.Expressions.Expression<Func<Order, bool>> filter) =>
        System
            .Text.RegularExpressions.Regex.Match(Check(orders => orders.Where(filter).Select(o => o.Id)), @"\], where (.*?)( \(~.*)?\n")
            .Groups[1]
            .Value;

    public void Dispose()
    {
        Context.Dispose();
        _folder.Dispose();
    }
}
