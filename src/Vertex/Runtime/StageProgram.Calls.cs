using DryadNet.Operators;

namespace DryadNet.Vertex;

internal abstract partial class StageProgram
{
    private Dictionary<int, object>? _calls;

    /// <summary>
    /// The results of MapAsync for the partition at work. Calls start for the vertex's later partitions too, so that small partitions
    /// do not keep it below its share of the concurrency.
    /// </summary>
    /// <param name="site">Tells the operator from others of its kind in the stage.</param>
    /// <param name="elements">Gives the elements of <see cref="Partition"/> each time that it is enumerated.</param>
    /// <param name="selector">The user's call.</param>
    public static IEnumerable<TResult> MapAsync<T, TResult>(
        int site,
        IEnumerable<T> elements,
        Func<T, CancellationToken, ValueTask<TResult>> selector
    )
    {
        StageProgram program = Current!;
        program._calls ??= [];
        if (!program._calls.TryGetValue(site, out object? calls))
        {
            program._calls[site] = calls = program.Own(new Calls<T, TResult>(program, elements, selector));
        }

        return ((Calls<T, TResult>)calls).OfPartition();
    }

    private sealed class Calls<T, TResult> : IDisposable
    {
        private readonly StageProgram _program;
        private readonly IEnumerator<TResult> _results;

        /// <summary>The partition of each element that has been read and whose result has not been given.</summary>
        private readonly Queue<int> _homes = new();

        /// <summary>Whether <see cref="_results"/> stands on a result that has not been given.</summary>
        private bool _isAhead;
        private (Exception? Error, int Step, bool IsReading) _broken;

        public Calls(StageProgram program, IEnumerable<T> elements, Func<T, CancellationToken, ValueTask<TResult>> selector)
        {
            _program = program;
            _results = ConcurrentCalls
                .Map(ReadAll(elements), selector, program.Context.Calls!.Value, program.Context.Cancellation)
                .GetEnumerator();
        }

        public IEnumerable<TResult> OfPartition()
        {
            while ((_isAhead = _isAhead || Advance()) && _homes.Peek() == _program.Partition)
            {
                _homes.Dequeue();
                _isAhead = false;
                yield return _results.Current;
            }
        }

        public void Dispose() => _results.Dispose();

        private bool Advance()
        {
            try
            {
                return _results.MoveNext();
            }
            catch (Exception error) when (error == _broken.Error)
            {
                (_program.Step, _program._reading) = (_broken.Step, _broken.IsReading);
                throw;
            }
        }

        private IEnumerable<T> ReadAll(IEnumerable<T> elements)
        {
            for (
                int partition = _program.Partition;
                partition < _program.Context.FirstPartition + _program.Context.PartitionCount;
                partition++
            )
            {
                using IEnumerator<T> each = elements.GetEnumerator();
                while (Read(each, partition))
                {
                    _homes.Enqueue(partition);
                    yield return each.Current;
                }
            }
        }

        /// <summary>A failure is thrown only after the results before it, so what the stage was doing is kept until then.</summary>
        private bool Read(IEnumerator<T> elements, int partition)
        {
            (int atWork, int step) = (_program.Partition, _program.Step);
            _program.Partition = partition;
            try
            {
                return elements.MoveNext();
            }
            catch (Exception error)
            {
                _broken = (error, _program.Step, _program._reading);
                throw;
            }
            finally
            {
                (_program.Partition, _program.Step, _program._reading) = (atWork, step, false);
            }
        }
    }
}
