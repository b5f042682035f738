using System.Collections;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// Every run of <paramref name="size"/> numbered elements, each as a new array. An element that two blocks needed comes twice in a row, and
/// counts once. Like <see cref="Flattened{T}"/>, it is not an iterator so that it is optimized from the start.
/// </summary>
internal sealed class SlidingWindows<T>(IEnumerable<KeyValuePair<long, T>> elements, int size) : IEnumerable<T[]>
{
    public IEnumerator<T[]> GetEnumerator() => new Cursor(elements.GetEnumerator(), size);

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    private sealed class Cursor(IEnumerator<KeyValuePair<long, T>> elements, int size) : IEnumerator<T[]>
    {
        private const int SpareElements = 32;

        /// <summary>The window is the last of the first <see cref="_count"/> of these. It grows only with the input, which may be shorter.</summary>
        private T[] _recent = [];
        private int _count;
        private long _lastIndex = -1;
        private T[] _window = [];

        public T[] Current
        {
            [MethodImpl(MethodImplOptions.AggressiveOptimization)]
            get => _window;
        }

        object IEnumerator.Current => Current;

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public bool MoveNext()
        {
            while (elements.MoveNext())
            {
                KeyValuePair<long, T> next = elements.Current;
                if (next.Key == _lastIndex)
                {
                    continue;
                }

                if (_count == _recent.Length)
                {
                    MakeRoom();
                }

                (_recent[_count++], _lastIndex) = (next.Value, next.Key);
                if (_count >= size)
                {
                    _window = new ReadOnlySpan<T>(_recent, _count - size, size).ToArray();
                    return true;
                }
            }

            return false;
        }

        public void Reset() => throw new NotSupportedException();

        public void Dispose() => elements.Dispose();

        private void MakeRoom()
        {
            if (_count - size < SpareElements)
            {
                Array.Resize(ref _recent, (int)Math.Min((2L * _count) + SpareElements, (long)size + SpareElements));
                return;
            }

            Array.Copy(_recent, _count - size, _recent, 0, size);
            _count = size;
        }
    }
}
