using System.Collections;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;

namespace DryadNet.Vertex;

/// <summary>
/// Makes a sequence safe to buffer whose iterator fills one object again and again, as readers do to spare allocations. LINQ looks at each
/// element before it asks for the next. The first elements show whether the iterator changes what it has yielded; if so, all are copied.
/// </summary>
internal static class ReusedObjects
{
    private const int ElementsProbed = 16;
    private const long BytesProbed = 16 << 20;
    private const int EnoughEvidence = 4096;

    // By the iterator's type. A sequence of one element shows next to nothing, and reuse outweighs all else for good.
    private static readonly TypeCache<StrongBox<long>> Evidence = new(_ => new());

    /// <summary>The same elements, each as it was when it was yielded. The sequence is read no further than the limit.</summary>
    public static IEnumerable<T> Guard<T>(IEnumerable<T> source, long limit = long.MaxValue) =>
        source is ICollection or ICollection<T> || Codec.IsImmutable(typeof(T)) ? source : Probe(source, limit, null);

    /// <summary>For the many sequences of a SelectMany. An iterator is no longer probed once enough of its sequences have shown no reuse.</summary>
    public static IEnumerable<T> GuardEach<T>(IEnumerable<T> source) =>
        source is not null
        && Evidence[source.GetType()] is { Value: < EnoughEvidence } evidence
        && source is not (ICollection or ICollection<T>)
            ? Probe(source, long.MaxValue, evidence)
            : source!;

    private static IEnumerable<T> Probe<T>(IEnumerable<T> source, long limit, StrongBox<long>? evidence)
    {
        using IEnumerator<T> elements = source.GetEnumerator();
        List<Snapshot> first = [];
        ExceptionDispatchInfo? error = null;
        bool hasMore = true;
        try
        {
            for (
                long bytes = 0;
                first.Count < Math.Min(limit, bytes < BytesProbed ? ElementsProbed : 2) && (hasMore = elements.MoveNext());

            )
            {
                first.Add(new Snapshot(elements.Current));
                bytes += first[^1].Bytes;
            }
        }
        catch (Exception thrown)
        {
            error = ExceptionDispatchInfo.Capture(thrown);
        }

        bool reuses = first.Exists(snapshot => snapshot.HasChanged());
        if (evidence is not null)
        {
            Interlocked.Add(
                ref evidence.Value,
                reuses ? -Math.Max(evidence.Value + int.MaxValue, 0)
                    : first.Count > 1 ? 16 * first.Count
                    : 1
            );
        }

        foreach (Snapshot snapshot in first)
        {
            yield return (T)(reuses ? snapshot.Copy() : snapshot.Original)!;
        }

        error?.Throw();
        Snapshot? repeated = reuses || typeof(T).IsValueType ? null : first.FirstOrDefault();
        for (object? previous = null; hasMore && elements.MoveNext();)
        {
            T element = elements.Current;
            if (reuses)
            {
                element = (T)new Snapshot(element).Copy()!;
            }
            else if (!typeof(T).IsValueType && element is not null)
            {
                repeated = CheckRepeat(element, previous, repeated);
                previous = element;
            }

            yield return element;
        }
    }

    /// <summary>Reuse that begins late is found when it has already spoiled an element. Returns the object to watch from here on.</summary>
    private static Snapshot? CheckRepeat(object element, object? previous, Snapshot? watched) =>
        element != watched?.Original ? (element == previous ? new Snapshot(element) : watched)
        : !watched.HasChanged() ? watched
        : throw new DryadException(
            $"A sequence yields one {element.GetType().Display()} again after changing it, but began to do so only after its first "
                + $"{ElementsProbed} elements, which were kept without being copied. Yield a new object for each element."
        );
}
