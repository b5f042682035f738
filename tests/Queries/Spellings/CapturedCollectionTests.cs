using System.Collections.Frozen;
using System.Collections.Immutable;
using DryadNet.Storage;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Tests.Spellings;

public sealed class CapturedCollectionTests(OrderFiles files) : IClassFixture<OrderFiles>
{
    private static readonly int[] Ids = [.. Enumerable.Range(0, 20).Select(i => 399 - (i * 3)), 5, 5];

    [Fact]
    public void Contains_OnAnyKindOfCollection_IsPushed()
    {
        IEnumerable<int>[] kinds =
        [
            Ids,
            Ids.ToList(),
            Ids.ToHashSet(),
            Ids.ToFrozenSet(),
            Ids.ToImmutableArray(),
            Ids.ToImmutableHashSet(),
            Ids.Select(id => id),
            [.. Ids],
        ];
        Assert.All(kinds, ids => Assert.Equal("Id in 21 values", files.Pushed(o => ids.Contains(o.Id))));
    }

    [Fact]
    public void EverySpellingOfASearch_IsPushed()
    {
        List<long> list = [.. Ids.Select(id => (long)id), 1L << 40];
        Order[] chosen = [.. Ids.Select(id => OrderFiles.Rows[id])];
        Assert.Equal(
            string.Join(" and ", Enumerable.Repeat("Id in 21 values", 6)),
            files.Pushed(o =>
                Ids.Contains(o.Id)
                && (list.Count == 0 || list.Contains(o.Id))
                && list.Exists(id => o.Id == id)
                && !list.All(id => id != o.Id)
                && chosen.Any(c => c.Id == o.Id)
                && chosen.Select(c => c.Id).Contains(o.Id)
            )
        );
        Assert.Equal("(Stage == Open or Stage == Sent)", files.Pushed(o => new[] { Stage.Sent, Stage.Open }.Contains(o.Stage)));
    }

    [Fact]
    public void NullAndNaN_AreFoundAsLinqFindsThem()
    {
        int?[] shops = [null, 3];
        double[] prices = [double.NaN, -0.0];
        Assert.Equal("(Shop == null or Shop == 3)", files.Pushed(o => shops.Contains(o.Shop)));
        shops = [];
        Assert.Equal("", files.Pushed(o => !shops.Contains(o.Shop)));
        Assert.Equal("", files.Pushed(o => prices.Contains(o.Price)));
        Assert.Equal("", files.Pushed(o => prices.Any(price => price == o.Price)));
    }

    [Fact]
    public void Strings_AreFoundByTheCollectionsOwnComparer()
    {
        string[] notes = ["a", null, "", "GRÖßER", "longer than fifteen bytes", "\ud800", "x", "y", "z", "zz"];
        Assert.Equal("(Note == null or Note in 9 values)", Pushed(notes));
        Assert.Equal("", Pushed(notes.ToHashSet(StringComparer.OrdinalIgnoreCase)));
        Assert.Equal("", Pushed(notes.ToFrozenSet(StringComparer.OrdinalIgnoreCase)));
        Assert.Equal("", Pushed(new SortedSet<string>(notes, StringComparer.OrdinalIgnoreCase)));
        Assert.Equal("", Pushed(new AnythingButNull()));
        Assert.Contains("ContainsText", files.Orders.Where(o => notes.Contains(o.Note)).Explain(ExplainFormat.Code));

        HashSet<string> set = notes.ToHashSet(StringComparer.OrdinalIgnoreCase);
        files.Check(orders =>
            orders.Select(o => new
            {
                Exact = set.Any(note => note == o.Note),
                Default = set.Contains(o.Note, null),
                Given = notes.Contains(o.Note, StringComparer.OrdinalIgnoreCase),
                Compared = notes.Any(note => string.Equals(note, o.Note, StringComparison.OrdinalIgnoreCase)),
            })
        );

        string Pushed(IEnumerable<string> values) => files.Pushed(o => values.Contains(o.Note));
    }

    [Fact]
    public void SearchThatAsksForMore_UsesAnIndex()
    {
        Assert.Contains("CapturedIndex", Query(files.Orders, []).Explain(ExplainFormat.Code));
        files.Check(orders => Query(orders, [.. OrderFiles.Rows[100..160]]));
        files.Check(orders => Query(orders, []));

        static IQueryable<object> Query(IQueryable<Order> orders, List<Order> others) =>
            orders.Select(o => new
            {
                Later = others.Any(other => other.Shop == o.Shop && other.Note == o.Note && other.Id > o.Id),
                First = others.FirstOrDefault(other => other.Id > 120 && o.Note == other.Note),
                Count = others.Count(other => other.Price == o.Price),
            });
    }

    [Fact]
    public void KeyThatThrows_DoesSoOnlyWhereLinqEvaluatesIt()
    {
        foreach (
            string[] texts in (string[][])
                [
                    [],
                    ["1"],
                    ["1", "x"],
                    ["x"],
                ]
        )
        {
            files.Check(orders => orders.Where(o => texts.Any(text => text.Length == 10 / o.Id)));
            files.Check(orders => orders.Where(o => texts.Any(text => int.Parse(text) == Math.Sign(o.Id + 1))));
            files.Check(orders => orders.Where(o => texts.Any(text => o.Note != null && text.Length == o.Note.Length)));
        }
    }

    [Fact]
    public void ChangedCollection_IsReadAgainByTheNextJob_WithTheSameCode()
    {
        List<int> ids = [];
        IQueryable<int> query = files.Orders.Where(o => !ids.Any() || ids.Contains(o.Id)).Select(o => o.Id);
        string code = query.Explain(ExplainFormat.Code);
        Assert.Equal(400, query.ToList().Count);
        ids.AddRange(Ids);
        Assert.Equal(Ids.Distinct().Order(), query);
        Assert.Equal(code, query.Explain(ExplainFormat.Code));
    }

    [Fact]
    public void RowsBetweenTheValues_AreSkipped()
    {
        ScanCondition[] conditions = [Codec<ScanCondition>.Clone(new OneOf(0, Ids.Distinct().Order().ToArray()))];
        for (int low = -5; low < 410; low++)
        {
            bool MayHold(FieldComparison test) =>
                Conditions.MayHoldBetween(test.Operator, low.CompareTo(test.Value), (low + 1).CompareTo(test.Value));
            Assert.Equal(Ids.Contains(low) || Ids.Contains(low + 1), Conditions.MayHold(conditions, MayHold));
        }
    }

    [Fact]
    public void SetOfTexts_Travels()
    {
        ValueSet<string> set = Codec<ValueSet<string>>.Clone(new ValueSet<string>(["a", "b"]));
        Assert.True(set.ContainsText(Utf8Text.CopyInline("a"u8)));
        Assert.False(set.ContainsText(Utf8Text.CopyInline("c"u8)));
    }

    private sealed class AnythingButNull : List<string>, ICollection<string>
    {
        bool ICollection<string>.Contains(string item) => item is not null;
    }
}
