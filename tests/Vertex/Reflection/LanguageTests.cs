using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using static DryadNet.Vertex.Tests.Travel;

namespace DryadNet.Vertex.Tests;

public sealed class LanguageTests
{
    private static readonly KeyComparer<object> Keys = new(null, distributed: true);

    public static TheoryData<string, bool> Builds => SampleAssemblies.All;

    [Theory]
    [MemberData(nameof(Builds))]
    public void TrivialMembers_AreRecognized_AndOthersAreNot(string language, bool optimize)
    {
        Assembly samples = SampleAssemblies.Load(language, optimize);
        Type plain = samples.GetType("Samples.Plain");
        Type point = samples.GetType("Samples.Point");

        AssertStores(plain, "Name", "Id");
        AssertStores(point, "X", "Y");
        AssertStores(samples.Call("Key", "a", 1.0).GetType(), "Name", "Score");
        Assert.Equal(Members.TrivialGetter(plain.GetProperty("Name")), Members.TrivialSetter(plain.GetProperty("Name")));
        Assert.Null(Members.TrivialGetter(plain.GetProperty("Twice")));
        Assert.Null(Members.TrivialSetter(plain.GetProperty("Twice")));
        Assert.Null(Members.TrivialConstructor(samples.GetType("Samples.Computing").GetConstructors()[0]));
    }

    [Theory]
    [MemberData(nameof(Builds))]
    public void KeysDelegatesAndIterators_Travel(string language, bool optimize)
    {
        Assembly samples = SampleAssemblies.Load(language, optimize);
        object key = samples.Call("Key", "a", 0.0);
        var function = (Func<int, int>)samples.Call("AddsTwentyFive");

        Assert.Equal(key, AsElement(key));
        Assert.True(KeyTraits.IsStable(key.GetType(), null));
        Assert.Equal(language != "fs", KeyTraits.HasMemberwiseEquality(key.GetType()));
        Assert.Equal(Keys.Route(key), Keys.Route(samples.Call("Key", "a", -0.0)));
        Assert.NotEqual(Keys.Route(key), Keys.Route(samples.Call("Key", "b", 0.0)));
        Assert.Null(Shipping.Refusal(function));
        Assert.Equal(26, AsCapture(function)(1));
        Assert.Equal([1, 2], Assert.IsType<int[]>(AsElement((IEnumerable<int>)samples.Call("Lazy"))));
    }

    [Fact]
    public void VisualBasic_ComparesOnlyKeyMembers()
    {
        Assembly samples = SampleAssemblies.Load("vb", optimize: true);
        object key = samples.Call("PartKey", "a", "one");

        Assert.Equal(Keys.Route(key), Keys.Route(samples.Call("PartKey", "a", "two")));
        Assert.False(KeyTraits.HasMemberwiseEquality(key.GetType()));
        Assert.False(KeyTraits.EqualMeansIdentical(key.GetType(), null));
        Assert.Contains("by reference", KeyTraits.Refusal(samples.Call("NoKey").GetType(), null));
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void FSharp_UnionsListsAndMaps_TravelAndHash(bool optimize)
    {
        Assembly samples = SampleAssemblies.Load("fs", optimize);
        object collections = samples.Call("Collections");
        object list = samples.Call("LongList");

        Assert.Null(Shipping.Refusal(collections));
        Assert.Equal(collections.ToString(), AsElement(collections).ToString());
        Assert.True((bool)samples.Call("Finds", AsCapture(collections)));
        Assert.Equal(Enumerable.Range(1, 200_000), (IEnumerable<int>)AsElement(list));
        Assert.Equal(Keys.Route(list), Keys.Route(AsCapture(list)));
        foreach (object key in new[] { samples.Call("Nested", 1.0), samples.Call("Tagged", "t") })
        {
            Assert.Equal(key, AsElement(key));
            Assert.Null(KeyTraits.Refusal(key.GetType(), null));
            Assert.True(KeyTraits.IsStable(key.GetType(), null));
            Assert.Equal(Keys.Route(key), Keys.Route(AsElement(key)));
        }

        Assert.NotEqual(Keys.Route(samples.Call("Nested", 1.0)), Keys.Route(samples.Call("Nested", 2.0)));
    }

    [Fact]
    public void CollectibleAssembly_Unloads_AfterItsTypesWereUsed()
    {
        WeakReference context = UseAndUnload();
        for (int i = 0; i < 20 && context.IsAlive; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }

        Assert.False(context.IsAlive);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static WeakReference UseAndUnload()
    {
        var context = new AssemblyLoadContext("collectible", isCollectible: true);
        Assembly samples = context.LoadFromStream(new MemoryStream(SampleAssemblies.Image("cs", optimize: true)));
        object key = samples.Call("Key", "a", 1.0);
        object[] values = [key, samples.Call("AddsTwentyFive")];

        Assert.Equal(key, AsCapture(values)[0]);
        Assert.Contains(samples, Shipping.AssembliesOf(values));
        Assert.NotEqual(0UL, Keys.Route(key));
        Assert.True(ObjectSizer.HeapBytes(values) > 0);
        AssertStores(key.GetType(), "Name", "Score");
        context.Unload();
        return new WeakReference(context);
    }

    private static void AssertStores(Type type, params string[] properties)
    {
        FieldInfo[] fields = Members.TrivialConstructor(type.GetConstructors().Single());
        Assert.True(fields != null, type.Name);
        Assert.Equal(fields, properties.Select(name => Members.TrivialGetter(type.GetProperty(name))));
    }
}
