using System.Globalization;

namespace DryadNet.Tests.Storage;

/// <summary>Errors about Excel's cells, whose advice is followed to the letter.</summary>
public sealed class CsvAdviceTests : IDisposable
{
    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = DryadContext.Debug();

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Fact]
    public void AccountingDash_IsNullOnceItIsListedWithItsSpaces()
    {
        string file = _folder.Write("a.csv", "day,price\n2025-03-14, -   \n");

        Assert.Matches("' -   '.*NullValues", Refusal(file));
        Assert.Null(_context.ReadCsv<Sale>(file, new() { NullValues = [" -   "] }).Single().Price);
    }

    [Fact]
    public void DateWithAMonthsName_IsAdvisedACultureThatAlsoReadsDecimalPoints()
    {
        string file = _folder.Write("a.csv", "day,price\n14-Mar-25,1.5\n");

        Assert.Contains("such as new CultureInfo(\"en-US\")", Refusal(file));
        Assert.Equal([new(new(2025, 3, 14), 1.5m)], _context.ReadCsv<Sale>(file, new() { Culture = new CultureInfo("en-US") }));
    }

    private string Refusal(string file) => Assert.ThrowsAny<DryadException>(() => _context.ReadCsv<Sale>(file).Count()).Message;

    public sealed record Sale(DateOnly Day, decimal? Price);
}
