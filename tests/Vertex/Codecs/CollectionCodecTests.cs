using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Frozen;
using System.Collections.Immutable;
using System.Collections.ObjectModel;
using System.Dynamic;
using static DryadNet.Vertex.Tests.Travel;

namespace DryadNet.Vertex.Tests;

public sealed class CollectionCodecTests
{
    private static readonly string[] Words = ["pear", "Apple", "fig"];
    private static readonly StringComparer AnyCase = StringComparer.OrdinalIgnoreCase;

    [Fact]
    public void OrderedCollections_KeepTypeAndOrder()
    {
        Dictionary<string, int> pairs = Words.ToDictionary(word => word, word => word.Length);
        SortedDictionary<string, int> sorted = new(pairs, Comparer<string>.Create((a, b) => string.CompareOrdinal(b, a)));
        Assert.NotEmpty(sorted.Keys);
        IEnumerable[] collections =
        [
            Words.ToList(),
            new LinkedList<string>(Words),
            new Queue<string>(Words),
            new Stack<string>(Words),
            Words.ToHashSet(),
            pairs,
            pairs.Keys,
            sorted,
            new SortedSet<string>(Words),
            new SortedList<string, int>(pairs),
            new OrderedDictionary<string, int>(pairs),
            new ConcurrentQueue<string>(Words),
            new ConcurrentStack<string>(Words),
            new ConcurrentBag<string>(Words),
            Words.AsReadOnly(),
            pairs.AsReadOnly(),
            new ObservableCollection<string>(Words),
            Words.ToImmutableArray(),
            Words.ToImmutableList(),
            ImmutableQueue.Create(Words),
            ImmutableStack.Create(Words),
            Words.ToImmutableSortedSet(),
            pairs.ToImmutableSortedDictionary(),
            new ArrayList(Words),
            new BitArray([true, false]),
            new ArraySegment<string>(Words, 1, 1),
            (IReadOnlyList<int>)[1, 2],
            Words.AsQueryable(),
        ];
        Assert.All(
            collections,
            collection =>
                Assert.All(
                    EveryWay(collection),
                    copy =>
                    {
                        Assert.IsType(collection.GetType(), copy);
                        Assert.Equal(collection.Cast<object>(), copy.Cast<object>());
                    }
                )
        );
    }

    [Fact]
    public void HashedCollections_FindTheirKeys_InAnotherProcess()
    {
        Dictionary<string, int> pairs = Words.ToDictionary(word => word, word => word.Length, AnyCase);
        IDictionary<string, object> expando = new ExpandoObject();
        expando["FIG"] = 1;
        object[] collections =
        [
            pairs,
            new OrderedDictionary<string, int>(pairs, AnyCase),
            new ConcurrentDictionary<string, int>(pairs, AnyCase),
            pairs.ToImmutableDictionary(AnyCase),
            pairs.ToImmutableDictionary(AnyCase).ToBuilder(),
            pairs.ToFrozenDictionary(AnyCase),
            new Hashtable(pairs, AnyCase),
            new SortedList<string, int>(pairs, AnyCase),
            Words.ToHashSet(StringComparer.InvariantCultureIgnoreCase),
            Words.ToImmutableHashSet(AnyCase),
            Words.ToImmutableHashSet(AnyCase).ToBuilder(),
            Words.ToFrozenSet(AnyCase),
            Words.ToLookup(word => word, AnyCase),
            new HashSet<(string, int)> { ("FIG", 1) },
            new Tally("title") { ["fig"] = 1 },
            expando,
        ];
        Assert.Equal("", OtherProcess.Run(ThoseThatMissTheFig, Convert.ToBase64String(Codec.Serialize(collections))));
    }

    [Fact]
    public void DefaultComparers_ArriveAsThemselves()
    {
        Assert.Same(EqualityComparer<int>.Default, AsElement(new HashSet<int>()).Comparer);
        Assert.Same(EqualityComparer<string>.Default, AsElement(new HashSet<string>()).Comparer);
        Assert.Same(Comparer<string>.Default, AsElement(new SortedSet<string>()).Comparer);
        Assert.Same(StringComparer.Ordinal, AsElement(new HashSet<string>(StringComparer.Ordinal)).Comparer);
        Assert.Same(AnyCase, AsElement(AnyCase));
    }

