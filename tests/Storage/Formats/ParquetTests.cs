using System.Collections.Immutable;
using System.ComponentModel.DataAnnotations.Schema;
using System.Linq.Expressions;
using System.Text.Json;
using DryadNet.Outputs;
using DryadNet.Storage.Parquet;
using DryadNet.Storage.Tests.Files;

namespace DryadNet.Storage.Tests.Formats;

public sealed class ParquetTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData("a.parquet")]
    [InlineData("a.parquet.gz")]
    [InlineData("parts.zst/")]
    public void EveryType_ComesBack(string name)
    {
        Wide[] rows = Wide.Samples(5000);
        Scans.Write(new ParquetTarget(_folder[name], new()), rows[..10], [], rows[10..]);

        Assert.Equal(rows, Read<Wide>(name));
    }

    [Fact]
    public void DuckDb_ReadsOurPartitionedFolder_AndWeReadIts()
    {
        Wide[] rows = Wide.Samples(20);
        Scans.Write(new ParquetTarget(_folder["ours/"], new() { PartitionBy = ["Color", "Name"] }), rows[..10], rows[10..]);
        string ours = $"read_parquet('{_folder["ours"]}/**/*.parquet')";

        Assert.Equal(
            rows.Select(row =>
                FormattableString.Invariant(
                    $"{row.Name}|{row.Color}|{row.Price:F2}|{row.Key}|{row.Day:O}|{row.Time:yyyy-MM-dd HH:mm:ss.FFFFFF}"
                )
            ),
            Scans.Duck($"SELECT Name, Color, Price::DECIMAL(9,2)::VARCHAR, Key, Day::VARCHAR, Time::VARCHAR FROM {ours} ORDER BY Id")
        );
        Assert.Equal(rows, Read<Wide>("ours").OrderBy(row => row.Id));
        Scans.Duck($"COPY (FROM {ours}) TO '{_folder["theirs"]}' (FORMAT parquet, PARTITION_BY (Day, Count, Note))");
        Assert.Equal(rows, Read<Wide>("theirs").OrderBy(row => row.Id));
    }

    [Fact]
    public void NestedValues_ComeBack_AlsoThroughDuckDb()
    {
        Order[] rows =
        [
            .. Enumerable
                .Range(0, 3000)
                .Select(i => new Order(
                    i,
                    i % 5 == 0
                        ? null
                        :
                        [
                            .. Enumerable
                                .Range(0, i % 4)
                                .Select(j => j == 2 ? null : new Item($"item {i} of a long name", j == 0 ? null : [j, null], [(byte)j])),
                        ],
                    i % 3 == 0
                        ? null
                        : Enumerable.Range(0, i % 4).ToDictionary(j => $"k{j}", j => j == 1 ? null : new HashSet<Color> { Color.Blue }),
                    i % 2 == 0 ? null : new Spot(i, 1.5m),
                    [.. Enumerable.Range(0, i % 2).Select(j => ulong.MaxValue)]
                )),
        ];
        Scans.Write(new ParquetTarget(_folder["a.parquet"], new()), rows[..700], rows[700..]);
        Scans.Duck($"COPY (FROM '{_folder["a.parquet"]}') TO '{_folder["b.parquet"]}' (ROW_GROUP_SIZE 2048)");

        Assert.Equal(JsonSerializer.Serialize(rows), JsonSerializer.Serialize(Read<Order>("a.parquet")));
        Assert.Equal(JsonSerializer.Serialize(rows), JsonSerializer.Serialize(Read<Order>("b.parquet")));
    }

    [Fact]
    public void TimestampsAndDecimals_OfEveryWidth_AreRead()
    {
        Scans.Duck(
            $"""
            COPY (SELECT TIMESTAMP_MS '1969-12-31 23:59:59.123', TIMESTAMP '2025-01-31 01:02:03.123456',
                TIMESTAMP_NS '1969-12-31 23:59:59.123456789',
                -1.5::DECIMAL(4,1), -1.50::DECIMAL(15,2), -12345678901234567890.125::DECIMAL(38,12)) TO '{_folder["a.parquet"]}'
            """
        );

        Assert.Equal(
            (
                DateTime.UnixEpoch.AddMilliseconds(-877),
                new DateTime(2025, 1, 31, 1, 2, 3, 123, 456),
                DateTime.UnixEpoch.AddTicks(-8_765_433),
                -1.5m,
                -1.5,
                -12345678901234567890.125m
            ),
            Assert.Single(Read<(DateTime, DateTime, DateTime, decimal, double, decimal)>("a.parquet"))
        );
    }

    [Fact]
    public void Conditions_SkipRowGroups_AndNeverDropAMatch()
    {
        Scans.Duck(
            $"""
            COPY (SELECT i::INT AS id, CASE WHEN i % 7 > 0 AND i > 3000 THEN i // 3000 END AS few,
                CASE WHEN i = 5000 THEN 'nan'::DOUBLE ELSE i // 2048 END AS ratio,
                ['a', 'b', '😀', '～'][i // 2048 + 1] AS name, TIMESTAMP '2025-01-01' + to_seconds(i) AS time,
                (i / 100)::DECIMAL(9,2) AS price
                FROM range(8192) t(i)) TO '{_folder["a.parquet"]}' (ROW_GROUP_SIZE 2048)
            """
        );
        var source = new ParquetSource<Measure>(_folder["a.parquet"]);
        List<Measure> all = Read<Measure>("a.parquet");
        ParameterExpression row = Expression.Parameter(typeof(Measure));
        foreach (
            (string member, object value) in new (string, object)[]
            {
                ("Id", 2047),
                ("Id", 2048),
                ("Few", 1L),
                ("Few", null),
                ("Ratio", 2.0),
                ("Ratio", double.NaN),
                ("Name", "b"),
                ("Name", "～"),
                ("Time", all[4096].Time),
                ("Price", 20.475m),
            }
        )
        {
            foreach (ExpressionType comparison in value is string ? Scans.Comparisons[..2] : Scans.Comparisons)
            {
                Expression left = Expression.Property(row, member);
                var holds = Expression
                    .Lambda<Func<Measure, bool>>(Expression.MakeBinary(comparison, left, Expression.Constant(value, left.Type)), row)
                    .Compile();
                Assert.Empty(
                    all.Where(holds)
                        .Select(match => match.Id)
                        .Except(Scans.Column<int>(source, "Id", Scans.Where(source, member, comparison, value)))
                );
            }
        }

        Assert.Equal(2048, Kept("Id", ExpressionType.LessThan, 2048));
        Assert.Equal(2048, Kept("Name", ExpressionType.Equal, "😀"));
        Assert.Equal(4096, Kept("Time", ExpressionType.GreaterThanOrEqual, all[4096].Time));
        Assert.Equal(4096, Kept("Few", ExpressionType.Equal, 2L));
        Assert.Equal(0, Kept("Price", ExpressionType.GreaterThan, 81.91m));

        int Kept(string member, ExpressionType comparison, object value) =>
            Scans.Column<int>(source, "Id", Scans.Where(source, member, comparison, value)).Count;
    }

    [Fact]
    public void LargeFile_IsCutAtRowGroups_AndRowsKeepTheirNumbers()
    {
        Scans.Write(new ParquetTarget(_folder["a.parquet"], new()), [.. Enumerable.Range(1, 600_000).Select(i => (long)i)]);
        var source = (DataSource)new ParquetSource<long>(_folder["a.parquet"]).WithSource<long>();
        using var job = new StorageJob();

        Assert.Equal(3, job.List(source).Count);
        Assert.True(Scans.Column<long>(source, "Value").SequenceEqual(Scans.Column<long>(source, "Position")));
    }

    [Fact]
    public void FilesWhoseColumnsDiffer_FillWhatTheyHave()
    {
        Scans.Write(new ParquetTarget(_folder["in/1.parquet"], new()), [new { id = (short)1 }]);
        Assert.Null(Read<Sparse>("in").Single().Note);

        Scans.Write(
            new ParquetTarget(_folder["in/2.parquet"], new()),
            [
                new
                {
                    NOTE = "x",
                    Extra = 1,
                    ID = 2L,
                },
            ]
        );
        Assert.Equal([new(1, null), new(2, "x")], Read<Sparse>("in"));

        Scans.Write(new ParquetTarget(_folder["in/3.parquet"], new()), [new { Note = "y" }]);
        Scans.Refuses(() => Read<Sparse>("in"), "3.parquet", "Id");
    }

    [Fact]
    public void WhatDoesNotFitAMember_IsRefused()
    {
        Scans.Write(new ParquetTarget(_folder["a.parquet"], new()), new long?[] { 1L << 40, null });
        Scans.Refuses(() => Read<long>("a.parquet"), "a.parquet", "'Value'", "nullable");
        Scans.Refuses(() => Read<int?>("a.parquet"), "'Value'", "Int32?");
        Scans.Refuses(() => Read<string>("a.parquet"), "Int64");
        Scans.Refuses(() => Read<long[]>("a.parquet"), "single value");

        _folder.Write("b.parquet", "not parquet at all");
        Scans.Refuses(() => Read<long>("b.parquet"), "b.parquet", "not a Parquet file");
        Assert.Throws<DryadPlanException>(() => new ParquetSource<Tree>("a.parquet").Schema());
        Assert.Throws<DryadException>(() => Scans.Write(new ParquetTarget(_folder["c.parquet"], new()), [decimal.MaxValue]));
    }

    [Fact]
    public void FlippedBit_IsDetected()
    {
        Scans.Write(new ParquetTarget(_folder["a.parquet"], new()), [.. Enumerable.Range(0, 1000)]);
        byte[] bytes = File.ReadAllBytes(_folder["a.parquet"]);
        bytes[500] ^= 1;
        File.WriteAllBytes(_folder["a.parquet"], bytes);

        Scans.Refuses(() => Read<int>("a.parquet"), "a.parquet", "damaged");
    }

    [Fact]
    public void Append_JoinsRowsOfTheSameColumnsOnly()
    {
        var target = new ParquetTarget(_folder["a.parquet"], new() { Mode = WriteMode.Append });
        Scans.Write<Spot>(target);
        Scans.Write(target, [new Spot(1, 0.25m)]);
        Scans.Write(target, [new Spot(2, -0.04m)], []);

        Assert.Throws<DryadException>(() => Scans.Write(target, [new Sparse(1, "")]));
        Assert.Equal([new(1, 0.3m), new(2, 0)], Read<Spot>("a.parquet"));
    }

    private List<T> Read<T>(string name) => StorageJob.ReadAll<T>(new ParquetSource<T>(_folder[name]));

    private sealed record Order(
        int Id,
        List<Item?>? Items,
        Dictionary<string, HashSet<Color>?>? Tags,
        Spot? Spot,
        ImmutableArray<ulong> Codes
    );

    private sealed record Item(string Name, int?[]? Sizes, byte[] Bytes);

    private readonly record struct Spot(int X, [property: Column(TypeName = "decimal(9,1)")] decimal Y);

    private sealed record Measure(int Id, long? Few, double Ratio, string Name, DateTime Time, decimal Price);

    private sealed record Sparse(int Id, string? Note);

    private sealed record Tree(int Id, Tree[] Children);
}
