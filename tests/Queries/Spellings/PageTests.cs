namespace DryadNet.Tests.Spellings;

/// <summary>A page of whole rows finds its last key first, and reads the other columns only where that leaves rows.</summary>
public sealed class PageTests(OrderFiles files) : IClassFixture<OrderFiles>
{
    private const string Skips = "skip what lies beyond the cutoff";

    [Fact]
    public void Page_HasLinqsRows_WithTiesNullsAndNaN()
    {
        foreach ((int skipped, int count) in ((int, int)[])[(0, 1), (40, 10), (0, 395), (0, 400), (390, 20)])
        {
            Page(orders => orders.OrderByDescending(o => o.Id));
            Page(orders => orders.OrderBy(o => o.Shop).ThenByDescending(o => o.Note));
            Page(orders => orders.OrderByDescending(o => o.Shop));
            Page(orders => orders.OrderByDescending(o => o.Price));
            Page(orders => orders.Where(o => o.Id % 3 == 0).OrderBy(o => o.Id));

            void Page(Func<IQueryable<Order>, IQueryable<Order>> sort) =>
                Assert.Contains(Skips, files.Check(orders => sort(orders).Skip(skipped).Take(count)));
        }
    }

    [Fact]
    public void RowGroupsBeyondTheCutoff_AreNotDecoded()
    {
        // No note of the early orders can be read as the number that it is declared to be.
        using var folder = new TempFolder();
        foreach (int part in (int[])[0, 1])
        {
            files
                .Context.From(OrderFiles.Rows[(part * 100)..][..100].Select(o => o with { Note = part == 0 ? "none" : "7" }), 1)
                .WriteParquet(Path.Combine(folder.Path, $"{part}.parquet"));
        }

        IQueryable<Numbered> latest = files
            .Context.ReadParquet<Numbered>(Path.Combine(folder.Path, "*.parquet"))
            .OrderByDescending(o => o.Id);
        Assert.All(latest.Take(100), order => Assert.Equal(7, order.Note));
        Assert.ThrowsAny<DryadException>(() => latest.Take(101).ToList());
        Assert.Single(latest.Take(1).Explain().Split('\n'), line => line.TrimStart().StartsWith("list"));
    }

    [Fact]
    public void NarrowRows_LongPagesAndKeysWithoutBounds_AreReadOnce()
    {
        Assert.DoesNotContain(Skips, files.Check(orders => orders.OrderBy(o => o.Shop).Take(5).Select(o => o.Id)));
        Assert.DoesNotContain(Skips, files.Check(orders => orders.OrderBy(o => o.Id).Take(5000)));
        Assert.DoesNotContain(Skips, files.Check(orders => orders.OrderBy(o => o.Price).Take(20)));
        Assert.DoesNotContain(Skips, files.Check(orders => orders.OrderBy(o => o.Note).Take(5)));
    }

    [Fact]
    public void ValueThatThrowsBeyondThePage_StillThrows() =>
        files.Check(orders => orders.Select(o => new { o, Share = 10 / (o.Id - 399) }).OrderBy(row => row.o.Id).Take(5));

    private sealed record Numbered(int Id, int Note, double Price);
}
