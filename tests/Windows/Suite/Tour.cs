namespace DryadNet.Windows.Suite;

/// <summary>Like the tutorial's program: it writes a folder, and joins and groups it. DRYADNET_TARGET says where.</summary>
internal static class Tour
{
    public static Sale[] Sales => [.. Enumerable.Range(0, 3000).Select(i => new Sale(i % 3, i % 100))];

    public static Shop[] Shops => [new(0, "Oslo"), new(1, "Lima"), new(2, "Pune")];

    public static string Report(IQueryable<Sale> sales) =>
        string.Join(
            ' ',
            from sale in sales
            join shop in Shops on sale.ShopId equals shop.Id
            group sale.Amount by shop.City into amounts
            orderby amounts.Key
            select amounts.Key + "=" + amounts.Sum()
        );

    public static int Run()
    {
        using var context = DryadContext.Create();
        context.From(Sales).HashPartition(sale => sale.Amount, 4).WriteCsv("sales/");
        Console.WriteLine(Report(context.ReadCsv<Sale>("sales/")));
        return 0;
    }

    public sealed record Sale(int ShopId, int Amount);

    public sealed record Shop(int Id, string City);
}
