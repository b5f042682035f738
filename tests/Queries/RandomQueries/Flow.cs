namespace DryadNet.Tests.RandomQueries;

/// <summary>What the semantics promise about the order of a query's elements.</summary>
internal enum Order
{
    Unspecified,

    /// <summary>LINQ's, but after a grouping or join, so a stored table may give it up.</summary>
    Mixed,

    /// <summary>LINQ's, until an operator that groups or joins makes it <see cref="Mixed"/>.</summary>
    Specified,

    /// <summary>LINQ's, and it comes from OrderBy, so a stored table keeps it through grouping and joining.</summary>
    Sorted,

    /// <summary>LINQ's from here on.</summary>
    Pinned,
}

/// <summary>A random query so far.</summary>
internal sealed record Flow(IQueryable Query, Kind Kind, Order Order)
{
    public static Flow Of<T>(IQueryable<T> query, Kind<T> kind, Order order) => new(query.Inline(), kind, order);
}

/// <summary>The data and the captured values of one run.</summary>
/// <param name="Main">The numbers that the elements of the first source are made from.</param>
/// <param name="Other">The same for second operands.</param>
/// <param name="Modulus">About how many distinct keys there are.</param>
/// <param name="Count">For Take, Skip and the like.</param>
internal sealed record Input(int[] Main, int[] Other, int Modulus, int Count)
{
    public static Input Random(Random random, int size)
    {
        int range = Math.Max(6, size / random.Next(1, 4));
        int[] main = Numbers(size);
        switch (random.Next(8))
        {
            case 0:
                Array.Sort(main);
                break;
            case 1:
                main = [.. main.OrderDescending()];
                break;
            case 2:
                main = [.. main.Select(n => random.Next(10) == 0 ? n : 5)];
                break;
        }

        return new(
            main,
            Numbers(random.Next(6) == 0 ? 0 : random.Next(range + 2)),
            random.Next((range / 2) + 1, range + 1),
            random.Next(-1, size + 2)
        );

        int[] Numbers(int count) => [.. Enumerable.Range(0, count).Select(_ => random.Next(-range / 4, range))];
    }

    public override string ToString() =>
        $"main [{string.Join(", ", Main)}], other [{string.Join(", ", Other)}], modulus {Modulus}, count {Count}";
}

/// <summary>Where a run's sources come from: a context, or LINQ to Objects if there is none.</summary>
internal class Sources(DryadContext? context, int? partitions, TempFolder folder)
{
    public virtual IQueryable<T> From<T>(T[] elements) => context?.From(elements, partitions) ?? elements.AsQueryable();

    public virtual IQueryable<T> Second<T>(T[] elements) => context?.From(elements, (partitions % 4) + 1) ?? elements.AsQueryable();

    public IQueryable<long> Range(long start, int count) =>
        context?.Range(start, count, partitions) ?? Enumerable.Range(0, count).Select(i => start + i).AsQueryable();

    public IQueryable<T> Stored<T>(IQueryable<T> query) => context is null ? query : query.ToDryadTable(folder[$"{Guid.NewGuid():N}"]);

    public IQueryable<string> Lines(string name, string[] lines) =>
        context?.ReadLines(folder.Write(name, string.Concat(lines.Select(line => line + "\n")))) ?? lines.AsQueryable();
}
