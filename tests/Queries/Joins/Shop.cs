using System.Text.RegularExpressions;

namespace DryadNet.Tests.Joins;

public sealed record Nation(int NationId, string Name);

public sealed record Customer(int CustomerId, int Nation, string Segment);

public sealed record Order(long OrderId, int Customer, DateOnly Day, int? Coupon);

public sealed record Item(long Order, int Part, int Supplier, int Quantity);

public sealed record Part(int PartId, string Brand, int Size);

public sealed record Tables(
    IQueryable<Nation> Nations,
    IQueryable<Customer> Customers,
    IQueryable<Order> Orders,
    IQueryable<Item> Items,
    IQueryable<Part> Parts
);

/// <summary>A small star schema in Parquet files, so that plans rest on real statistics.</summary>
public sealed partial class Shop : IDisposable
{
    private static readonly Tables InMemory = new(
        Rows(20, i => new Nation(i, $"nation {i}")),
        Rows(600, i => new Customer(i, Draw(i, 1, 20), $"segment {Draw(i, 2, 5)}")),
        Rows(3000, i => new Order(i, Draw(i, 3, 500), new DateOnly(2020, 1, 1).AddDays(Draw(i, 4, 1000)), i % 4 == 0 ? i % 50 : null)),
        Rows(12000, i => new Item(i / 4, Draw(i, 5, 1000), Draw(i, 6, 3), Draw(i, 7, 50))),
        Rows(1000, i => new Part(i, $"brand {Draw(i, 8, 25)}", Draw(i, 9, 50)))
    );

    // Only a side of a few hundred rows is broadcast.
    private static readonly DryadOptions Options = new() { PartitionBytes = 8 << 10, Parallelism = 2 };

    private readonly TempFolder _folder = new();

    public Shop()
    {
        using DryadContext context = DryadContext.Local();
        void Write<T>(IQueryable<T> rows) => context.From(rows.ToArray(), 1).WriteParquet(PathOf<T>());
        Write(InMemory.Nations);
        Write(InMemory.Customers);
        Write(InMemory.Orders);
        Write(InMemory.Items);
        Write(InMemory.Parts);
    }

    /// <summary>Asserts that a query gives LINQ's sequence, with room to spare and when it spills.</summary>
    public void Answers<T>(Func<Tables, IQueryable<T>> query)
    {
        Outcome expected = Outcome.Of(() => query(InMemory), ordered: true);
        foreach (DryadOptions options in (DryadOptions[])[Options, Options with { MemoryBytes = 64 << 10 }])
        {
            using DryadContext context = Contexts.Create(options);
            Linq.Check(Outcome.Of(() => query(Open(context)), ordered: true).Difference(expected));
        }
    }

    /// <summary>Asserts a query's answers, and its whole plan but for the text of its lambdas and paths.</summary>
    public void Check<T>(Func<Tables, IQueryable<T>> query, string plan)
    {
        Answers(query);
        string actual = Plan(query);
        Assert.True(plan == actual, $"The plan is:\n{actual}\n");
    }

    public string Plan<T>(Func<Tables, IQueryable<T>> query)
    {
        using DryadContext context = DryadContext.Local(Options);
        return Lambdas().Replace(Paths().Replace(query(Open(context)).Explain(), "$1"), "").TrimEnd();
    }

    public Tables Open(DryadContext context)
    {
        IQueryable<T> Read<T>() => context.ReadParquet<T>(PathOf<T>());
        return new(Read<Nation>(), Read<Customer>(), Read<Order>(), Read<Item>(), Read<Part>());
    }

    public void Dispose() => _folder.Dispose();

    private static IQueryable<T> Rows<T>(int count, Func<int, T> make) => Enumerable.Range(0, count).Select(make).ToArray().AsQueryable();

    private static int Draw(int row, int stream, int values) => (int)(Vertex.StableHash.Of((ulong)((row * 16) + stream)) % (ulong)values);

    [GeneratedRegex(@"ReadParquet\([^)]*?(\w+)\.parquet\)")]
    private static partial Regex Paths();

    [GeneratedRegex(@": .*?(?= \(about [\d,]+ rows?\)$|$)", RegexOptions.Multiline)]
    private static partial Regex Lambdas();

    private string PathOf<T>() => Path.Combine(_folder.Path, $"{typeof(T).Name}.parquet");
}
