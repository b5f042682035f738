using System.Globalization;
using System.Text;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Tests.Files;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>How the cells of CSV are spelled, and the advice for those that do not fit.</summary>
public sealed class CsvCellTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void RowOfTotals_IsRefusedWhicheverMembersAreUsed()
    {
        CsvSource<Priced> source = Source<Priced>("id,item,price\n1,bolt,1.5\n2,nut,2.25\nTotal,,3.75\n");

        Scans.Refuses(() => StorageJob.ReadAll<Priced>(source), "line 4", "row of totals");
        Scans.Refuses(() => Scans.Column<decimal>(source, "Price"), "line 4", "row of totals");
        Scans.Refuses(() => Scans.Count(source), "line 4", "row of totals");
    }

    [Fact]
    public void CheckingACell_AgreesWithReadingIt()
    {
        var random = new Random(5);
        IEnumerable<string> cells = Enumerable
            .Range(0, 3000)
            .Select(i => string.Concat(random.GetItems("00123456789999-.,+e ".AsSpan(0, i % 3 == 0 ? 20 : 15), random.Next(1, 22))));
        string text = "Value;Other\n1;x\n" + string.Concat(cells.Select(cell => cell + ";x\n"));
        foreach (string culture in new[] { "", "de-DE", "sv-SE" })
        {
            var options = new CsvOptions { SkipBadRows = true };
            options = culture == "" ? options : options with { Culture = new CultureInfo(culture) };
            Agree<sbyte>(options);
            Agree<ushort>(options);
            Agree<int?>(options);
            Agree<ulong>(options);
            Agree<float>(options);
            Agree<double?>(options);
            Agree<decimal>(options);
        }

        void Agree<T>(CsvOptions options)
        {
            CsvSource<Cell<T>> source = Source<Cell<T>>(text, options);
            Assert.Equal(Scans.Column<T>(source, "Value").Count, Scans.Count(source));
        }
    }

    [Fact]
    public void NA_IsTextUnlessTheOptionsSayOtherwise()
    {
        const string Namibia = "country,code\nNamibia,NA\nNull Island,NULL\nNowhere,\n";

        Assert.Equal(["NA", "NULL", null], Read<Country>(Namibia).Select(row => row.Code));
        Assert.Equal([null, "NULL", null], Read<Country>(Namibia, new() { NullValues = ["", "NA"] }).Select(row => row.Code));
        Assert.Equal(["NA", "NO"], Read<Country>("code\nNA\nNO\n").Select(row => row.Code));
    }

    [Theory]
    [InlineData("\"1,925.36\"", "1925.36")]
    [InlineData("\"1,234,567.00\"", "1234567.00")]
    [InlineData("\"1,234,567\"", "1234567")]
    [InlineData("\"12,34,567.5\"", "1234567.5")]
    [InlineData("1 234.5", "1234.5")]
    [InlineData("1'234.5", "1234.5")]
    [InlineData("(45.25)", "-45.25")]
    [InlineData("\"(1,045.25)\"", "-1045.25")]
    [InlineData("\u221245.25", "-45.25")]
    [InlineData("45.25-", "-45.25")]
    [InlineData("n/a", null)]
    [InlineData("#N/A", null)]
    [InlineData("\"NULL\"", null)]
    public void NumberWithOneReading_IsRead(string cell, string? expected) =>
        Assert.Equal(expected, One<decimal?>(cell)?.ToString(CultureInfo.InvariantCulture));

    [Theory]
    [InlineData("2025-03-14 07:30:00 UTC")]
    [InlineData("2025-03-14 07:30:00.000000 UTC")]
    [InlineData("2025-03-14 07:30:00+00")]
    [InlineData("2025-03-14 07:30:00 +0000 UTC")]
    [InlineData("2025-03-14 07:30:00.000 Z")]
    [InlineData("2025-03-14T07:30:00Z[UTC]")]
    [InlineData("2025-03-14 07:30:00 GMT")]
    [InlineData("20250314T073000Z")]
    [InlineData("2025-03-14T09:30:00+02:00")]
    [InlineData("2025-03-14 09:30:00 +0200")]
    public void InstantsAsDatabasesExportThem_AreUtc(string cell) =>
        Assert.Equal("2025-03-14T07:30:00.0000000Z", One<DateTime>(cell).ToString("O"));

    [Theory]
    [InlineData("04.03.2025", "de-DE", "2025-03-04")]
    [InlineData("3/4/2025", "en-US", "2025-03-04")]
    [InlineData("13/03/2025", "en-GB", "2025-03-13")]
    public void DateWithTheYearLast_IsReadUnderTheFirstAdvisedCulture(string cell, string culture, string day)
    {
        Scans.Refuses(() => One<DateOnly>(cell), $"such as new CultureInfo(\"{culture}\") for {day}");
        Assert.Equal(day, One<DateOnly>(cell, new() { Culture = new CultureInfo(culture) }).ToString("O"));
    }

    [Fact]
    public void CellThatNoOptionReads_IsReadIntoTheAdvisedType()
    {
        IsAdvised<decimal, double>("NaN", "double", double.NaN);
        IsAdvised<int, double>("1e+05", "Make the member a double", 100_000);
        IsAdvised<int, int?>("NA", "nullable", null);
        IsAdvised<DateOnly, DateTime>("2025-03-14 09:30:00", "Make the member a DateTime", new DateTime(2025, 3, 14, 9, 30, 0));
        IsAdvised<decimal, string>("12 kg", "string member", "12 kg");

        void IsAdvised<TFirst, TAdvised>(string cell, string advice, TAdvised value)
        {
            Scans.Refuses(() => One<TFirst>(cell)!, advice);
            Assert.Equal(value, One<TAdvised>(cell));
        }
    }

    [Theory]
    [InlineData("Total,,1.5", "totals")]
    [InlineData("(1 row)", "count of rows")]
    [InlineData("id,item,price", "repeats the header")]
    [InlineData("```", "Markdown")]
    public void LineThatIsNotData_IsNamed_AndSkippedAsAdvised(string line, string cause)
    {
        string text = $"id,item,price\n1,bolt,1.5\n{line}\n";

        Scans.Refuses(() => Read<Priced>(text), "line 3", cause, "SkipBadRows");
        Assert.Equal([new(1, "bolt", 1.5m)], Read<Priced>(text, new() { SkipBadRows = true }));
    }

    [Fact]
    public void BooleansAsDatabasesExportThem_AreRead() =>
        Assert.Equal([true, false, true, false, true, false, true, false], Read<bool>("ok\nt\nf\nY\nN\nTRUE\nFalse\non\nOFF"));

    [Fact]
    public void Currency_IsReadUnderTheAdvisedCulture()
    {
        Scans.Refuses(() => One<decimal>("$12.50"), "currency symbol", "new CultureInfo(\"en-US\")");
        Assert.Equal(12.50m, One<decimal>("$12.50", new() { Culture = new CultureInfo("en-US") }));
        Assert.Equal(-12.50m, One<decimal>("$ (12.50)", new() { Culture = new CultureInfo("en-US") }));
        Scans.Refuses(() => One<decimal>("\"-1.012,50 €\""), "currency symbol", "new CultureInfo(\"de-DE\")");
        Assert.Equal(-1012.50m, One<decimal>("\"-1.012,50 €\"", new() { Culture = new CultureInfo("de-DE") }));
    }

    [Fact]
    public void CountedTimes_AreReadAsAdvised()
    {
        Scans.Refuses(() => One<DateTime>("45731"), "serial number", "double", "DateTime.FromOADate");
        Assert.Equal(new DateTime(2025, 3, 15), DateTime.FromOADate(One<double>("45731")));
        Scans.Refuses(() => One<DateTime>("1741944600"), "long", "FromUnixTimeSeconds");
        Assert.Equal(new DateTime(2025, 3, 14, 9, 30, 0), DateTimeOffset.FromUnixTimeSeconds(One<long>("1741944600")).DateTime);
    }

    [Fact]
    public void OwnWordForMissing_IsNullAsAdvised()
    {
        Scans.Refuses(() => One<int?>("-"), "NullValues");
        Assert.Null(One<int?>("-", new() { NullValues = ["", "-"] }));
        Scans.Refuses(() => One<int?>("#DIV/0!"), "formula", "NullValues");
        Assert.Null(One<int?>("#DIV/0!", new() { NullValues = ["", "#DIV/0!"] }));
        Scans.Refuses(() => Read<Priced>("id,item,price\n-,-,EUR\n1,bolt,2"), "line 2", "units");
    }

    [Fact]
    public void Windows1252_IsReadAsAdvised()
    {
        File.WriteAllBytes(_folder["a.csv"], [.. "id,item,price\n1,5"u8, 0x80, .. " bolt,1.5\n"u8]);
        var options = new CsvOptions { Encoding = CodePagesEncodingProvider.Instance.GetEncoding(1252) };

        Scans.Refuses(
            () => Scans.Count(new CsvSource<Priced>(_folder["a.csv"], new())),
            "Windows-1252",
            "CodePagesEncodingProvider.Instance.GetEncoding(1252)"
        );
        Assert.Equal([new(1, "5€ bolt", 1.5m)], StorageJob.ReadAll<Priced>(new CsvSource<Priced>(_folder["a.csv"], options)));
    }

    private CsvSource<T> Source<T>(string text, CsvOptions? options = null) => new(_folder.Write("a.csv", text), options ?? new());

    private List<T> Read<T>(string text, CsvOptions? options = null) => StorageJob.ReadAll<T>(Source<T>(text, options));

    private T One<T>(string cell, CsvOptions? options = null) => Read<Cell<T>>($"Value,Other\n{cell},x\n", options).Single().Value;

    private sealed record Cell<T>(T Value, string Other);

    private sealed record Priced(int Id, string Item, decimal Price);

    private sealed record Country(string? Code);
}
