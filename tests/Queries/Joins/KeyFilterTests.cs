namespace DryadNet.Tests.Joins;

/// <summary>The smaller side of a join sends a filter of its keys down the other.</summary>
public sealed class KeyFilterTests(Shop shop) : IClassFixture<Shop>
{
    [Fact]
    public void Filter_PassesAGrouping() =>
        shop.Check(
            t => t.Parts.Where(p => p.Size == 7).Select(p => t.Items.Where(i => i.Part == p.PartId).Sum(i => i.Quantity)),
            """
            Stage 0 (one vertex)
              list Part
            Stage 1
              read Part, columns [PartId, Size], where Size == 7 (about 1,000 rows)
              filter (about 20 rows)
              mark positions
              keep [PartId, position]
            Stage 2 (one vertex)
              list Item
            Stage 3
              read Item, columns [Part, Quantity] (about 12,000 rows)
              read stage 1
              gather all partitions
              filter [Part] by the gathered keys [PartId] (about 240 rows)
              compute value
              partial aggregate [sum] by [Part], hashed
              shuffle [Part, sum] by hash of [Part]
            Stage 4
              read stage 3
              final aggregate [sum] by [Part], hashed (about 20 rows)
              keep [Part, sum]
            Stage 5
              read stage 1
              read stage 4
              gather all partitions
              broadcast outer join on [PartId] (about 20 rows)
              compute value
              compute partition
              sort by [position]
              return to the client
            """
        );

    [Fact]
    public void SideThatKeepsMostKeys_SendsNone() =>
        Assert.DoesNotContain(
            "gathered keys",
            shop.Plan(t => t.Items.Join(t.Parts.Where(p => p.Size > 3), i => i.Part, p => p.PartId, (i, p) => p.Brand)),
            StringComparison.Ordinal
        );

    [Fact]
    public void LeftRowsWithoutAPartner_AreNeverDropped()
    {
        shop.Answers(t => t.Items.Where(i => !t.Parts.Any(p => p.PartId == i.Part && p.Size == 7)).CountBy(i => i.Supplier));
        shop.Answers(t =>
            t.Items.LeftJoin(t.Parts.Where(p => p.Size == 7), i => i.Part, p => p.PartId, (i, p) => p == null).CountBy(b => b)
        );
    }

    [Fact]
    public void KeysThatAreSparseTextsNullOrAbsent_FindTheirRows()
    {
        using var folder = new TempFolder();
        Row[] rows =
        [
            .. Enumerable
                .Range(0, 10_000)
                .Select(i => new Row((i - 5000) * (long.MaxValue / 5001), $"key number {i} of many", i % 999 == 0 ? null : i)),
        ];
        using DryadContext context = Contexts.Create(new DryadOptions { PartitionBytes = 64 << 10 });
        context.From(rows).WriteParquet(folder["rows.parquet"]);
        Func<IQueryable<Row>, IQueryable<Row>, IQueryable<string>>[] joins =
        [
            (all, few) => all.Join(few, a => a.Sparse, b => b.Sparse, (a, _) => a.Text),
            (all, few) => all.Join(few, a => a.Text, b => b.Text, (a, _) => a.Text),
            (all, few) => all.Where(a => few.Any(b => b.Optional == a.Optional)).Select(a => a.Text),
        ];
        IQueryable<Row> stored = context.ReadParquet<Row>(folder["rows.parquet"]);
        foreach (var join in joins)
        {
            foreach (
                Row[] few in (Row[][])
                    [
                        [.. rows.Where((_, i) => i % 333 == 0)],
                        [],
                    ]
            )
            {
                Assert.Equal(join(rows.AsQueryable(), few.AsQueryable()), join(stored, context.From(few)));
            }

            using DryadContext local = DryadContext.Local();
            string plan = join(local.ReadParquet<Row>(folder["rows.parquet"]), local.From(rows[..30])).Explain();
            Assert.True(plan.Contains("by the gathered keys", StringComparison.Ordinal), plan);
        }
    }

    [Fact]
    public void BoundsOfTheKeys_SkipFilesInTheScan()
    {
        using var folder = new TempFolder();
        var log = new JobLog();
        using DryadContext context = DryadContext.Local(new DryadOptions { Progress = log });
        for (int file = 0; file < 4; file++)
        {
            context
                .From(Enumerable.Range(file * 3000, 3000).Select(i => new Row(i, "", i)).ToArray(), 1)
                .WriteParquet(folder[$"{file}.parquet"]);
        }

        log.Reports.Clear();
        long[] wanted = [3001, 5999];
        Assert.Equal(
            9000,
            context.ReadParquet<Row>(folder.Path).Join(context.From(wanted), row => row.Sparse, key => key, (_, key) => key).Sum()
        );
        Assert.InRange(log.Ended.Single().Stages.Max(stage => stage.RecordsRead), 3000, 3010);
    }

    private sealed record Row(long Sparse, string Text, int? Optional);
}
