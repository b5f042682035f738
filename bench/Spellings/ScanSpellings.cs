using System.Linq.Expressions;

namespace DryadNet.Bench;

/// <summary>Filters, keys and pages, whose cost is in what they read.</summary>
internal static class ScanSpellings
{
    public static IEnumerable<Spelling> All =>
        [
            new("contains-list", files => Amounts(files, Among(Ids(files))))
            {
                Plain = files => Amounts(files, Between(files.Rows / 2, (files.Rows / 2) + 999)),
                Sql = files => $"SELECT sum(amount) FROM events WHERE id IN ({string.Join(", ", Ids(files))})",
            },
            new("contains-any", files => Amounts(files, OfAny([.. Enumerable.Range(0, 1000).Select(i => i * 97)])))
            {
                Sql = _ => "SELECT sum(amount) FROM events WHERE customer IN (SELECT range * 97 FROM range(1000))",
            },
            new("contains-text", files => Amounts(files, In([.. Enumerable.Range(0, 500).Select(i => $"city {i}")])))
            {
                Sql = _ => "SELECT sum(amount) FROM events WHERE city IN (SELECT 'city ' || range FROM range(500))",
            },
            new("optional-filter", files => Amounts(files, Optional(files.Rows / 2, null))) { Plain = OneId },
            new("invoked-predicates", files => Amounts(files, Both(e => true, Between(files.Rows / 2, files.Rows / 2)))) { Plain = OneId },
            new("enum-as-text", files => Amounts(files, e => e.Status == Status.Paid))
            {
                Plain = files =>
                    files.Context.ReadParquet<Payment>(files.PathOf("events")).Where(p => p.Status == "Paid").Sum(p => p.Amount),
                Sql = _ => "SELECT sum(amount) FROM events WHERE status = 'Paid'",
            },
            new("boxed-key", files => files.Events.GroupBy(e => (object)e.Customer).Max(g => g.Sum(e => e.Amount)))
            {
                Plain = files => files.Events.GroupBy(e => e.Customer).Max(g => g.Sum(e => e.Amount)),
            },
            Page("page-by-amount", "amount", e => e.Amount),
            Page("page-by-id", "id", e => e.Id),
        ];

    private static Spelling Page(string name, string column, Expression<Func<Event, long>> key) =>
        new(name, files => files.Events.OrderByDescending(key).Take(50).AsEnumerable().Sum(e => e.Id))
        {
            Plain = files => files.Events.OrderByDescending(key).Take(50).Select(e => e.Id).AsEnumerable().Sum(),

            // DuckDB has to read every column for this, although the filter drops no row.
            Sql = _ => $"SELECT sum(id) FILTER (hash(e) > 0) FROM (FROM events ORDER BY {column} DESC LIMIT 50) e",
        };

    private static long Amounts(EventFiles files, Expression<Func<Event, bool>> filter) => files.Events.Where(filter).Sum(e => e.Amount);

    private static long OneId(EventFiles files)
    {
        long id = files.Rows / 2;
        return Amounts(files, e => e.Id == id);
    }

    private static List<long> Ids(EventFiles files) => [.. Enumerable.Range(files.Rows / 2, 1000).Select(id => (long)id)];

    private static Expression<Func<Event, bool>> Among(List<long> ids) => e => ids.Contains(e.Id);

    private static Expression<Func<Event, bool>> OfAny(int[] customers) => e => customers.Any(customer => customer == e.Customer);

    private static Expression<Func<Event, bool>> In(HashSet<string> cities) => e => cities.Contains(e.City);

    private static Expression<Func<Event, bool>> Between(long first, long last) => e => e.Id >= first && e.Id <= last;

    private static Expression<Func<Event, bool>> Optional(long? id, string? city) =>
        e => (id == null || e.Id == id) && (city == null || e.City == city);

    private static Expression<Func<Event, bool>> Both(Expression<Func<Event, bool>> left, Expression<Func<Event, bool>> right) =>
        Expression.Lambda<Func<Event, bool>>(Expression.AndAlso(left.Body, Expression.Invoke(right, left.Parameters)), left.Parameters);

    private sealed record Payment(string Status, long Amount);
}
