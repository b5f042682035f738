namespace DryadNet.Tests.Joins;

/// <summary>An equality in each arm of an OR makes hash joins.</summary>
public sealed class DisjunctionTests(Shop shop) : IClassFixture<Shop>
{
    [Fact]
    public void SameEqualityInEachArm_IsTheKey_AndEachSideGetsItsPartOfTheArms() =>
        shop.Check(
            t =>
                (
                    from c in t.Customers
                    from p in t.Parts
                    where
                        (c.CustomerId == p.PartId && c.Nation == 1 && p.Size < 25)
                        || (p.PartId == c.CustomerId && c.Nation == 2 && p.Size > 40)
                    select p.Size
                ),
            """
            Stage 0 (one vertex)
              list Part
            Stage 1 (one vertex)
              list Customer
            Stage 2
              read Customer, columns [CustomerId, Nation], where (Nation == 1 or Nation == 2) (about 600 rows)
              mark positions
              filter (about 60 rows)
              keep [CustomerId, position, Nation]
            Stage 3
              read Part, columns [PartId, Size], where (Size < 25 or Size > 40) (about 1,000 rows)
              mark positions
              filter (about 590 rows)
              read stage 2
              gather all partitions
              broadcast join on [PartId] and a condition on [CustomerId, PartId, Nation, Size] (about 11 rows)
              keep [position, position, Size]
            Stage 4
              read stage 3
              sample the keys
            Stage 5 (one vertex)
              choose range boundaries from stage 4
            Stage 6
              read stage 3
              shuffle [position, position, Size] by range of [position, position]
            Stage 7
              read stage 6
              sort by [position, position]
              return to the client
            """
        );

    [Fact]
    public void DifferentEqualities_AreAJoinEach_AndAPairThatMeetsBothComesOnce() =>
        shop.Check(
            t =>
                (
                    from c in t.Customers
                    from n in t.Nations
                    where c.Nation == n.NationId || (c.CustomerId % 20 == n.NationId && c.CustomerId < 300)
                    select c.CustomerId + n.Name
                ),
            """
            Stage 0 (one vertex)
              list Customer
            Stage 1
              read Customer, columns [CustomerId, Nation] (about 600 rows)
              mark positions
              compute key
              keep [key, position, CustomerId, Nation]
            Stage 2 (one vertex)
              list Nation
            Stage 3
              read Nation, columns [NationId, Name] (about 20 rows)
              mark positions
              keep [NationId, position, Name]
            Stage 4
              read stage 1
              read stage 3
              gather all partitions
              broadcast join on [Nation] and a condition on [Nation, NationId] (about 600 rows)
              keep [position, CustomerId, Nation, position, NationId, Name]
            Stage 5
              read stage 1
              read stage 3
              gather all partitions
              broadcast join on [key] and a condition on [Nation, NationId, CustomerId] (about 28 rows)
              keep [position, CustomerId, Nation, position, NationId, Name]
            Stage 6
              read stage 4, 5
              filter (about 630 rows)
              compute value
              keep [position, position, value]
            Stage 7
              read stage 6
              sample the keys
            Stage 8 (one vertex)
              choose range boundaries from stage 7
            Stage 9
              read stage 6
              shuffle [position, position, value] by range of [position, position]
            Stage 10
              read stage 9
              sort by [position, position]
              return to the client
            """
        );

    [Fact]
    public void Subquery_WithDifferentEqualities_IsAMarkJoinForEach()
    {
        static IQueryable<Nation> Query(Tables t) =>
            t.Nations.Where(n => !t.Parts.Any(p => p.PartId > 960 && (p.Size == n.NationId || p.PartId % 100 == n.NationId + 90)));

        shop.Answers(Query);
        Assert.Equal(2, shop.Plan(Query).Split("mark join on [").Length - 1);
    }

    [Fact]
    public void KeysThatAreNullNaNOrThrow_PairAsInLinq()
    {
        Person[] people = [new("A", 1), new("a", 1), new(null, 2), new(null, double.NaN), new("b", double.NaN), new("B", 2)];
        static IQueryable<string> Pairs(IQueryable<Person> all) =>
            from a in all
            from b in all
            where a.Weight == b.Weight || (a.Name != null && b.Name != null && a.Name.ToUpperInvariant()[0] == b.Name.ToUpperInvariant()[0])
            select a + " " + b;

        Linq.Same(people, Pairs);
        using DryadContext context = DryadContext.Local();
        Assert.Contains("join on [Weight]", Pairs(context.From(people)).Explain(), StringComparison.Ordinal);
        Linq.BothThrow<DivideByZeroException>(from =>
        {
            IQueryable<int> numbers = from([0, 1, 2, 3]);
            return numbers.SelectMany(a => numbers, (a, b) => new { a, b }).Where(p => p.a == p.b + 1 || 6 / p.a == p.b);
        });
    }

    [Fact]
    public void NegatedInequalityAndEqualAnonymousObjects_AreKeys()
    {
        Person[] people = [new("A", 1), new("a", 1), new(null, 2), new(null, double.NaN), new("b", double.NaN), new(null, double.NaN)];
        Func<IQueryable<Person>, IQueryable<string>>[] spellings =
        [
            all => from a in all from b in all where !(a.Weight != b.Weight) select a + " " + b,
            all => from a in all from b in all where new { a.Weight, a.Name }.Equals(new { b.Weight, b.Name }) select a + " " + b,
        ];
        using DryadContext context = DryadContext.Local();
        foreach (Func<IQueryable<Person>, IQueryable<string>> pairs in spellings)
        {
            Linq.Same(people, pairs);
            Assert.Contains("join on [Weight", pairs(context.From(people)).Explain(), StringComparison.Ordinal);
        }
    }

    private sealed record Person(string? Name, double Weight);
}
