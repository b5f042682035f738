using DryadNet.Outputs;
using DryadNet.Storage.Tests.Files;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>Upserts into a table that is spread over two databases of any kind.</summary>
public abstract partial class SqlTests
{
    [Theory]
    [InlineData(false, false)]
    [InlineData(true, false)]
    [InlineData(true, true)]
    public void RandomUpserts_AgreeWithADictionary_WhicheverDatabaseHasAKey(bool hasVersions, bool startsWithAnAppend)
    {
        var random = new Random(7);
        var options = new UpsertOptions<Change>("Id", "Region")
        {
            DeleteWhen = change => change.Gone,
            NewerBy = hasVersions ? "Version" : null,
        };
        Dictionary<(int, string), Change> expected = [];
        if (startsWithAnAppend)
        {
            expected = Enumerable.Range(0, 20).Select(id => new Change(id, "a", 3, "old", false)).ToDictionary(row => (row.Id, row.Region));
            Scans.Write(new SqlTarget(Table("t")), [.. expected.Values.Chunk(10)]);
        }

        for (int round = 0; round < 4; round++)
        {
            Change[] changes = [.. Enumerable.Range(0, 120).Select(i => Next($"{round} {i}"))];
            Upsert(Table("t"), options, [.. changes.Chunk(25), []]);
            foreach (var same in changes.GroupBy(change => (change.Id, change.Region)))
            {
                Change last = same.OrderBy(change => hasVersions ? change.Version : 0).Last();
                if (!hasVersions || Nullable.Compare(last.Version, expected.GetValueOrDefault(same.Key)?.Version) >= 0)
                {
                    expected[same.Key] = last;
                }
            }

            expected = expected.Where(entry => !entry.Value.Gone).ToDictionary();
            Assert.Equal(expected.Values.OrderBy(row => (row.Id, row.Text)), Read<Change>(Table("t")).OrderBy(row => (row.Id, row.Text)));
        }

        Assert.All(Databases, database => Assert.Equal(["t"], Run(database, ListTables)));
        Assert.All(Databases, database => Assert.NotEmpty(Run(database, "SELECT * FROM t")));

        Change Next(string text) =>
            new(
                random.Next(20),
                ((string[])["a", "A", "a "])[random.Next(3)],
                random.Next(4) == 0 ? null : random.Next(12),
                text,
                random.Next(5) == 0
            );
    }

    [Fact]
    public void Upsert_OfEveryType_FindsItsRowsAgain_AndANewTableHasAPrimaryKey()
    {
        Wide[] rows = Wide.Samples(20);
        var table = new SqlTable(Provider, "t", Databases[0]);
        var options = new UpsertOptions<Wide>(
            "Big",
            "Ratio",
            "Single",
            "Price",
            "Flag",
            "Name",
            "Day",
            "Time",
            "Instant",
            "Clock",
            "Length",
            "Key",
            "Color"
        );
        Upsert(table, options, [.. rows.Select(row => row with { Note = "old" })]);
        Upsert(table, options, rows);
        Upsert(table, options, Array.Empty<Wide>());

        Assert.Equal(rows, Read<Wide>(table).OrderBy(row => row.Id));
        Assert.Throws<DryadException>(() => Scans.Write(new SqlTarget(table), rows[..1]));
    }

    [Fact]
    public void KeysAndVersions_AreComparedAsValues_NotAsTheirSpelling()
    {
        var noon = new DateTime(2025, 1, 31, 12, 0, 0, DateTimeKind.Utc);
        Ordered("decimals", -10m, -9.5m, 9.99m, 10m);
        Ordered("times", noon, noon.AddSeconds(0.5), noon.AddSeconds(1));
        Ordered("instants", new DateTimeOffset(noon).ToOffset(TimeSpan.FromHours(5)), new DateTimeOffset(noon).AddHours(1));

        Upsert(Table("t"), new("Key"), [new Versioned<decimal, int>(1.5m, 1)]);
        Upsert(Table("t"), new("Key"), [new Versioned<decimal, int>(1.500m, 2), new(1.50m, 3)]);
        Assert.Equal([new(1.5m, 3)], Read<Versioned<decimal, int>>(Table("t")));

        // Each version meets every other: as the row's, as the element's, and as that of an earlier element.
        void Ordered<T>(string name, params T[] versions)
        {
            var options = new UpsertOptions<Versioned<int, T>>("Key") { NewerBy = "Version" };
            (T First, T Second)[] pairs = [.. versions.SelectMany(first => versions.Select(second => (first, second)))];
            Versioned<int, T>[] Side(Func<(T First, T Second), T> side, int from) =>
                [.. pairs.Select((pair, i) => new Versioned<int, T>(from + i, side(pair)))];
            Upsert(
                Table(name),
                options,
                [.. Side(pair => pair.First, 0), .. Side(pair => pair.First, 100), .. Side(pair => pair.Second, 100)]
            );
            Upsert(Table(name), options, Side(pair => pair.Second, 0));
            T[] newest = [.. pairs.Select(pair => new[] { pair.First, pair.Second }.Max())];
            Assert.Equal([.. newest, .. newest], Read<Versioned<int, T>>(Table(name)).OrderBy(row => row.Key).Select(row => row.Version));
        }
    }

