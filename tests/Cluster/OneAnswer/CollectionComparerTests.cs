namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class CollectionComparerTests(Everywhere everywhere)
{
    public static TheoryData<string> Kinds => ["set", "sorted", "keys", "sorted keys", "plain"];

    [Theory]
    [MemberData(nameof(Kinds))]
    public void Contains_AsksTheCollection(string kind)
    {
        StringComparer anyCase = StringComparer.OrdinalIgnoreCase;
        ICollection<string> cities = kind switch
        {
            "set" => new HashSet<string>(anyCase) { "Oslo" },
            "sorted" => new SortedSet<string>(anyCase) { "Oslo" },
            "keys" => new Dictionary<string, int>(anyCase) { ["Oslo"] = 1 }.Keys,
            "sorted keys" => new SortedDictionary<string, int>(anyCase) { ["Oslo"] = 1 }.Keys,
            _ => new HashSet<string> { "Oslo" },
        };
        string[] wanted = ["OSLO", "Oslo", "Rome"];
        everywhere.Same(
            cities,
            q => (q.Contains("OSLO"), q.Contains("OSLO", StringComparer.Ordinal), q.Where(c => c != null).Contains("OSLO"))
        );
        everywhere.Same(wanted, q => q.Select(name => cities.Contains(name) && cities.AsQueryable().Contains(name)));
        everywhere.Each(context =>
        {
            IQueryable<string> inner = context.From(cities);
            Assert.Equal(wanted.Select(cities.Contains), context.From(wanted).Select(name => inner.Contains(name)));
        });
    }
}
