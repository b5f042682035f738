namespace DryadNet.Tests.Delta;

public sealed class DeltaUpsertTests : DeltaTests
{
    [Fact]
    public void Upsert_RewritesOnlyTheFilesThatHoldChangedKeys()
    {
        Context.From(Items(0, 30), 3).WriteDelta(Table);
        Item[] changes = [new(12, "first"), new(40, "new"), new(12, "last")];
        Context.From(changes, 2).UpsertDelta(Table, new("Id"));
        Assert.Equal([.. Items(0, 12), changes[2], .. Items(13, 17), changes[1]], ById());
        Assert.Equal((string)Actions(0, "add")[1]["path"], (string)Assert.Single(Actions(1, "remove"))["path"]);
    }

    [Theory]
    [InlineData(1, false, false)]
    [InlineData(2, true, false)]
    [InlineData(3, true, true)]
    public void RandomUpserts_LeaveWhatADictionaryHolds(int seed, bool byVersion, bool isPartitioned)
    {
        var random = new Random(seed);
        using DryadContext tight = Contexts.Create(new DryadOptions { MemoryBytes = 1 << 20, PartitionBytes = 64 << 10 });
        var model = new Dictionary<(int, string), Change>();
        var upsert = new UpsertOptions<Change>("Id", "Shop") { DeleteWhen = change => change.Gone, NewerBy = byVersion ? "Version" : null };
        Context.From<Change>([]).WriteDelta(Table, new() { PartitionBy = isPartitioned ? ["Zone"] : [] });
        for (int round = 0; round < 4; round++)
        {
            Change[] changes =
            [
                .. Enumerable
                    .Range(0, 1500)
                    .Select(_ => new Change(
                        random.Next(700),
                        $"shop {random.Next(2)}",
                        random.Next(3),
                        random.Next(5) is > 0 and var version ? version : null,
                        random.Next(6) == 0,
                        [.. Enumerable.Range(0, random.Next(3)).Select(_ => random.Next())]
                    )),
            ];
            tight.From(changes, 3).UpsertDelta(Table, upsert);
            foreach (
                Change change in changes.GroupBy(
                    change => (change.Id, change.Shop),
                    (_, same) => same.OrderBy(change => byVersion ? change.Version : 0).Last()
                )
            )
            {
                if (!byVersion || (change.Version ?? 0) >= (model.GetValueOrDefault((change.Id, change.Shop))?.Version ?? 0))
                {
                    model[(change.Id, change.Shop)] = change;
                    _ = change.Gone && model.Remove((change.Id, change.Shop));
                }
            }

            Assert.Equal(Texts(model.Values), Texts(Read<Change>()));
        }
    }

    [Fact]
    public void Upsert_MakesTheTable_AndEvaluatesItsSourceOnce()
    {
        using DryadContext context = Contexts.InProcess();
        DryadCounter calls = context.Counter("calls");
        IQueryable<Item> counted = context
            .From(Items(0, 5))
            .Map(item =>
            {
                calls.Add();
                return item;
            });
        counted.UpsertDelta(Table, new("Id"));
        counted.UpsertDelta(Table, new("id"));
        Assert.Equal(Items(0, 5), ById());
        Assert.Equal(10, calls.Value);
    }

    [Fact]
    public void FlagThatOnlyMarksDeletions_DoesNotBecomeAColumn()
    {
        Write(Items(0, 3));
        Context
            .From<Flagged>([new(0, null, true), new(1, "kept", false), new(9, null, true)])
            .UpsertDelta(Table, new("Id") { DeleteWhen = row => row.Deleted });
        Assert.Equal([new(1, "kept"), new(2, "item 2")], ById());
        Assert.Empty(Actions(1, "metaData"));
    }

