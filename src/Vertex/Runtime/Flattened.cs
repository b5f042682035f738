using System.Collections;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// The elements of a sequence of batches. It is not an iterator, because the runtime would run an iterator's MoveNext in its slow,
/// instrumented form for the first second of a query.
/// </summary>
internal sealed class Flattened<T>(IEnumerable<T[]> batches) : IEnumerable<T>
{
    public IEnumerator<T> GetEnumerator() => new Cursor(batches.GetEnumerator());

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    private sealed class Cursor(IEnumerator<T[]> batches) : IEnumerator<T>
    {
        private T[] _batch = [];
        private int _next;
        private T _current = default!;

        public T Current
        {
            [MethodImpl(MethodImplOptions.AggressiveOptimization)]
            get => _current;
        }

        object? IEnumerator.Current => Current;

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public bool MoveNext()
        {
            while (_next == _batch.Length)
            {
                if (!batches.MoveNext())
                {
                    return false;
                }

                (_batch, _next) = (batches.Current, 0);
            }

            _current = _batch[_next++];
            return true;
        }

        public void Reset() => throw new NotSupportedException();

        public void Dispose() => batches.Dispose();
    }
}
