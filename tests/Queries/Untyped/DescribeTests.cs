namespace DryadNet.Tests.Untyped;

public sealed class DescribeTests : UntypedTests
{
    [Theory]
    [InlineData("1|-20|NA", typeof(long?))]
    [InlineData("1|2.5|1e3|NaN", typeof(double))]
    [InlineData("1|007", typeof(string))]
    [InlineData("+4930123|5", typeof(string))]
    [InlineData("1|12345678901234567890.12", typeof(decimal))]
    [InlineData("1|123456789012345678901234567890123", typeof(string))]
    [InlineData("TRUE|false", typeof(bool))]
    [InlineData("y|n", typeof(string))]
    [InlineData("2025-01-31|", typeof(DateOnly?))]
    [InlineData("2025-01-31|2025-01-31 09:30:00Z", typeof(DateTime))]
    [InlineData("2025-01-31T09:30:00+02:00|2025-01-31 09:30:00", typeof(DateTimeOffset))]
    [InlineData("03/04/2025", typeof(string))]
    [InlineData("NA|", typeof(string))]
    public void TextsSuggestAType_ThatLosesNothing(string cells, Type type) =>
        Assert.Equal(("v", type), Text("a.csv", "k,v\n" + string.Concat(cells.Split('|').Select(cell => $"k,{cell}\n"))).Describe()[1]);

    [Theory]
    [InlineData("Report\n\nid;price\n1;2,5\n2;3,5\n", "id|price")]
    [InlineData("Made by: a, b\nid,name,qty\n1,x,2\n2,y,3\n", "id|name|qty")]
    [InlineData("Title,,\na,b,c\nx,y,z\n", "a|b|c")]
    [InlineData(",a,a, b ,\n0,1,2,3,\n", "Column1|a|a_2|b")]
    [InlineData("name\tnote\nx\ta, b, c\ny\td, e, f\n", "name|note")]
    [InlineData("city,2024,2025\nx,1,2\n", "city|2024|2025")]
    [InlineData("name\n\"a, b\"\nc\n", "name")]
    public void TheHeaderAndTheSeparator_AreFoundFromTheRows(string text, string names)
    {
        IQueryable<DryadRow> rows = Text("a.csv", text);
        Assert.Equal(names, string.Join('|', rows.Describe().Select(column => column.Name)));
        Assert.All(rows, row => Assert.Equal(names, string.Join('|', row.Columns)));
    }

    [Theory]
    [InlineData("1,bolt\n2,nut\n", "HasHeader")]
    [InlineData("name\nSmith, J\nDoe, A\n", "may be a title")]
    [InlineData("Item,,Values\nid,name,price\n1,bolt,2\n", "Lines 1 and 2")]
    [InlineData("a,b\n1,2,3\n4,5,6\n", "has 3 cells, but the header has 2")]
    public void AnAmbiguousFile_IsRefusedWithTheCause(string text, string message) =>
        Assert.Contains(message, Failure(() => Text("a.csv", text).ToList()));

    [Fact]
    public void ParquetColumnOfLongsAndDoubles_IsOfDoubles_UnlessThatWouldRound()
    {
        Write(Context.From([new { n = 7L }]), "in.parquet/a.parquet");
        Write(Context.From([new { n = 0.1 }]), "in.parquet/b.parquet");
        Assert.Equal([7.0, 0.1], Read<DryadRow>("in.parquet").Select(row => row["n"]));

        Write(Context.From([new { n = 9007199254740993L }]), "in.parquet/c.parquet");
        Exception error = Assert.ThrowsAny<DryadException>(() => Read<DryadRow>("in.parquet").WriteCsv(Folder["out.csv"]));
        Assert.Contains("The column 'n'", error.Message, StringComparison.Ordinal);
    }

