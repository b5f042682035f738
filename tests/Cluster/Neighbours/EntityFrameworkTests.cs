using Microsoft.EntityFrameworkCore;

namespace DryadNet.Cluster.Tests;

/// <summary>A DbSet as an input of a context's query.</summary>
[Collection(nameof(Everywhere))]
public sealed class EntityFrameworkTests : IDisposable
{
    private static readonly int[] Visits = [1, 2, 2, 3, 9];

    private readonly Everywhere _everywhere;
    private readonly List<string> _commands = [];
    private readonly Database _db;

    public EntityFrameworkTests(Everywhere everywhere)
    {
        _everywhere = everywhere;
        _db = new Database(_commands);
        _db.Database.OpenConnection();
        _db.Database.EnsureCreated();
        _db.AddRange(
            new Shop
            {
                Id = 1,
                City = "Oslo",
                Clerks = [new() { Name = "Ada" }, new() { Name = "Bo" }],
            },
            new Shop { Id = 2, City = "Bergen" },
            new Shop { Id = 3, City = "Oslo" }
        );
        _db.SaveChanges();
        _db.ChangeTracker.Clear();
        _commands.Clear();
    }

    public void Dispose() => _db.Dispose();

    [Fact]
    public void DbSet_IsAnInputOfOperators()
    {
        Gives(["Oslo", "Bergen", "Bergen", "Oslo"], q => q.Join(_db.Shops, id => id, shop => shop.Id, (_, shop) => shop.City));
        Gives([1, 1, 1, 1, 0], q => q.GroupJoin(_db.Shops, id => id, shop => shop.Id, (_, shops) => shops.Count()));
        Gives([1, 2, 2, 3, 9, 1, 2, 3], q => q.Concat(_db.Shops.Select(shop => shop.Id)));
        Gives([9], q => q.Except(_db.Shops.Select(shop => shop.Id)));
        Gives([4, 4, 3], q => q.Zip(_db.Shops.OrderByDescending(shop => shop.Id), (id, shop) => id + shop.Id));
        Gives([8], q => q.Apply(_db.Shops, (ids, shops) => new[] { ids.Count() + shops.Count() }));
    }

    [Fact]
    public void LargeTable_IsJoined_AndCanBeginAQuery()
    {
        _db.Database.ExecuteSql(
            $"WITH RECURSIVE n(i) AS (SELECT 4 UNION ALL SELECT i + 1 FROM n WHERE i < 8000) INSERT INTO Shops SELECT i, 'City ' || (i % 900) FROM n"
        );
        int[] visits = [.. Enumerable.Range(0, 20_000).Select(i => i * 7 % 9000)];
        IQueryable<Shop> shops = _db.Shops.AsNoTracking();
        string[] joined = [.. visits.LeftJoin(shops, id => id, shop => shop.Id, (_, shop) => shop?.City)];

        _everywhere.Each(context =>
        {
            Assert.Equal(
                joined,
                context.From(visits).LeftJoin(shops, id => id, shop => shop.Id, (_, shop) => shop == null ? null : shop.City)
            );
            Assert.Equal(902, context.From(shops).GroupBy(shop => shop.City).Count());
        });
    }

    [Fact]
    public void QueryOfAContext_AsTheDatabasesInput_IsRefusedByIt() =>
        _everywhere.Each(context =>
        {
            IQueryable<int> visits = context.From(Visits);
            Assert.Throws<InvalidOperationException>(() =>
                _db.Shops.Join(visits, shop => shop.Id, id => id, (shop, _) => shop.City).ToList()
            );
            Assert.Throws<InvalidOperationException>(() => _db.Shops.Count(shop => visits.Contains(shop.Id)));
        });

    [Fact]
    public void ItsOwnOperators_RunInTheDatabase()
    {
        IQueryable<Shop> staffed = _db.Shops.Include(shop => shop.Clerks).Where(shop => EF.Functions.Like(shop.City, "O%")).AsNoTracking();

        Gives([2, 0], q => q.Join(staffed, id => id, shop => shop.Id, (_, shop) => shop.Clerks.Count));
        Gives([1, 3], q => q.Where(id => staffed.Any(shop => shop.Id == id)));

        Assert.Equal(8, _commands.Count);
        Assert.All(_commands, command => Assert.Contains("LIKE", command));
    }

    [Fact]
    public void Subquery_IsFetchedOnceForAJob()
    {
        Gives([1, 2, 2, 3], q => q.Where(id => _db.Shops.Any(shop => shop.Id == id)));
        Gives([1], q => q.Where(id => _db.Set<Shop>().Where(shop => shop.Clerks.Any()).Select(shop => shop.Id).Contains(id)));
        Gives([2, 3, 3, 4, 10], q => q.Select(id => id + _db.Shops.Count(shop => shop.Clerks.Any())));
        Gives(["Bergen", "Bergen"], q => from id in q from shop in _db.Shops where shop.Id == id && id == 2 select shop.City);

        Assert.Equal(16, _commands.Count);
    }

    [Fact]
    public void QueryThatUsesADbSet_CanBeASubqueryItself() =>
        Gives(
            [1, 2, 2, 3],
            q =>
            {
                IQueryable<int> known = q.Join(_db.Shops, id => id, shop => shop.Id, (id, _) => id);
                return q.Where(id => known.Contains(id));
            }
        );

    [Fact]
    public void NavigationThatIsNotLoaded_IsRefused_AndTheAdviceWorks()
    {
        _everywhere.Refused(Visits, q => q.Where(id => _db.Shops.Any(s => s.Id == id && s.Clerks.Count > 0)), "Include(s => s.Clerks)");
        Gives([1], q => q.Where(id => _db.Shops.Include(s => s.Clerks).Any(s => s.Id == id && s.Clerks.Count > 0)));
    }

    private void Gives<T>(T[] expected, Func<IQueryable<int>, IQueryable<T>> query) =>
        _everywhere.Each(context => Assert.Equal(expected, query(context.From(Visits, 2)).ToArray()));

    private sealed class Shop
    {
        public int Id { get; set; }

        public string City { get; set; }

        public List<Clerk> Clerks { get; set; } = [];
    }

    private sealed class Clerk
    {
        public int Id { get; set; }

        public string Name { get; set; }
    }

    private sealed class Database(List<string> commands) : DbContext
    {
        public DbSet<Shop> Shops { get; set; }

        protected override void OnConfiguring(DbContextOptionsBuilder options) =>
            options
                .UseSqlite("Data Source=:memory:")
                .LogTo(commands.Add, [Microsoft.EntityFrameworkCore.Diagnostics.RelationalEventId.CommandExecuted]);
    }
}
