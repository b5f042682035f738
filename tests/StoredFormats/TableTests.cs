using System.Buffers.Binary;
using System.IO.Hashing;
using System.Text.Json.Nodes;

namespace DryadNet.StoredFormats.Tests;

public sealed class TableTests : IDisposable
{
    private static readonly Order[] Orders =
    [
        .. Enumerable
            .Range(0, 200)
            .Select(i => new Order(
                i - 50,
                i % 9 == 0 ? null : $"é{new string('x', i % 30)}{i}",
                i / 4m,
                new DateOnly(2025, 1, 1).AddDays(i)
            )),
    ];

    private readonly DryadContext _context = DryadContext.Local();

    public void Dispose() => _context.Dispose();

    [Fact]
    public void EveryKindOfValue_ComesBack()
    {
        EveryKind[] stored = [.. _context.GetTable<EveryKind>(Fixture.PathOf("values-v1"))];

        // Sequences that only the compiler or LINQ can make are stored as arrays.
        EveryKind[] expected = EveryKind.Elements;
        expected[0] = expected[0] with { Iterator = expected[0].Iterator.ToArray(), Written = expected[0].Written.ToArray() };
        Assert.Equal(string.Join("\n\n", expected.Select(EveryKind.Show)), string.Join("\n\n", stored.Select(EveryKind.Show)));
        Assert.Equal(new Point(3, 4), stored[0].ByName["KEY"]);
        Assert.Equal(3, stored[0].Grid.GetLength(1));
        Assert.Same(Circle.Unit, stored[0].WellKnown);
    }

    // Its first job wrote compressed blocks into two folders, from a struct with an int Level and no Note. A second added one element.
    [Fact]
    public void BlocksFoldersAndPartsOfAnOlderType_AreRead_AndCanBeAddedTo()
    {
        Reading[] readings =
        [
            .. Enumerable.Range(0, 20_000).Select(i => new Reading(i < 18_000 ? "a/b" : null, i / 1000, null)),
            new("Oslo", 1L << 40, "later"),
        ];
        DryadTable<Reading> table = _context.GetTable<Reading>(Fixture.PathOf("blocks-v1"));
        Assert.Equal(readings, table.ToArray().OrderBy(reading => reading.Level));
        Assert.Equal(37_000, table.Where(reading => reading.City == null).Sum(reading => reading.Level));

        using TempFolder copy = Fixture.Copy("blocks-v1");
        Reading[] added = [new("Oslo", 1L << 41, "today")];
        _context.From(added).ToDryadTable(copy["blocks-v1"], new() { Mode = WriteMode.Append, PartitionBy = ["City"] });
        Assert.Equal([.. readings, .. added], _context.GetTable<Reading>(copy["blocks-v1"]).ToArray().OrderBy(reading => reading.Level));
    }

    [Fact]
    public void NumberKeys_AreHashedAsTheyWere() => AssertPlacedAlike("by-number", order => order.Id);

    [Fact]
    public void TextKeys_AreHashedAsTheyWere() => AssertPlacedAlike("by-text", order => order.Name);

    [Fact]
    public void KeysOfSeveralMembers_AreHashedAsTheyWere() =>
        AssertPlacedAlike(
            "by-several",
            order => new
            {
                order.Price,
                order.Name,
                order.Day,
            }
        );

    [Fact]
    public void Order_IsDescribedAsItWas()
    {
        IQueryable<Order> Sort(IQueryable<Order> orders) => orders.OrderBy(o => o.Name, StringComparer.Ordinal).ThenByDescending(o => o.Id);
        using var today = new TempFolder();
        Sort(_context.From(Orders)).ToDryadTable(today.Path);
        string stored = Fixture.PathOf("layouts-v1/sorted");

        Assert.Equal(2, Manifest(stored)["table"]["order"].AsArray().Count);
        Assert.Equal(Manifest(stored)["table"]["order"].ToJsonString(), Manifest(today.Path)["table"]["order"].ToJsonString());
        Assert.Equal(Sort(Orders.AsQueryable()), Sort(_context.GetTable<Order>(stored)));
    }

    [Fact]
    public void Ranges_AreDescribedAsTheyWere_AndSpareAJoinItsShuffle()
    {
        using var today = new TempFolder();
        DryadTable<Order> fresh = _context.From(Orders).RangePartitionAt(order => order.Id, [-7, 60, 1000]).ToDryadTable(today.Path);
        string stored = Fixture.PathOf("layouts-v1/in-ranges");
        IQueryable<Order> joined = _context.GetTable<Order>(stored).Join(fresh, a => a.Id, b => b.Id, (order, _) => order);

        Assert.Equal(Manifest(stored)["table"]["ranges"].ToJsonString(), Manifest(today.Path)["table"]["ranges"].ToJsonString());
        Assert.DoesNotMatch("shuffle|broadcast", joined.AsUnordered().Explain());
        Assert.Equal(Orders, joined.ToArray().OrderBy(order => order.Id));
    }

    [Fact]
    public void PartOfANewerVersion_IsRefused()
    {
        using TempFolder copy = Fixture.Copy("values-v1");
        string path = Directory.GetFiles(copy["values-v1"], "*.dryad").Single();
        byte[] part = File.ReadAllBytes(path);
        part[8] = 3;
        BinaryPrimitives.WriteUInt64LittleEndian(part.AsSpan(16), XxHash3.HashToUInt64(part.AsSpan(8, 8), seed: 8));
        File.WriteAllBytes(path, part);

        Assert.Matches(
            "format version 3.*Upgrade DryadNet",
            Assert.ThrowsAny<DryadException>(() => _context.GetTable<EveryKind>(copy["values-v1"]).ToArray()).Message
        );
    }

    private static JsonNode Manifest(string table) => JsonNode.Parse(File.ReadAllText(Path.Combine(table, "_dryad.json")))["content"];

    // The join alone would pass wherever the layout is dropped, as it is under another version of the collation.
    private void AssertPlacedAlike<TKey>(string name, System.Linq.Expressions.Expression<Func<Order, TKey>> key)
    {
        static string Placement(string table) =>
            $"{Manifest(table)["table"]["hashKeys"]} "
            + string.Join(' ', Manifest(table)["parts"].AsArray().Select(part => $"{part["partition"]}:{part["rows"]}"));

        using var today = new TempFolder();
        DryadTable<Order> fresh = _context.From(Orders).HashPartition(key, 5).ToDryadTable(today.Path);
        string stored = Fixture.PathOf($"layouts-v1/{name}");

        Assert.NotEmpty(Manifest(stored)["table"]["hashKeys"].AsArray());
        Assert.Equal(Placement(stored), Placement(today.Path));
        Assert.Equal(
            Orders.AsQueryable().Join(Orders, key, key, (order, _) => order).OrderBy(order => order.Id),
            _context.GetTable<Order>(stored).Join(fresh, key, key, (order, _) => order).ToArray().OrderBy(order => order.Id)
        );
    }

    private sealed record Order(int Id, string Name, decimal Price, DateOnly Day);

    private sealed record Reading(string City, long Level, string Note);
}
