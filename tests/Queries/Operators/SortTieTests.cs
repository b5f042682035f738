namespace DryadNet.Tests.Operators;

/// <summary>A sort orders long runs of equal prefixes by later bytes and later keys, where it can do so without comparing.</summary>
public sealed class SortTieTests : IDisposable
{
    private static readonly string[] Pieces = ["", "\0", "a", "b", "seven..", "eight...", "é", "\uD7FF", "😀", "\uE000", new('x', 300)];
    private static readonly decimal[] Amounts = [0, 1, 1.0m, 0.000001m, 0.0000011m, 0.0000019m, 2.3e12m, 2.4e12m, 9e12m, 1e20m, 2e20m];

    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = Contexts.Create(new DryadOptions { PartitionBytes = 64 << 10 });

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Fact]
    public void TextsAmountsAndNulls_SortAsInLinq()
    {
        var random = new Random(3);
        Row[] rows =
        [
            .. Enumerable
                .Range(0, 12_000)
                .Select(i => new Row(
                    i,
                    i % 50 == 0 ? null : string.Concat(random.GetItems(Pieces, random.Next(4))),
                    random.GetItems(Amounts, 1)[0] * (i % 2 == 0 ? 1 : -1),
                    random.GetItems<long?>([null, long.MinValue, 0, long.MaxValue], 1)[0]
                )),
        ];
        _context.From(rows).WriteJsonLines(_folder["rows.jsonl"]);
        StringComparer ordinal = StringComparer.Ordinal;
        Func<IQueryable<Row>, IQueryable<Row>>[] sorts =
        [
            all => all.OrderBy(row => row.Text, ordinal).ThenByDescending(row => row.Number).ThenBy(row => row.Amount),
            all => all.OrderByDescending(row => row.Amount).ThenByDescending(row => row.Text, ordinal),
            all => all.OrderBy(row => row.Number).ThenBy(row => row.Id % 3).ThenBy(row => row.Text, ordinal).ThenBy(row => -row.Id),
        ];

        Assert.All(
            sorts,
            sort =>
                Assert.Equal(
                    sort(rows.AsQueryable()).Select(row => row.Id),
                    sort(_context.ReadJsonLines<Row>(_folder["rows.jsonl"])).Select(row => row.Id).ToList()
                )
        );
    }

    private sealed record Row(int Id, string? Text, decimal Amount, long? Number);
}
