using System.Text.Json;

namespace DryadNet.Tests.Operators;

/// <summary>An element that goes to a delegate or a method lacks only members which that code can never read.</summary>
public sealed class DelegateArgumentTests
{
    private static readonly int[] Numbers = [.. Enumerable.Range(0, 500)];

    private interface IPriced
    {
        int Total();
    }

    [Fact]
    public void MembersThatAreReadDirectly_OrInOtherMethods_HaveTheirValues()
    {
        Linq.Same(Numbers, q => Sales(q).Map(sale => sale.Count + sale.Shop.Length));
        Linq.Same(Numbers, q => Sales(q).Map(sale => sale.Revenue));
        Linq.Same(Numbers, q => Sales(q).Where(sale => IsLarge(3, sale)).Select(sale => sale.Total()));
        Linq.Same(Numbers, q => Sales(q).Map(sale => Countdown(sale, 3)));
        Linq.Same(Numbers, q => Sales(q).Fold(() => 0L, (sum, sale) => sum + sale.Price, (a, b) => a + b));
        Linq.Same(Numbers, q => Sales(q).Map("shop ".Before));
        Linq.Same(Numbers, q => q.Select(i => new Size(i, i + 1, i + 2)).Map(size => size.Area() + size.Depth));
        Linq.Same(Numbers, q => q.Select(i => ValueTuple.Create(i, "x" + i)).Map(pair => pair.Item2));
        Linq.Same(Numbers, q => q.Select(i => new { Own = i, Inner = new Size(i, 2, 3) }).Map(both => both.Inner.Area()));
    }

    [Fact]
    public void ElementThatIsKeptOrPassedToUnknownCode_IsWhole()
    {
        Func<Sale, int> twoCalls = sale => sale.Count;
        twoCalls += sale => sale.Price;
        Linq.Same(Numbers, q => Sales(q).Map(sale => sale.Count % 2 == 0 ? sale : null));
        Linq.Same(Numbers, q => Sales(q).Map(sale => sale with { Count = 1 }));
        Linq.Same(Numbers, q => Sales(q).Map(sale => JsonSerializer.Serialize(sale)));
        Linq.Same(Numbers, q => Sales(q).Map(sale => $"{sale}"));
        Linq.Same(Numbers, q => Sales(q).Map(sale => TotalOf(sale)));
        Linq.Same(Numbers, q => Sales(q).Map(sale => Enumerable.Range(0, 2).Sum(i => i + sale.Price)));
        Linq.Same(Numbers, q => Sales(q).FlatMap(Parts));
        Linq.Same(Numbers, q => Sales(q).Map(sale => System.Runtime.CompilerServices.Unsafe.As<Sale>(sale).Price));
        Linq.Same(Numbers, q => q.Select(i => new Size(i, i + 1, i + 2)).Map(size => size.SumInPlace()));
        using DryadContext context = Contexts.InProcess();
        Assert.Equal(Sales(Numbers.AsQueryable()).Map(twoCalls), Sales(context.From(Numbers)).Map(twoCalls));
    }

    [Fact]
    public void ColumnsThatADelegateNeverReads_AreNotRead()
    {
        Contexts.RequireEngine();
        using DryadContext context = Contexts.Create();
        using var folder = new TempFolder();
        IQueryable<Sale> sales = context.ReadCsv<Sale>(folder.Write("sales.csv", "Shop,Count,Price\nOslo,2,30\n"));

        Assert.Contains("columns [Count, Price]", sales.Map(sale => sale.Revenue).Explain(), StringComparison.Ordinal);
        Assert.Contains("columns [Count]", sales.Select(sale => IsLarge(1, sale)).Explain(), StringComparison.Ordinal);
        Assert.Contains("columns [Shop, Count, Price]", sales.Map(sale => sale.ToString()).Explain(), StringComparison.Ordinal);
        Assert.Equal([60], sales.Map(sale => sale.Revenue));
    }

    private static IQueryable<Sale> Sales(IQueryable<int> numbers) => numbers.Select(i => new Sale("shop " + (i % 13), i % 7, i));

    private static bool IsLarge(int least, Sale sale) => sale.Count >= least;

    private static int Countdown(Sale sale, int steps) => steps == 0 ? sale.Price : sale.Count + Countdown(sale, steps - 1);

    private static int TotalOf<T>(T priced)
        where T : IPriced => priced.Total();

    private static IEnumerable<int> Parts(Sale sale)
    {
        yield return sale.Count;
        yield return sale.Price;
    }

    internal sealed record Sale(string Shop, int Count, int Price) : IPriced
    {
        public int Revenue => Count * Price;

        public int Total() => Revenue + Shop.Length;
    }

    private struct Size(int width, int height, int depth)
    {
        public int Width = width;
        public int Height = height;
        public int Depth = depth;

        public readonly int Area() => Width * Height;

        public int SumInPlace() => System.Runtime.InteropServices.MemoryMarshal.CreateSpan(ref Width, 3).ToArray().Sum();
    }
}

/// <summary>As a method group, an extension method makes a delegate that is closed over its first argument.</summary>
internal static class SaleLabels
{
    public static string Before(this string prefix, DelegateArgumentTests.Sale sale) => prefix.Length + sale.Shop;
}
