using System.ComponentModel.DataAnnotations.Schema;
using System.Data.Common;
using System.Linq.Expressions;
using DryadNet.Outputs;
using DryadNet.Storage.Sql;
using DryadNet.Storage.Tests.Files;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>What holds for a table spread over two databases of any kind.</summary>
public abstract partial class SqlTests
{
    protected abstract DbProviderFactory Provider { get; }

    protected abstract string[] Databases { get; }

    protected abstract string ListTables { get; }

    /// <summary>The type of a text column whose comparisons ignore case, after any statement that it needs.</summary>
    protected abstract (string Setup, string Type) Caseless { get; }

    [Fact]
    public void EveryType_ComesBack_FromBothDatabases()
    {
        Wide[] rows = Wide.Samples(3000);
        Scans.Write(new SqlTarget(Table("wide")), rows[..1000], rows[1000..2500], rows[2500..], []);

        Assert.Equal(rows, Read<Wide>(Table("wide")).OrderBy(row => row.Id));
        Assert.All(Databases, database => Assert.Equal(["1500"], Run(database, "SELECT COUNT(*) FROM wide")));
        Assert.All(Databases, database => Assert.Equal(["wide"], Run(database, ListTables)));
    }

    [Fact]
    public void VerticesAndCommitsThatRunTwice_AppendEachRowOnce()
    {
        DataSink sink = DataSinks.For(new SqlTarget(Table("t")), typeof(Row));
        Row[][] partitions =
        [
            [new(1, "a")],
            [new(2, "b"), new(3, null)],
        ];
        using var first = new StorageJob();
        using var second = new StorageJob();
        List<StagedPart> parts = first.Stage(sink, partitions);
        second.Stage(sink, partitions);
        using (PartWriter<Row> killed = sink.Open<Row>(0, second.Attempt()))
        {
            killed.Write([.. Enumerable.Repeat(new Row(9, new string('x', 1000)), 3000)]);
        }

        PreparedOutput prepared = sink.Prepare(parts, first.Attempt());
        Assert.DoesNotContain("t", Run(Databases[0], ListTables));
        prepared.Commit();
        prepared.Commit();
        sink.Prepare(second.Stage(sink, partitions), second.Attempt()).Commit();
        sink.Cleanup(first.Attempt());

        Assert.Equal(partitions.SelectMany(rows => rows), Read<Row>(Table("t")));
        Assert.All(Databases, database => Assert.Equal(["t"], Run(database, ListTables)));
    }

    [Fact]
    public void BrokenConstraintInOneDatabase_LeavesAllAsTheyWere()
    {
        RunInAll("CREATE TABLE t (name TEXT, extra INTEGER DEFAULT 4, id INTEGER PRIMARY KEY); INSERT INTO t VALUES ('old', 0, 1)");

        DryadException error = Assert.Throws<DryadException>(() =>
            Scans.Write(new SqlTarget(Table("t")), [new Row(2, "a")], [new Row(1, "b")])
        );
        Assert.Contains("'t' in database 2 of 2", error.Message);
        Assert.Equal([new(1, "old"), new(1, "old")], Read<Row>(Table("t")));
        Assert.All(Databases, database => Assert.Equal(["t"], Run(database, ListTables)));
    }

    [Fact]
    public void Writing_WhileTheSameDatabaseIsBeingRead_DoesNotWait()
    {
        var table = new SqlTable(Provider, "t", Databases[0]);
        Scans.Write(new SqlTarget(table), [.. Enumerable.Range(0, 5000).Select(i => new Row(i, "a"))]);
        var source = new SqlSource<Row>(table);
        DataSink sink = DataSinks.For(new SqlTarget(table), typeof(Row));
        using var job = new StorageJob();
        List<StagedPart> parts;
        using (SplitReader reader = source.Open(job.List(source)[0], StorageJob.Everything(source), job.Attempt()))
        {
            Assert.InRange(reader.Read(), 1, 4999);
            parts = job.Stage(sink, [new Row(-1, "b")]);
        }

        sink.Prepare(parts, job.Attempt()).Commit();
        sink.Cleanup(job.Attempt());
        Assert.Equal(5001, Read<Row>(table).Count);
    }

