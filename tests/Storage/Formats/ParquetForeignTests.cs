using System.Globalization;
using System.Linq.Expressions;
using System.Numerics;
using DryadNet.Outputs;
using DryadNet.Storage.Parquet;
using DryadNet.Storage.Tests.Files;
using ParquetSharp;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>What other tools write. The fixtures come from pyarrow and DuckDB.</summary>
public sealed class ParquetForeignTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void UnknownLogicalType_IsReadAsItsPhysicalOne()
    {
        Assert.Equal(
            "0101000000000000000000F03F0000000000000040",
            Convert.ToHexString(Fixture<(int, byte[])>("geometry_column.parquet")[0].Item2)
        );
        Scans.Refuses(() => Fixture<(int, string)>("geometry_column.parquet"), "'shape'", "byte[]");
    }

    [Fact]
    public void CharacterThatRunsFromOneValueIntoTheNext_IsRefused()
    {
        // This encoding stores the values with nothing between them, so together they are valid text.
        using var builder = new WriterPropertiesBuilder();
        using WriterProperties properties = builder.DisableDictionary().Encoding(Encoding.DeltaLengthByteArray).Build();
        using (var file = new ParquetFileWriter(_folder["a.parquet"], [new Column<byte[]>("text")], properties))
        {
            using (LogicalColumnWriter<byte[]> column = file.AppendRowGroup().NextColumn().LogicalWriter<byte[]>())
            {
                column.WriteBatch(new byte[][] { [(byte)'a', 0xC3], [0xA9, (byte)'b'] });
            }

            file.Close();
        }

        Scans.Refuses(() => StorageJob.ReadAll<string>(new ParquetSource<string>(_folder["a.parquet"])), "not valid UTF-8");
    }

    [Fact]
    public void Durations_FillTimeSpans_AndPlainIntegersDoNot()
    {
        var time = TimeSpan.FromSeconds(90);
        Assert.Equal([(1, time)], Fixture<(int, TimeSpan)>("arrow_duration.parquet"));
        (TimeSpan seconds, TimeSpan? millis, TimeSpan?[] micros, _) = Fixture<(TimeSpan, TimeSpan?, TimeSpan?[], int)>(
            "arrow_durations.parquet"
        )[0];
        Assert.Equal([time, -time, time, null], [seconds, millis, .. micros]);
        Scans.Refuses(() => Fixture<(TimeSpan, TimeSpan, long?[], TimeSpan)>("arrow_durations.parquet"), "'count'", "Int64");

        Assert.Equal([TimeSpan.FromDays(2) + time], Duck<TimeSpan>("SELECT INTERVAL '2 days 90 seconds'"));
        Scans.Refuses(() => Duck<TimeSpan>("SELECT INTERVAL '1 month'"), "months", "byte[]");
        Assert.Equal(12, Duck<byte[]>("SELECT INTERVAL '1 month'")[0].Length);
    }

    [Fact]
    public void ColumnOfNulls_FitsAnyNullableMember()
    {
        Assert.Equal([null, ["red"]], Fixture<(int, string[])>("null_list_column").Select(row => row.Item2));
        Assert.Equal([(1, null), (2, new(3, 4))], Fixture<(int, Size?)>("null_struct_column"));
        Assert.Equal([(1, null), (2, new(3, 4))], Fixture<(int, Extent?)>("null_struct_column"));
        Assert.Equal(
            [
                [],
                [new Size(3, 4)],
            ],
            Fixture<(int, Size[])>("empty_struct_lists").Select(row => row.Item2)
        );
        Assert.Equal(
            [default],
            Duck<(string, Guid?, Dictionary<string, int>, Size, ReadOnlyMemory<float>?)>(
                "SELECT NULL a, NULL::DOUBLE b, NULL c, NULL d, NULL e"
            )
        );
        Scans.Refuses(() => Fixture<(int, Extent)>("null_struct_column"), "row 1.", "nullable");
    }

    [Fact]
    public void StructWithOtherFields_HasNullMembers_AndIsNullWhereItWas()
    {
        Assert.Equal([(1, new(null, null)), (2, null), (3, new(5, 6))], Fixture<(int, Size?)>("struct_replaced"));
        Assert.Equal(
            [
                [new(null, null), null, new(null, null)],
                null,
                [new(null, null)],
            ],
            Duck<List<Size?>>("FROM (VALUES ([{'grid': [[1, 2], [3]]}, NULL, {'grid': []}]), (NULL), ([{'grid': [[4], NULL]}]))")
        );
    }

    [Fact]
    public void FileWithoutRows_NeedsNoColumns() => Assert.Equal([(2, 7.0)], Fixture<(int, double)>("with_no_columns"));

    [Fact]
    public void Names_MatchAtEveryDepth_AndAbsentMembersTakeTheirDefaults()
    {
        Assert.Equal([new(new(7, null, 5))], Duck<Login>("SELECT {'user_id': 7} AS the_user"));
        Scans.Refuses(() => Duck<Login>("SELECT {'user_id': 7, 'nickame': 'x'} AS the_user"), "Nickname", "nickame");
        Scans.Refuses(() => Duck<Login>("SELECT {'other': 7} AS the_user"), "UserId", "'other'");

        Assert.Equal([new(7, null, 5)], Duck<User>("SELECT 7 AS user_id"));
        var source = new ParquetSource<User>(_folder["duck.parquet"]);
        Assert.Equal([7], Scans.Column<int>(source, "UserId", Scans.Where(source, "Level", ExpressionType.Equal, 5)));
    }

    [Fact]
    public void ColumnThatOneFileOfManyMisspells_IsRefused_AndTheAdviceWorks()
    {
        Scans.Write(new ParquetTarget(_folder["in/1.parquet"], new()), [new User(1, "al")]);
        Scans.Write(new ParquetTarget(_folder["in/2.parquet"], new()), [new { UserId = 2, Nicknme = "bo" }]);

        Scans.Refuses(() => Read<User>(_folder["in"]), "2.parquet", "Nickname", "'Nicknme'", "add a member");
        Scans.Refuses(() => Scans.Column<int>(new ParquetSource<User>(_folder["in"]), "UserId"), "'Nicknme'");
        Assert.Equal([new("al", null), new(null, "bo")], Read<BothSpellings>(_folder["in"]));
    }

    [Fact]
    public void Column_BeatsTheFolderOfItsName()
    {
        var at = new DateTime(2025, 3, 14, 9, 30, 0);
        var source = new ParquetSource<Event>(PathOf("folder_shadows_column"));

        Assert.Equal([new(1, at)], StorageJob.ReadAll<Event>(source));
        Assert.Equal([1], Scans.Column<int>(source, "Id", Scans.Where(source, "At", ExpressionType.Equal, at)));
    }

    [Fact]
    public void Text_IsParsedAsInCsv()
    {
        const string Texts = "FROM (VALUES ('1.5'), ('NA'), (NULL), (''))";
        Assert.Equal([1.5m, null, null, null], Duck<decimal?>(Texts));
        Assert.Equal(["1.5", "NA", null, ""], Duck<string>(Texts));
        Assert.Equal(
            [
                [1, null],
            ],
            Duck<int?[]>("SELECT ['1', 'NULL']")
        );
        Assert.Equal([Guid.AllBitsSet.ToString()], Duck<string>($"SELECT '{Guid.AllBitsSet}'::UUID"));
    }

    [Fact]
    public void WideDecimals_GiveTheNearestValue()
    {
        string[] texts = ["12345678901234567890.123456789012345678", "-0.100000000000000001", "9007199254.740993000000000000", "12.5"];
        string select = $"SELECT unnest([{string.Join(", ", texts.Select(text => $"'{text}'"))}])::DECIMAL(38,18)";

        Assert.Equal(texts.Select(text => double.Parse(text, CultureInfo.InvariantCulture)), Duck<double>(select));
        Assert.Equal(texts.Select(text => float.Parse(text, CultureInfo.InvariantCulture)), Duck<float>(select));
        Assert.Equal(texts.Select(text => decimal.Parse(text, CultureInfo.InvariantCulture)), Duck<decimal>(select));
        Assert.Equal([-1234567890123456789012345678901234567.89, 0.5], Fixture<double>("arrow_decimal256.parquet"));

        select = $"SELECT '1{new string('0', 36)}1'::DECIMAL(38,0)";
        Assert.Equal([BigInteger.Pow(10, 37) + 1], Duck<BigInteger>(select));
        Scans.Refuses(() => Duck<decimal>(select), "row 1.", "double");
        Assert.Equal([1e37], Duck<double>(select));
    }

    [Fact]
    public void Infinity_IsNamedWithItsRow()
    {
        Scans.Refuses(() => Fixture<Event>("duckdb_infinity_timestamp.parquet"), "'at'", "row 1.", "infinity", "Leave the member out");
        Assert.Equal([new(1)], Fixture<OnlyId>("duckdb_infinity_timestamp.parquet"));
        Scans.Refuses(() => Duck<DateOnly>("SELECT unnest([DATE '2025-01-31', DATE '-infinity'])"), "row 2.", "infinity");
        Scans.Refuses(() => Duck<DateTime>("SELECT TIMESTAMP '12025-01-31'"), "row 1.", "out of range");
    }

    [Fact]
    public void RowsBeforeANull_AreDelivered() => FailsAtRow<Event>(PathOf("null_in_second_row.parquet"), 2);

    [Theory]
    [InlineData(1)]
    [InlineData(2049)]
    [InlineData(3001)]
    [InlineData(5000)]
    public void RowsBeforeABadValue_AreDelivered_AndTheErrorNamesItsRow(int bad)
    {
        string Write(string good, string wrong) =>
            Copy(
                $"SELECT CASE WHEN i IN ({bad}, {bad + 2}) THEN {wrong} WHEN i % 3 = 0 THEN NULL ELSE {good} END FROM range(1, 5001) t(i)",
                ", ROW_GROUP_SIZE 4096"
            );

        FailsAtRow<int?>(Write("i", "1::BIGINT << 40"), bad);
        FailsAtRow<int?>(Write("i::VARCHAR", "'x'"), bad);
        FailsAtRow<int[]>(Write("[i, i]", "[1::BIGINT << 40]"), bad);
        FailsAtRow<int[]>(Write("[i, i]", "[i, NULL]"), bad);
        FailsAtRow<ValueTuple<Extent?>>(Write("{'w': i, 'h': i}", "{'w': i, 'h': NULL}"), bad);
    }

    [Fact]
    public void WhatIsNotReadableParquet_IsNamedInPlainWords()
    {
        Scans.Write(new ParquetTarget(_folder["sound.parquet"], new()), [.. Enumerable.Range(0, 100)]);
        byte[] sound = File.ReadAllBytes(_folder["sound.parquet"]);

        Fails("Id,At\n1,2025-01-31\n"u8.ToArray(), "not a Parquet file", "ReadCsv");
        Fails([], "is empty");
        Fails(sound[..^10], "cut short");
        Fails([.. sound[..^40], .. new byte[32].Select(_ => byte.MaxValue), .. sound[^8..]], "is damaged");
        Fails(Encrypted(footer: true), "is encrypted");
        Fails(Encrypted(footer: false), "is encrypted");

        void Fails(byte[] content, params string[] words)
        {
            File.WriteAllBytes(_folder["a.parquet"], content);
            string error = Assert.Throws<DryadException>(() => Read<int>(_folder["a.parquet"])).ToString();
            Assert.All(words, word => Assert.Contains(word, error));
            Assert.DoesNotMatch(@"N\d+parquet|::|\(message: ", error);
        }
    }

    private static byte[] Encrypted(bool footer)
    {
        using var keys = new FileEncryptionPropertiesBuilder(new byte[16]);
        using FileEncryptionProperties encryption = (footer ? keys : keys.SetPlaintextFooter()).Build();
        using var builder = new WriterPropertiesBuilder();
        using WriterProperties properties = builder.Encryption(encryption).Build();
        var stream = new MemoryStream();
        using var file = new ParquetFileWriter(stream, [new Column<int>("id")], null, properties, leaveOpen: true);
        using (LogicalColumnWriter<int> column = file.AppendRowGroup().NextColumn().LogicalWriter<int>())
        {
            column.WriteBatch([1]);
        }

        file.Close();
        return stream.ToArray();
    }

    private static void FailsAtRow<T>(string path, int bad)
    {
        var source = new ParquetSource<T>(path);
        using var job = new StorageJob();
        using SplitReader reader = source.Open(job.List(source).Single(), StorageJob.Everything(source), job.Attempt());
        (int delivered, var selection) = (0, new Vertex.Selection());
        Scans.Refuses(
            () =>
            {
                for (int rows; (rows = reader.Read()) > 0; delivered += selection.Count)
                {
                    selection.SelectAll(rows);
                    foreach ((int index, ParameterExpression field) in source.Schema().Shape.Parameters.Index())
                    {
                        Vertex.Generics.Call<object>(typeof(ParquetForeignTests), nameof(Decode), [field.Type], reader, index, selection);
                    }
                }

                return delivered;
            },
            $"in row {bad}."
        );
        Assert.Equal(bad - 1, delivered);
    }

    private static void Decode<T>(SplitReader reader, int index, Vertex.Selection rows) => reader.Vector<T>(index, rows);

    private static string PathOf(string name) =>
        Path.Combine(TestEnvironment.RepositoryRoot, "tests", "Storage", "Fixtures", "parquet", name);

    private static List<T> Read<T>(string path) => StorageJob.ReadAll<T>(new ParquetSource<T>(path));

    private static List<T> Fixture<T>(string name) => Read<T>(PathOf(name));

    private List<T> Duck<T>(string select) => Read<T>(Copy(select));

    private string Copy(string select, string options = "")
    {
        Scans.Duck($"COPY ({select}) TO '{_folder["duck.parquet"]}' (FORMAT parquet{options})");
        return _folder["duck.parquet"];
    }

    private sealed record Size(int? W, int? H);

    private readonly record struct Extent(int W, int H);

    private sealed record Event(int Id, DateTime At);

    private sealed record OnlyId(int Id);

    private sealed record BothSpellings(string? Nickname, string? Nicknme);

    private sealed record Login(User TheUser);

    private sealed record User(int UserId, string? Nickname, int Level = 5);
}