    [Fact]
    public void Subclass_KeepsItsFields_AndRunsNoConstructor()
    {
        var tally = new Tally("title") { ["fig"] = 1 };
        tally.Remove("seed");
        Assert.All(EveryWay(tally), copy => Assert.Equal(("title", 1, 1), (copy.Title, copy.Count, copy["FIG"])));
    }

    [Fact]
    public void Groups_TravelWithoutTheirNeighbours()
    {
        ILookup<string, int> lookup = Enumerable.Range(0, 1000).ToLookup(i => i < 2 ? null : "rest");
        IGrouping<string, int> group = lookup.First();

        Assert.All(EveryWay(group), copy => Assert.Equal((null, 0, 1), (copy.Key, copy.First(), copy.Last())));
        Assert.InRange(Bytes(group).Length, 1, 100);
        Assert.All(EveryWay(lookup), copy => Assert.Equal([null, "rest"], copy.Select(one => one.Key)));
        Assert.Empty(AsElement(Array.Empty<int>().ToLookup(i => i))[1]);
        Assert.Empty(AsElement(Enumerable.Range(0, 3).Where(i => i > 5).ToLookup(i => i))[1]);
    }

    [Fact]
    public void LazySequences_TravelAsTheirElements()
    {
        Stream unshippable = Stream.Null;
        var value = new
        {
            Lengths = Words.Where(_ => unshippable.CanRead).Select(word => word.Length),
            Sorted = Words.OrderBy(word => word.Length),
            Yielded = Count(),
            Query = Words.AsQueryable().Skip(2),
        };
        Assert.All(
            EveryWay(value),
            copy =>
            {
                Assert.Equal([4, 5, 3], copy.Lengths);
                Assert.Equal(["fig", "pear", "Apple"], copy.Sorted);
                Assert.Equal([1], copy.Yielded);
                Assert.Equal("fig", copy.Query.Single());
                Assert.Contains("ThenBy", Assert.Throws<DryadException>(() => copy.Sorted.ThenBy(word => word)).Message);
            }
        );

        IEnumerable<int> Count()
        {
            yield return unshippable.CanRead ? 1 : 0;
        }
    }

    [Fact]
    public void CapturedGraph_KeepsIdentity_AndItsSetsWork()
    {
        Dictionary<string, City> map = [];
        (map["a"], map["b"]) = (new City(["a"], map), new City(["b"], map));
        map["a"].Roads.Add(map["b"]);
        map["b"].Roads.Add(map["a"]);

        Dictionary<string, City> copy = AsCapture(map);

        Assert.Same(copy, copy["b"].Map);
        Assert.Same(copy["a"], copy["b"].Roads.Single());
        Assert.Contains(copy["a"], copy["b"].Roads);
    }

    [Fact]
    public void Cycle_ThatStartsAtAnImmutableCollection_FailsClearly()
    {
        var box = new object[1];
        box[0] = ImmutableList.Create<object>([box]);
        Assert.Contains("ImmutableList<Object> refers back", Assert.Throws<DryadException>(() => Codec.Serialize(box[0])).Message);
    }

    private static string ThoseThatMissTheFig(string input) =>
        string.Join(
            ", ",
            Codec
                .Deserialize<object[]>(Convert.FromBase64String(input))
                .Where(collection =>
                    !(
                        collection switch
                        {
                            IDictionary table => table.Contains("FIG"),
                            IDictionary<string, object> table => table.ContainsKey("FIG"),
                            ILookup<string, string> lookup => lookup.Contains("FIG"),
                            ICollection<string> set => set.Contains("FIG"),
                            _ => ((HashSet<(string, int)>)collection).Contains(("FIG", 1)),
                        }
                    )
                )
                .Select(collection => collection.GetType().Name)
        );

    private sealed class Tally : Dictionary<string, int>
    {
        public Tally(string title)
            : base(AnyCase) => (Title, this["seed"]) = (title, 0);

        public string Title { get; }
    }

    private sealed class City(string[] names, Dictionary<string, City> map)
    {
        public HashSet<City> Roads { get; } = [];

        public Dictionary<string, City> Map { get; } = map;

        public string[] Names { get; } = names;

        public override bool Equals(object obj) => obj is City other && other.Names[0] == Names[0];

        public override int GetHashCode() => Names[0].GetHashCode();
    }
}