    [Theory]
    [InlineData("Count")]
    [InlineData("note")]
    [InlineData("Time")]
    [InlineData("Key")]
    public void PartitionColumn_WithNullsAndRepeats_LosesNoRow(string column)
    {
        Wide[] rows = Wide.Samples(200);
        Scans.Write(new SqlTarget(Table("wide")), rows[..100], rows[100..]);
        var source = new SqlSource<Wide>(new SqlTable(Provider, "wide", Databases) { PartitionColumn = column });
        using var job = new StorageJob(partitionBytes: 5000);
        IReadOnlyList<Split> splits = job.List(source);

        Assert.InRange(splits.Count, 6, 14);
        Assert.Equal(rows, job.Read<Wide>(source, splits).SelectMany(part => part).OrderBy(row => row.Id));
    }

    [Fact]
    public void Conditions_NeverDropAMatch()
    {
        Wide[] rows = Wide.Samples(30);
        var table = new SqlTable(Provider, "wide", Databases[0]);
        Scans.Write(new SqlTarget(table), rows);
        var source = new SqlSource<Wide>(table);
        ParameterExpression row = Expression.Parameter(typeof(Wide));
        foreach (
            (string member, object value) in new (string, object)[]
            {
                ("Count", 7),
                ("Count", null),
                ("Ratio", 1.0),
                ("Ratio", double.NaN),
                ("Single", rows[7].Single),
                ("Price", 10m),
                ("Note", "plain"),
                ("Note", "a\0"),
                ("Flag", true),
                ("Day", rows[9].Day),
                ("Time", rows[9].Time),
                ("Time", rows[9].Time.AddTicks(1)),
                ("Instant", rows[1].Instant),
                ("Key", rows[4].Key),
                ("Color", Color.Green),
            }
        )
        {
            foreach (ExpressionType comparison in value is string or bool or Enum ? Scans.Comparisons[..2] : Scans.Comparisons)
            {
                Expression left = Expression.Property(row, member);
                var holds = Expression
                    .Lambda<Func<Wide, bool>>(Expression.MakeBinary(comparison, left, Expression.Constant(value, left.Type)), row)
                    .Compile();
                Assert.Empty(
                    rows.Where(holds)
                        .Select(match => match.Id)
                        .Except(Scans.Column<int>(source, "Id", Scans.Where(source, member, comparison, value)))
                );
            }
        }

        FieldComparison few = Scans.Where(source, "Id", ExpressionType.LessThan, 2),
            plain = Scans.Where(source, "Name", ExpressionType.Equal, "plain");
        FieldComparison ours = Scans.Where(source, "Name", ExpressionType.NotEqual, "x");
        Assert.Equal([0, 1, 2, 12, 22], Scans.Column<int>(source, "Id", new AnyOf(few, plain)).Order());
        Assert.Equal([0, 1], Scans.Column<int>(source, "Id", new AnyOf(plain, ours), new AllOf(ours, few)).Order());
    }

    [Fact]
    public void CollationThatIgnoresCase_KeepsTheMeaningOfCSharp()
    {
        RunInAll($"{Caseless.Setup} CREATE TABLE t (id INTEGER, name {Caseless.Type})");
        Row[] rows = [new(1, "ann"), new(2, "ANN"), new(3, null), new(4, "Bo"), new(5, "bo"), new(6, "cy")];
        Scans.Write(new SqlTarget(Table("t")), rows);
        var source = new SqlSource<Row>(new SqlTable(Provider, "t", Databases) { PartitionColumn = "name" });

        Assert.Superset(
            new HashSet<int> { 2, 3, 4, 5, 6 },
            Scans.Column<int>(source, "Id", Scans.Where(source, "Name", ExpressionType.NotEqual, "ann")).ToHashSet()
        );
        Assert.Contains(1, Scans.Column<int>(source, "Id", Scans.Where(source, "Name", ExpressionType.Equal, "ann")));
        Assert.Equal(rows, StorageJob.ReadAll<Row>(source, partitionBytes: 1).OrderBy(row => row.Id));
    }

