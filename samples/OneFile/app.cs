// Adds up sales by city. The input is a CSV file with the columns City and Amount.
// usage: dotnet run app.cs [CSV]
// In a file of your own, "#:package DryadNet@*-*" takes the place of the next two lines.
#:project ../../src/Client/DryadNet.csproj
#:property PublishAot=false

using DryadNet;

if (args.Length > 1)
{
    Console.Error.WriteLine("usage: dotnet run app.cs [CSV]");
    return 2;
}

try
{
    using var context = DryadContext.Create();
    string[] cities = ["Lagos", "Lima", "Oslo", "Osaka"];
    IQueryable<Sale> sales = args is [string path]
        ? context.ReadCsv<Sale>(path)
        : context.Range(0, 100_000).Select(n => new Sale(cities[n % 7 % 4], n % 1000 / 4m));

    var totals = (
        from sale in sales
        group sale by sale.City into g
        let total = g.Sum(sale => sale.Amount)
        orderby total descending, g.Key
        select new
        {
            City = g.Key,
            Count = g.LongCount(),
            Total = total,
        }
    ).ToList();
    totals.ForEach(row => Console.WriteLine($"{row.City, -16} {row.Count, 10:N0} {row.Total, 16:N2}"));

    bool valid = totals.Sum(row => row.Total) == sales.Sum(sale => sale.Amount);
    Console.WriteLine(valid ? "Valid: the cities add up to all sales" : "INVALID: the cities do not add up");
    return valid ? 0 : 1;
}
catch (Exception error) when (error is DryadException or IOException or ArgumentException)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}

internal sealed record Sale(string City, decimal Amount);
