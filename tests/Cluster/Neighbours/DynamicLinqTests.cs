using System.Linq.Dynamic.Core;

namespace DryadNet.Cluster.Tests;

/// <summary>System.Linq.Dynamic.Core, whose <c>new (…)</c> emits a type at run time.</summary>
[Collection(nameof(Everywhere))]
public sealed class DynamicLinqTests(Everywhere everywhere)
{
    private static readonly Shop[] Shops = [.. Enumerable.Range(0, 6000).Select(i => new Shop(i, $"City {i % 7}", i % 3))];

    [Fact]
    public void Results_AreOfTheEmittedType()
    {
        string[] expected = [.. Shops.Select(shop => new { shop.Id, shop.City }.ToString())];

        everywhere.Each(context =>
        {
            IQueryable query = context.From(Shops).Select("new (Id, City)");
            List<object>[] results = [query.ToDynamicList<object>(), query.Cast<object>().ToList(), [(object)query.First()]];
            Assert.All(results, rows => Assert.IsType(query.ElementType, rows[0]));
            Assert.All(results[..2], rows => Assert.Equal(expected, rows.Select(row => row.ToString())));
            Assert.Equal(results[0][0], results[2][0]);
        });
    }

    [Fact]
    public void EmittedTypes_AreKeysAndRows()
    {
        Same(q => q.GroupBy("City").Select("new (Key, Count() as N)").OrderBy("N desc, Key"));
        Same(q => q.GroupBy("new (City, Floor)").Select("new (Key, Sum(Id) as Total)").Where("Key.Floor > 0").OrderBy("Total"));
        Same(q => q.Select("new (City, Floor)").Distinct().OrderBy("City, Floor"));
        Same(q => q.Select("new (Id, City)").OrderBy("City desc, Id").Skip(5));
        Same(q => q.Join(q.Take(2), "new (City, Floor)", "new (City, Floor)", "new (outer.Id as A, inner.Id as B)").OrderBy("A"));
    }

    [Fact]
    public void OtherSpellings_Work()
    {
        Same(q => q.Where("City == @0 and @1.Contains(Id)", "City 1", new List<int> { 1, 2, 8 }).Select("new (Id, np(City.Length) as L)"));
        Same(q => q.Select("new (Id, new (City, Floor) as Place)").Where("Place.Floor == 1").Page(3, 4));
        Same(q => q.Take(3).SelectMany("City.Split(' ').ToList()", "new (x.Id, y as Word)", "x", "y"));
        Same(q => q.Take(9).GroupJoin(q.Take(20), "Id", "Floor", "new (outer.Id, inner.Count() as N)"));
        everywhere.Same(Shops, q => q.Select("new (Id, Floor)").Sum("Id + Floor"));
        everywhere.Same(Shops, q => q.Select("new (Id, Floor)").PageResult(2, 5).RowCount);
        everywhere.Same(Shops, q => q.Select<Shop>("new (Id, City, Floor)").Last());
    }

    [Fact]
    public void GroupsAndListsOfThem_ComeBack()
    {
        Same(q => q.GroupBy("new (City, Floor)", "new (Id)").OrderBy("Key.City, Key.Floor"), KeyAndItems);
        Same(q => q.GroupBy("City").OrderBy("Key").Select("Take(2).Select(new (Id, Floor)).ToList()"), Items);
    }

    [Fact]
    public void TheyAreWrittenKeptAndSentAgain() =>
        everywhere.Each(context =>
        {
            using var folder = new TempFolder();
            dynamic query = context.From(Shops[..2]).Select("new (Id, City)");
            DryadQueryable.WriteCsv(query, folder["out.csv"]);
            using IDisposable table = DryadQueryable.Materialize(query);
            IQueryable stored = DryadQueryable.ToDryadTable(query, folder["table"]);
            IQueryable uploaded = context.From(Enumerable.ToList(query));

            Assert.Equal(["Id,City", "0,City 0", "1,City 1"], File.ReadAllLines(folder["out.csv"]));
            Assert.All(
                [(IQueryable)table, stored, uploaded],
                again => Assert.Equal("{ Id = 1, City = City 1 }", (string)again.Where("Id > 0").Single().ToString())
            );
        });

    private static string Items(object rows) => string.Join(' ', ((System.Collections.IEnumerable)rows).Cast<object>());

    private static string KeyAndItems(object group) =>
        group.GetType().GetInterface("IGrouping`2").GetProperty("Key").GetValue(group) + Items(group);

    private void Same(Func<IQueryable, IQueryable> query, Func<object, object> describe = null) =>
        everywhere.Same(Shops, q => query(q).ToDynamicList<object>().Select(describe ?? (row => $"{row.GetType().BaseType} {row}")));

    public sealed record Shop(int Id, string City, int Floor);
}