    [Fact]
    public void NamesAndValuesWithQuotes_StayText()
    {
        RunInAll("CREATE TABLE other (id INTEGER)");
        SqlTable table = Table("x\"; DROP TABLE other; -- @p0 '");
        Odd[] rows = [new("'); DROP TABLE other; --", [0, 92, 255]), new("\\.", [])];
        Scans.Write(new SqlTarget(table), rows);
        var source = new SqlSource<Odd>(table);

        Assert.Equivalent(rows, Read<Odd>(table), strict: true);
        Assert.Single(Scans.Column<byte[]>(source, "Bytes", Scans.Where(source, "Text", ExpressionType.Equal, rows[0].Text)));
        Assert.Contains("other", Run(Databases[0], ListTables));
    }

    [Fact]
    public void ExistingColumns_DecideHowEnumsAreStored()
    {
        RunInAll("CREATE TABLE t (as_number INTEGER, as_text TEXT)");
        Scans.Write(new SqlTarget(Table("t")), [new { AsNumber = Color.Blue, AsText = Color.Green }]);

        Assert.Equal([(2, "Green")], Read<(int, string)>(Table("t")));
        Assert.Equal([(Color.Blue, Color.Green)], Read<(Color, Color)>(Table("t")));
    }

    [Fact]
    public void WhatDoesNotFit_IsRefused_WithoutTheConnectionString()
    {
        RunInAll("CREATE TABLE t (id REAL, label TEXT); INSERT INTO t VALUES (1.5, NULL)");

        Scans.Refuses(() => Read<Odd>(Table("t")), "Text", "'id', 'label'");
        Scans.Refuses(() => Read<(int, string)>(Table("t")), "'id'", "1.5");
        Scans.Refuses(() => Read<(double, int)>(Table("t")), "'label'", "nullable");
        Scans.Refuses(
            () => Read<(double, string)>(new SqlTable(Provider, "t", Databases) { PartitionColumn = "key" }),
            "'key'",
            "PartitionColumn"
        );
        Assert.Contains("Name", Assert.Throws<DryadException>(() => Scans.Write(new SqlTarget(Table("t")), [new Row(1, "a")])).Message);
        string message = Assert.Throws<DryadException>(() => Read<Row>(Table("absent"))).Message;
        Assert.Contains("'absent' in database 1 of 2", message);
        Assert.DoesNotContain(Databases[0], message);
    }

    [Fact]
    public void MembersThatMayBeAbsent_NeedNoColumn_UnlessOneLooksMisspelt()
    {
        RunInAll("CREATE TABLE t (id INTEGER); INSERT INTO t VALUES (1); CREATE TABLE u (id INTEGER, nmae TEXT)");
        var source = new SqlSource<Grown>(Table("t"));

        Assert.Equal([new(1, null), new(1, null)], Read<Grown>(Table("t")));
        Assert.Equal([1, 1], Scans.Column<int>(source, "Id", Scans.Where(source, "Size", ExpressionType.Equal, 7)));
        Scans.Refuses(() => Read<Row>(Table("u")), "'nmae'");
    }

    [Fact]
    public void TextThatSpellsNull_IsNullForANumber_AlsoInACondition()
    {
        Run(Databases[0], "CREATE TABLE t (id INTEGER, name TEXT); INSERT INTO t VALUES (1, 'NA'), (2, ''), (3, '4'), (4, NULL)");
        var table = new SqlTable(Provider, "t", Databases[0]);
        var source = new SqlSource<Numbered>(table);

        Assert.Equal([null, null, 4, null], Read<Numbered>(table).Select(row => row.Name));
        Assert.Equal(["NA", "", "4", null], Read<Row>(table).Select(row => row.Name));
        Assert.Empty(((int[])[1, 2, 4]).Except(Scans.Column<int>(source, "Id", Scans.Where(source, "Name", ExpressionType.Equal, null))));
    }

