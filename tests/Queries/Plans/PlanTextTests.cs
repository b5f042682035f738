namespace DryadNet.Tests.Plans;

public sealed class PlanTextTests : IDisposable
{
    private readonly DryadContext _context = DryadContext.Local();

    public void Dispose() => _context.Dispose();

    [Fact]
    public void QueryExpression_ReadsAsItWasWritten()
    {
        IQueryable<object> query =
            from word in _context.ReadLines("words.txt")
            let length = word.Length
            let first = word[0]
            where length > first
            select new { word, length };

        string plan = query.Explain();
        Assert.Contains("Where(row => (length > Convert(first, Int32)))", plan);
        Assert.Contains("new(word = word, length = ", plan);
        Assert.DoesNotContain("<>", plan);
    }

    [Fact]
    public void Operators_AreWrittenAsInCSharp()
    {
        string plan = _context
            .ReadLines("words.txt")
            .Where(w => !string.IsNullOrEmpty(w))
            .Select(w => w.Length > 3 && w != "Not(AndAlso)" || w.Length == 1 ? ~w.ToCharArray().Length : 0)
            .Take(100)
            .Explain();

        Assert.Contains("Where(w => !IsNullOrEmpty(w))", plan);
        Assert.Contains("(((w.Length > 3) && (w != \"Not(AndAlso)\")) || (w.Length == 1)) ? ~w.ToCharArray().Length : 0)", plan);
        Assert.Contains("Take(…)", plan);
    }

    [Fact]
    public void DateInACondition_StartsWithItsYear()
    {
        var since = new DateOnly(2025, 7, 1);
        Assert.Contains("where Day >= 2025-07-01", _context.ReadCsv<Sale>("sales.csv").Where(sale => sale.Day >= since).Explain());
    }

    private sealed record Sale(DateOnly Day);
}