    [Fact]
    public void Upsert_KeepsOtherColumns_GoesByTheTablesCollation_AndDeletesByKeysAlone()
    {
        Run(
            Databases[0],
            $"{Caseless.Setup} CREATE TABLE t (name {Caseless.Type} PRIMARY KEY, text VARCHAR(9) NOT NULL, extra INTEGER DEFAULT 4); "
                + "INSERT INTO t VALUES ('ann', 'old', 1), ('bo', 'old', 2)"
        );
        var table = new SqlTable(Provider, "t", Databases[0]);
        Upsert(
            table,
            new("name") { DeleteWhen = change => change.Op == 'D' },
            [
                new Captured("ANN", "new", 'U'),
                new("BO", null, 'D'),
                new("cy", "first", 'I'),
                new("Cy", "last", 'U'),
                new("di", "far too long", 'D'),
            ]
        );

        Assert.Equal([("Cy", "last", 4), ("ann", "new", 1)], Read<(string, string, int)>(table).OrderByDescending(row => row.Item3));
    }

    [Fact]
    public void UpsertThatFailsInOneDatabase_LeavesAllAsTheyWere()
    {
        RunInAll("CREATE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR(9) CHECK (name <> 'bad'))");
        Row[] old = [new(1, "a"), new(2, "b")];
        Scans.Write(new SqlTarget(Table("t")), old[..1], old[1..]);

        Scans.Refuses(() => Upsert(Table("t"), new("Id"), [new Row(1, "new"), new(2, "bad"), new(3, "c")]), "database 2 of 2");
        Scans.Refuses(() => Upsert(Table("t"), new("Name"), [new Row(1, null)]), "key 'Name' is null");
        Scans.Refuses(() => Upsert(Table("t"), new("Nmae"), old), "no member 'Nmae'");
        Scans.Refuses(() => Upsert(Table("u"), new("Key") { NewerBy = "Version" }, [new Versioned<int, Color>(1, Color.Red)]), "as text");
        Assert.Equal(old, Read<Row>(Table("t")));
        Assert.All(Databases, database => Assert.Equal(["t"], Run(database, ListTables)));
    }

    [Fact]
    public void UpsertThatIsStagedAndCommittedTwice_ChangesTheTableOnce()
    {
        RunInAll("CREATE TABLE t (id INTEGER, name TEXT)");
        DataSink sink = DataSinks.For(new SqlTarget(Table("t")) { Upsert = new(["Id"], null, null) }, typeof(Row));
        using var job = new StorageJob();
        List<StagedPart> winners = job.Stage(sink, [new Row(1, "a")], [new Row(2, "b")]);
        job.Stage(sink, [new Row(1, "lost")], [new Row(3, "lost")]);
        PreparedOutput prepared = sink.Prepare(winners, job.Attempt());
        prepared.Commit();
        Run(Databases[0], "UPDATE t SET name = 'later'");
        prepared.Commit();

        Assert.Equal(CommitState.Committed, sink.Settle(job.Attempt()));
        sink.Cleanup(job.Attempt());
        Assert.Equal([new(1, "later"), new(2, "b")], Read<Row>(Table("t")));
    }

    [Fact]
    public async Task RacingUpserts_AllLand_AndDoubleNoKey_EvenWithoutAUniqueIndex()
    {
        RunInAll("CREATE TABLE t (id INTEGER, name VARCHAR(9))");
        await Task.WhenAll(
            Enumerable
                .Range(0, 4)
                .Select(job =>
                    Task.Factory.StartNew(
                        () =>
                            Upsert(
                                Table("t"),
                                new("Id") { NewerBy = "Name" },
                                [.. Enumerable.Range(0, 600).Select(id => new Row(id, $"{job}")).Chunk(100 + job)]
                            ),
                        TaskCreationOptions.LongRunning
                    )
                )
        );

        Assert.Equal(Enumerable.Range(0, 600).Select(id => new Row(id, "3")), Read<Row>(Table("t")).OrderBy(row => row.Id));
    }

    protected static SqlTable Upsert<T>(SqlTable table, UpsertOptions<T> options, params T[][] partitions)
    {
        DryadOutput[] outputs = [.. partitions.Select(rows => DryadOutput.UpsertSql(rows.AsQueryable(), table, options))];
        if (options.DeleteWhen is null)
        {
            Scans.Write(outputs[0].Target, partitions);
        }
        else
        {
            Scans.Write(outputs[0].Target, Array.ConvertAll(outputs, output => output.Source.Cast<SqlChange<T>>().ToArray()));
        }

        return table;
    }

    private sealed record Change(int Id, string Region, int? Version, string Text, bool Gone);

    private sealed record Versioned<TKey, TVersion>(TKey Key, TVersion Version);

    private sealed record Captured(string Name, string Text, char Op);
}
