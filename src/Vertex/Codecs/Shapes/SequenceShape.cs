using System.Collections;

namespace DryadNet.Vertex;

/// <summary>An iterator or a deferred LINQ operator, which travels as the elements that it yields.</summary>
internal abstract class SequenceShape(Type type) : TypeShape(type)
{
    private static readonly AsyncLocal<bool> IsForbidden = new();

    /// <summary>For a thread that stores values which the query itself never had to, so that a sequence may be endless.</summary>
    public static void ForbidEvaluation() => IsForbidden.Value = true;

    /// <summary>Runs the sequence, and returns a collection that can stand in for it.</summary>
    public object Evaluate(object sequence) =>
        IsForbidden.Value
            ? throw new DryadException("one of its values is a lazy sequence, which would have to be run. Call ToList on it.")
            : Collect(sequence);

    protected abstract object Collect(object sequence);
}

internal sealed class SequenceShape<T>(Type type) : SequenceShape(type)
{
    public override Type ItemType => typeof(T);

    protected override object Collect(object sequence) =>
        sequence is IOrderedEnumerable<T> ordered
            ? new SortedElements<T>([.. ordered])
            : ReusedObjects.Guard((IEnumerable<T>)sequence).ToArray();
}

/// <summary>What is left of an <see cref="IOrderedEnumerable{TElement}"/> after it travelled.</summary>
internal sealed class SortedElements<T>(T[] elements) : IOrderedEnumerable<T>
{
    public IOrderedEnumerable<T> CreateOrderedEnumerable<TKey>(Func<T, TKey> keySelector, IComparer<TKey>? comparer, bool descending) =>
        throw new DryadException(
            "ThenBy cannot refine this sequence: it was stored or sent as its sorted elements, without its keys. "
                + "Call ThenBy right after OrderBy."
        );

    public IEnumerator<T> GetEnumerator() => ((IEnumerable<T>)elements).GetEnumerator();

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
}
