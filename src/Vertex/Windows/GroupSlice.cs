using System.Collections;
using MessagePack;

namespace DryadNet.Vertex;

/// <summary>A frame of a collected window. Only its own elements travel with it.</summary>
internal sealed class GroupSlice<T>(Group<T> group, int start, int count) : IReadOnlyList<T>, ICustomCodec<GroupSlice<T>>, IHeapSize
{
    public Group<T> Group => group;

    public int Start => start;

    public int Count => count;

    /// <summary>The frames of a window's rows share its elements, so each is charged for one.</summary>
    public long HeapBytes => 32 + (group.HeapBytes / Math.Max(group.Count, 1));

    public T this[int index] => (uint)index < (uint)count ? group[start + index] : throw new ArgumentOutOfRangeException(nameof(index));

    public static void Write(ref MessagePackWriter writer, GroupSlice<T> value, CodecContext context) =>
        Group<T>.WriteElements(ref writer, value, context);

    public static GroupSlice<T> Read(ref MessagePackReader reader, CodecContext context)
    {
        var elements = Group<T>.Read(ref reader, context);
        return new(elements, 0, elements.Count);
    }

    public IEnumerator<T> GetEnumerator()
    {
        for (int i = 0; i < count; i++)
        {
            yield return group[start + i];
        }
    }

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
}
