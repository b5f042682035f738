namespace DryadNet.Operators;

/// <summary>What Materialize gives for a query that belongs to no context.</summary>
internal sealed class ListTable<T>(List<T> elements) : DryadTable<T>(1, elements.Count)
{
    private bool _freed;

    private protected override IQueryable<T> Query => Read().AsQueryable();

    private protected override void Free() => _freed = true;

    private IEnumerable<T> Read()
    {
        ObjectDisposedException.ThrowIf(_freed, typeof(DryadTable<T>));
        foreach (T element in elements)
        {
            yield return element;
        }
    }
}