    [Fact]
    public virtual void DecimalWithManyDigits_KeepsThemAll()
    {
        Exact[] rows = [new(1234567890123456789.123456789m, 1.25m, "007"), new(-0.000000001m, -3, "1e3")];
        Scans.Write(new SqlTarget(Table("t")), rows[..1]);
        Scans.Write(new SqlTarget(Table("t")), rows[1..]);

        Assert.Equal(rows, Read<Exact>(Table("t")));
    }

    [Fact]
    public void HalfASurrogatePair_IsRefused()
    {
        Assert.Contains(
            "U+D800",
            Assert.Throws<DryadException>(() => Scans.Write(new SqlTarget(Table("t")), [new Row(1, "a\uD800")])).Message
        );
        Assert.Contains("U+DC00", Assert.Throws<DryadException>(() => Scans.Write(new SqlTarget(Table("t")), ['\uDC00'])).Message);
    }

    [Fact]
    public void Sink_SaysWhetherItCommitted_AndALateCommitAppendsNothing()
    {
        Assert.Equal(CommitState.NotCommitted, Settled(stages: false, _ => { }, _ => { }));
        Assert.Equal(CommitState.NotCommitted, Settled(stages: true, _ => { }, late => Assert.Throws<DryadException>(late.Commit)));
        Assert.All(Databases, database => Assert.Empty(Run(database, ListTables)));
        Assert.Equal(CommitState.Committed, Settled(stages: true, prepared => prepared.Commit(), late => late.Commit()));
        Assert.Equal([1, 2], Read<int>(Table("t")));
    }

    [Fact]
    public void RowsThatVanishBeforeTheCommit_FailIt()
    {
        CommitState state = Settled(
            stages: true,
            prepared =>
            {
                EmptyStaging();
                Assert.Contains("have gone", Assert.Throws<DryadException>(prepared.Commit).Message);
            },
            _ => { }
        );

        Assert.Equal(CommitState.NotCommitted, state);
        Assert.Empty(Run(Databases[0], "SELECT * FROM t"));
    }

    /// <summary>Deletes the rows that are staged for the first database.</summary>
    protected abstract void EmptyStaging();

    /// <summary>Writes 1 and 2 to the table t as far as the steps go, and has a process that staged nothing settle the output.</summary>
    private protected CommitState Settled(bool stages, Action<PreparedOutput> before, Action<PreparedOutput> after)
    {
        DataSink sink = DataSinks.For(new SqlTarget(Table("t")), typeof(int));
        using StorageJob job = new(),
            other = new();
        PreparedOutput prepared = stages ? sink.Prepare(job.Stage(sink, [1], [2]), job.Attempt()) : null;
        before(prepared);
        CommitState state = sink.Settle(other.Attempt());
        after(prepared);
        Assert.Equal(state, sink.Settle(other.Attempt()));
        sink.Cleanup(other.Attempt());
        return state;
    }

    protected static List<T> Read<T>(SqlTable table) => StorageJob.ReadAll<T>(new SqlSource<T>(table));

    protected SqlTable Table(string name) => new(Provider, name, Databases);

    protected void RunInAll(string sql) => Array.ForEach(Databases, database => Run(database, sql));

    protected List<string> Run(string database, string sql)
    {
        using DbConnection connection = Provider.CreateConnection();
        connection.ConnectionString = database;
        connection.Open();
        using DbCommand command = connection.CreateCommand();
        command.CommandText = sql;
        using DbDataReader reader = command.ExecuteReader();
        return [.. reader.Cast<System.Data.IDataRecord>().Select(record => record[0].ToString())];
    }

    protected sealed record Row(int Id, string? Name);

    protected sealed record Numbered(int Id, int? Name);

    protected sealed record Exact(
        [property: Column(TypeName = "decimal(38,9)")] decimal Large,
        [property: Column(TypeName = "decimal(15,2)")] decimal Small,
        [property: Column(TypeName = "name primary key")] string Code
    );

    private sealed record Grown(int Id, DateOnly? Day, int Size = 7, string Unit = "kg");

    private sealed record Odd([property: Column("te\"xt; --")] string Text, byte[] Bytes);
}
