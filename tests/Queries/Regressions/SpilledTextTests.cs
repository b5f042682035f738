using System.Globalization;

namespace DryadNet.Tests.Regressions;

/// <summary>Texts too long to be inline, through every operator that holds rows, with a heavy key and too little memory.</summary>
public sealed class SpilledTextTests : IDisposable
{
    private static readonly string[] Lines =
    [
        .. Enumerable.Range(0, 12_000).Select(i => $"{Key(i % 3 == 0 ? 0 : i % 5000)},the value of row {i},{i}"),
    ];

    private static readonly string[] Others = [.. Enumerable.Range(0, 3000).Select(i => $"{Key(2 * i)},the other row numbered {i},{i}")];

    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void LeftJoin_WithAHeavyRightKey_KeepsUnmatchedRows() =>
        Check(
            (rows, others) =>
                others.LeftJoin(rows, o => o.Key, r => r.Key, (o, r) => o.Value + (r == null ? "" : r.Value)).Order(StringComparer.Ordinal)
        );

    [Fact]
    public void RightJoin_InOrder_IsInLinqsOrder() =>
        Check(
            (rows, others) =>
                others.AsOrdered().RightJoin(rows.AsOrdered(), o => o.Key, r => r.Key, (o, r) => r.Value + (o == null ? "" : o.Value))
        );

    [Fact]
    public void BroadcastJoin_ThatDoesNotFit_GivesEveryPair() =>
        Check(
            (rows, others) =>
                others.Join(rows.Broadcast(), o => o.Key, r => r.Key, (o, r) => o.Value + r.Value).Order(StringComparer.Ordinal)
        );

    [Fact]
    public void MergeJoin_WithALongRun_GivesEveryPair() =>
        Check(
            (rows, others) =>
                others
                    .OrderBy(o => o.Key, StringComparer.Ordinal)
                    .AssumeOrderedBy(o => o.Key, StringComparer.Ordinal)
                    .LeftJoin(
                        rows.OrderBy(r => r.Key, StringComparer.Ordinal),
                        o => o.Key,
                        r => r.Key,
                        (o, r) => o.Value + (r == null ? "" : r.Value)
                    )
        );

    [Fact]
    public void GroupJoin_WithAGroupLargerThanMemory_KeepsItsOrder() =>
        Check(
            (rows, others) =>
                others
                    .AsOrdered()
                    .GroupJoin(rows, o => o.Key, r => r.Key, (o, g) => o.Value + string.Join('|', g.Select(r => r.Value + o.Number)))
        );

    [Fact]
    public void GroupBy_WithFirstAndLast_KeepsTheirOrder() =>
        Check(
            (rows, _) =>
                rows.GroupBy(r => r.Key)
                    .Select(g => g.Key + g.First().Value + g.Last().Value + g.Sum(r => r.Number))
                    .Order(StringComparer.Ordinal)
        );

    [Fact]
    public void SetOperators_KeepTheFirstDuplicate() =>
        Check(
            (rows, others) =>
                rows.AsOrdered().ExceptBy(others.Skip(1).Select(o => o.Key), r => r.Key).UnionBy(others, r => r.Key).Select(r => r.Value)
        );

    [Fact]
    public void PositionalOperators_KeepTheirTexts() =>
        Check(
            (rows, others) =>
                rows.Reverse().Zip(others, (r, o) => new { r.Key, o.Value }).Chunk(7).Select(chunk => chunk[0].Key + chunk.Last().Value)
        );

    [Fact]
    public void TopK_WithLazyMembers_KeepsItsTexts() =>
        Check(
            (rows, _) =>
                rows.OrderByDescending(r => r.Key, StringComparer.Ordinal)
                    .Select(r => new { r.Number, Copies = Enumerable.Range(0, 2).Select(i => r.Value + i) })
                    .Take(900)
                    .OrderBy(r => r.Number % 10)
                    .Select(r => string.Concat(r.Copies))
        );

    private static string Key(int number) => $"a rather long key {number}";

    private static IQueryable<Row> Parse(IQueryable<string> lines) =>
        lines
            .Select(line => line.Split(','))
            .Select(fields => new Row(fields[0], fields[1], int.Parse(fields[2], CultureInfo.InvariantCulture)));

    private void Check(Func<IQueryable<Row>, IQueryable<Row>, IQueryable<string>> query)
    {
        List<string> expected = [.. query(Parse(Lines.AsQueryable()), Parse(Others.AsQueryable()))];
        string lines = _folder.Write("a.txt", string.Join('\n', Lines)),
            others = _folder.Write("b.txt", string.Join('\n', Others));
        foreach (long partitionBytes in (long[])[40 << 10, 64 << 20])
        {
            using DryadContext context = Contexts.Create(Contexts.Tight with { MemoryBytes = 64 << 10, PartitionBytes = partitionBytes });
            Assert.Equal(expected, query(Parse(context.ReadLines(lines)), Parse(context.ReadLines(others))));
        }
    }

    private sealed record Row(string Key, string Value, int Number);
}
