namespace DryadNet.Vertex.Tests;

public sealed class ObjectSizerTests
{
    [Fact]
    public void Estimate_IsNearWhatWasAllocated()
    {
        AssertNear(() => new string('x', 100));
        AssertNear(() => new double[100, 100]);
        AssertNear(() => new Row(new string('x', 9), 1, null));
        AssertNear(() => Fill(new Row[50_000], i => new Row(new string('x', i % 50), i, null)));
        AssertNear(() => Fill(new (int, string)[50_000], i => (i, i % 2 == 0 ? null : new string('x', 40))));
        AssertNear(() => Enumerable.Range(0, 50_000).Aggregate((Row)null, (next, i) => new Row(null, i, next)));
        AssertNear(() =>
        {
            string shared = new('x', 10_000);
            return Fill(new Row[5000], i => new Row(shared, i, null));
        });
        AssertNear(() =>
        {
            Dictionary<int, string> table = new(10_000);
            for (int i = 0; i < 10_000; i++)
            {
                table[i] = new string('x', 30);
            }

            return table;
        });
    }

    [Fact]
    public void Struct_CountsOnlyWhatItRefersTo()
    {
        Assert.Equal(0, ObjectSizer.HeapBytes((1, 2.0)));
        Assert.Equal(ObjectSizer.HeapBytes("text"), ObjectSizer.HeapBytes((1, "text", (string)null)));
        Assert.Equal(1000, ObjectSizer.HeapBytes((1, new Known())));
    }

    [Fact]
    public void Cycle_IsCountedOnce()
    {
        object[] cycle = new object[1];
        cycle[0] = cycle;
        Assert.Equal(32, ObjectSizer.HeapBytes(cycle));
    }

    private static T[] Fill<T>(T[] items, Func<int, T> create)
    {
        for (int i = 0; i < items.Length; i++)
        {
            items[i] = create(i);
        }

        return items;
    }

    private static void AssertNear<T>(Func<T> create)
    {
        create();
        long before = GC.GetAllocatedBytesForCurrentThread();
        T value = create();
        long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
        Assert.InRange(ObjectSizer.HeapBytes(value), allocated * 0.7, allocated * 1.4);
    }

    private sealed record Row(string Name, long Id, Row Next);

    private sealed class Known : IHeapSize
    {
        public long HeapBytes => 1000;
    }
}
