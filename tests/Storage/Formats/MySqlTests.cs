using System.ComponentModel.DataAnnotations.Schema;
using System.Data.Common;
using System.Linq.Expressions;
using DryadNet.Outputs;
using DryadNet.Storage.Sql;
using MySqlConnector;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>Against the MariaDB that tests/services starts, in two databases for each test.</summary>
public sealed class MySqlTests : SqlTests, IDisposable
{
    private readonly MySqlServer _server = new();

    protected override DbProviderFactory Provider => MySqlConnectorFactory.Instance;

    protected override string[] Databases => _server.Databases;

    protected override string ListTables => "SHOW TABLES";

    protected override (string Setup, string Type) Caseless => ("", "VARCHAR(20) COLLATE utf8mb4_general_ci");

    private SqlTable One => new(Provider, "t", Databases[0]);

    public void Dispose() => _server.Dispose();

    // The shared case names a type that MySQL lacks.
    public override void DecimalWithManyDigits_KeepsThemAll()
    {
        Extremes[] rows =
        [
            new(decimal.MaxValue, float.MaxValue, double.MaxValue, ulong.MaxValue, TimeSpan.MaxValue, "a"),
            new(-0.0000000000000000000000000001m, float.Epsilon, double.Epsilon, 0, TimeSpan.MinValue, "b"),
            new(100.25m, 16_777_215f, 0.1 + 0.2, 1, TimeSpan.FromTicks(1), "c"),
        ];
        Scans.Write(new SqlTarget(One), rows[..1]);
        Scans.Write(new SqlTarget(One), rows[1..]);

        Assert.Equal(rows, Read<Extremes>(One));
        Assert.Equal(2, Read<Extremes>(One)[2].Exact.Scale);
    }

    [Fact]
    public void ColumnsOfTheServersOwnTypes_GoBothWays()
    {
        Run(
            Databases[0],
            "CREATE TABLE t (level TINYINT(1), code CHAR(36), flag BIT(1), color ENUM('Red', 'Blue'), doc JSON, "
                + "length TIME(6), id BINARY(16), at TIMESTAMP(6) NULL)"
        );
        var at = new DateTimeOffset(2025, 1, 31, 1, 2, 3, TimeSpan.FromHours(5));
        Native row = new(7, "no guid", true, Color.Blue, """{"a": 1}""", TimeSpan.FromHours(-30.5), Guid.NewGuid(), at);
        var table = new SqlTable(Provider, "t", Databases[0] + ";GuidFormat=Binary16");
        Scans.Write(new SqlTarget(table), [row]);

        Assert.Equal([row], Read<Native>(table));
        Assert.Equal([$"{at.ToUnixTimeSeconds()}"], Run(Databases[0], "SELECT FLOOR(UNIX_TIMESTAMP(at)) FROM t"));
    }

    [Theory]
    [InlineData("VARCHAR(2)", "too long")]
    [InlineData("VARCHAR(9) CHARACTER SET latin1", "Incorrect string value")]
    public void ValueThatItsColumnWouldChange_IsRefused(string type, string reason)
    {
        Run(Databases[0], $"CREATE TABLE t (id INTEGER, name {type})");
        Assert.Matches(
            $"{reason}.*column 'name'",
            Assert.Throws<DryadException>(() => Scans.Write(new SqlTarget(One), [new Row(1, "ab😀")])).Message
        );
        Assert.Empty(Read<Row>(One));
    }

    [Fact]
    public void TextThatAColumnCannotHold_IsStillACondition()
    {
        Run(Databases[0], "CREATE TABLE t (id INTEGER, name VARCHAR(9) CHARACTER SET latin1); INSERT INTO t VALUES (1, 'é'), (2, 'a')");
        var source = new SqlSource<Row>(One);
        Assert.Contains(1, Scans.Column<int>(source, "Id", Scans.Where(source, "Name", ExpressionType.Equal, "é")));
        Assert.Equal([1, 2], Scans.Column<int>(source, "Id", Scans.Where(source, "Name", ExpressionType.Equal, "😀")));
        Assert.Equal([2], Scans.Column<int>(source, "Id", Scans.Where(source, "Name", ExpressionType.Equal, "a")));
    }

    [Fact]
    public void BackslashesAndBackticks_StayText_WhateverTheConnectionStringSays()
    {
        var table = new SqlTable(Provider, "a`b", Databases[0] + ";NoBackslashEscapes=true");
        Row[] rows = [new(1, "a\\"), new(2, "\\', 3); --\0")];
        Scans.Write(new SqlTarget(table), rows);
        Assert.Equal(rows, Read<Row>(table));
    }

    [Fact]
    public void WhatCannotBeWrittenSafely_IsRefusedWithTheReason()
    {
        Assert.Contains("Cannot write NaN", Assert.Throws<DryadException>(() => Scans.Write(new SqlTarget(One), [double.NaN])).Message);
        Assert.Contains(
            "limit",
            Assert.Throws<DryadException>(() => Upsert(One, new("Name"), [new Row(1, new string('a', 2001))])).Message
        );
        Run(Databases[0], "CREATE TABLE t (id INTEGER, name TEXT) ENGINE = MyISAM");
        Assert.Contains("MyISAM", Assert.Throws<DryadException>(() => Scans.Write(new SqlTarget(One), [new Row(1, "a")])).Message);
    }

    protected override void EmptyStaging() =>
        Run(Databases[0], $"TRUNCATE {Assert.Single(Run(Databases[0], ListTables), name => !name.EndsWith(SqlStaging.OutcomeSuffix))}");

    private sealed record Extremes(
        decimal Exact,
        float Single,
        double Double,
        ulong Count,
        TimeSpan Length,
        [property: Column(TypeName = "varchar(9) primary key")] string Code
    );

    private sealed record Native(int Level, string Code, bool Flag, Color Color, string Doc, TimeSpan Length, Guid Id, DateTimeOffset At);
}