    [Fact]
    public void FilesWithDifferentColumns_GiveAllOfThem()
    {
        Folder.Write("in.csv/a.csv", "id,Name\n1,x\n");
        Folder.Write("in.csv/b.csv", "name;id;qty\ny;2.5;3\n");
        Folder.Write("plain.csv", "1,x\n");
        Write(Context.From([new { id = 1 }]), "in.parquet/a.parquet");
        Write(Context.From([new { id = 2L, qty = 3 }]), "in.parquet/b.parquet");

        Assert.Equal([("id", typeof(double)), ("Name", typeof(string)), ("qty", typeof(long?))], Read<DryadRow>("in.csv").Describe());
        Assert.Equal([Row(("id", 1), ("Name", "x"), ("qty", null)), Row(("id", 2.5), ("Name", "y"), ("qty", 3))], Read<DryadRow>("in.csv"));
        Assert.Equal([("id", typeof(long)), ("qty", typeof(int?))], Read<DryadRow>("in.parquet").Describe());
        Assert.Equal([Row(("id", 1), ("qty", null)), Row(("id", 2), ("qty", 3))], Read<DryadRow>("in.parquet"));
        Assert.Equal([Row(("Column1", 1), ("Column2", "x"))], Context.ReadCsv<DryadRow>(Folder["plain.csv"], new() { HasHeader = false }));
    }

    [Fact]
    public void Describe_GivesDeclaredTypes_AndThoseOfRowsThatTheProgramBuilds()
    {
        Type[] declared = [typeof(long), typeof(DateOnly), typeof(string), typeof(int?), typeof(double), typeof(bool)];
        Assert.Equal(declared, Stored("parquet").Describe().Select(column => column.Type));
        Assert.Equal(
            declared.Select(type => type == typeof(int?) ? typeof(long?) : type),
            Stored("jsonl").Describe().Select(column => column.Type)
        );
        Assert.Equal(
            [("a", typeof(long)), ("b", typeof(DryadRow))],
            Context.From([Row(("a", 1)), Row(("a", 2L), ("b", Row()))]).Describe()
        );
    }

    [Fact]
    public void Show_PrintsATable_OnWhichNoTextCanCommandTheTerminal()
    {
        Assert.Equal(
            "id  note\n--  -------------\n 1  a\\nb\\u001b[2J\n20  null\n",
            Shown(Text("a.csv", "id,note\n1,\"a\nb\u001b[2J\"\n20,\n3,c\n"), 2)
        );
        Assert.Equal(
            "Name  Tags\n----  ------\nx     [1, 2]\n",
            Shown(Context.From([new { Name = "x", Tags = new List<int> { 1, 2 } }]), 5)
        );
        Assert.Equal($"Value\n{new string('-', 40)}\n{new string('x', 39)}…\n", Shown(Context.From([new string('x', 100)]), 5));
        Assert.Equal("id  note\n--  ----\n", Shown(Read<DryadRow>("a.csv"), 0));

        static string Shown<T>(IQueryable<T> source, int count)
        {
            using var text = new StringWriter { NewLine = "\n" };
            source.Show(count, text);
            return text.ToString();
        }
    }

    [Fact]
    public void ARowThatTheProgramBuilds_ConvertsAsAMemberDoes()
    {
        DryadRow row = Row(("n", 3L), ("text", "1,234.5"), ("none", DBNull.Value), ("day", "Monday"), ("list", new List<int> { 1 }));

        Assert.Equal(
            (3, 3m, "3", 1234.5, null, DayOfWeek.Monday),
            (
                row.Get<int>("n"),
                row.Get<decimal>("N"),
                row.Get<string>("n"),
                row.Get<double>("text"),
                row.Get<int?>("none"),
                row.Get<DayOfWeek>("day")
            )
        );
        Assert.Equal([1L], row.Get<long[]>("list"));
        Assert.Equal(Row(("n", 3), ("none", null)).GetHashCode(), row.Pick("n", "none").GetHashCode());
        Assert.NotEqual(Row(("m", 3)), row.Pick("n"));
        Assert.Equal("{ n = 3, none = null }", row.Pick("n", "none").ToString());
        Assert.Contains("'text' cannot be read as Int32", Failure(() => row.Get<int>("text")));
        Assert.Throws<ArgumentException>(() => Row(("a", 1), ("a", 2)));
    }
}
