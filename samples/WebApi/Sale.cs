namespace WebApi;

internal sealed record Sale(long Id, DateOnly Day, string City, decimal Amount);

/// <summary>The conditions of a request, from its query string. Each may be left out.</summary>
internal sealed record SaleFilter(string? City, DateOnly? From, DateOnly? To, decimal? AtLeast)
{
    public IQueryable<Sale> Apply(IQueryable<Sale> sales)
    {
        if (City is { } city)
        {
            sales = sales.Where(sale => sale.City == city);
        }

        if (From is { } first)
        {
            sales = sales.Where(sale => sale.Day >= first);
        }

        if (To is { } last)
        {
            sales = sales.Where(sale => sale.Day <= last);
        }

        return AtLeast is { } least ? sales.Where(sale => sale.Amount >= least) : sales;
    }
}