    [Fact]
    public void ColumnsThatNoMemberFills_KeepTheirValues_AlsoWhenTheRowMoves()
    {
        Change[] rows =
        [
            .. Enumerable
                .Range(0, 9000)
                .Select(i => new Change(i, $"shop {i}", i % 2, i % 3 == 0 ? null : i, false, [.. Enumerable.Range(i, i % 4)])),
        ];
        Write(rows, new() { PartitionBy = ["Zone"] });
        int[] moved = [.. Enumerable.Range(0, 9000).Where(i => i % 5 == 0 || i is > 100 and < 200).Reverse()];
        Context
            .From(moved)
            .Select(id => new
            {
                Id = id,
                Zone = id % 3,
                Gone = true,
            })
            .UpsertDelta(Table, new("Id"));
        Assert.Equal(
            Texts(rows.Select(row => moved.Contains(row.Id) ? row with { Zone = row.Id % 3, Gone = true } : row)),
            Texts(Read<Change>())
        );

        Context
            .From([-1])
            .Select(id => new
            {
                Id = id,
                Zone = 0,
                Gone = true,
            })
            .UpsertDelta(Table, new("Id"));
        Assert.Null(Context.ReadDelta<Change>(Table).Single(row => row.Id < 0).Shop);
    }

    [Fact]
    public void RowsThatStay_KeepTheirValuesAndKinds_AndAKeyFindsItsRoundedRow()
    {
        Timed[] rows =
        [
            .. Enumerable
                .Range(0, 20_000)
                .Select(i => new Timed(new DateTime(((long)i * 1000) + 3, (DateTimeKind)(i / 100 % 2)), i % 3 == 0 ? null : i)),
        ];
        Write(rows);
        Context
            .From(rows.Where((_, i) => i % 7 == 0 || i is > 8000 and < 9000))
            .Select(row => new Timed(row.At, -1))
            .UpsertDelta(Table, new("At"));
        Assert.Equal(
            rows.Select((row, i) => (row.At.Ticks - 3, row.At.Kind, i % 7 == 0 || i is > 8000 and < 9000 ? -1 : row.Value)),
            Read<Timed>().OrderBy(row => row.At).Select(row => (row.At.Ticks, row.At.Kind, row.Value))
        );
    }

    [Fact]
    public void RowsInADeletionVector_StayDeleted()
    {
        CopyPublicTable("table-with-dv-small");
        Context.From([4, 9, 20]).UpsertDelta(Table, new("Value") { DeleteWhen = value => value == 4 });
        Assert.Equal([1, 2, 3, 5, 6, 7, 8, 9, 20], Read<int>().Order());
    }

    [Fact]
    public void BadKeys_AreRefused_AndChangeNothing()
    {
        Write(Items(0, 3));
        Fails("no member 'Key'", () => Context.From(Items(0, 1)).UpsertDelta(Table, new("Key")));
        Fails("key 'Name' is null", () => Context.From<Item>([new(1, null)]).UpsertDelta(Table, new("Name")));
        Assert.Equal(2, Folder.Files().Length);
    }

    [Fact]
    public void RacingUpsertsOfOneKey_EachLandOrFailCleanly()
    {
        Write(Items(0, 3));
        int landed = Enumerable
            .Range(0, 4)
            .AsParallel()
            .WithDegreeOfParallelism(4)
            .Count(i =>
            {
                Exception error = Record.Exception(() => Context.From(Items(2, 2, $"job {i}")).UpsertDelta(Table, new("Id")));
                Assert.Contains("conflict", error?.Message ?? "no conflict");
                return error is null;
            });
        Item[] rows = ById();
        Assert.Equal([.. Items(0, 2), .. Items(2, 2, rows[2].Name[..5])], rows);
        Assert.Equal((true, false), (File.Exists(Log(landed)), File.Exists(Log(landed + 1))));
    }

    private static IEnumerable<string> Texts(IEnumerable<Change> rows) => rows.Select(row => $"{row} {string.Join(',', row.Tags)}").Order();

    public sealed record Change(int Id, string Shop, int Zone, long? Version, bool Gone, int[] Tags);

    public sealed record Flagged(long Id, string Name, bool Deleted);

    public sealed record Timed(DateTime At, int? Value);
}
