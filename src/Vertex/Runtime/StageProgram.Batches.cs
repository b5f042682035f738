using System.Runtime.ExceptionServices;
using DryadNet.Jobs;

namespace DryadNet.Vertex;

// How a source's batches reach a fused loop: all at once, or as a user's function asks for elements.
internal abstract partial class StageProgram
{
    /// <summary>Runs a fused loop over every batch of a source. Reading is charged to <paramref name="readStep"/>.</summary>
    protected void Drain<TSource>(TSource source, Action<TSource> pipeline, int readStep = SiteFigures.Setup)
        where TSource : BatchSource
    {
        // On an exception the source stays open until the failure has been described.
        Own(source);
        while (ReadBatch(source, readStep))
        {
            // The loop stores its own site first, so this only covers the JIT compilation at its first call.
            Step = SiteFigures.Setup;
            pipeline(source);
            EndBatch();
        }

        _owned.RemoveAt(_owned.LastIndexOf(source));
        source.Dispose();
    }

    /// <summary>The elements that a fused loop adds to <paramref name="queue"/>, computed a batch at a time as they are asked for.</summary>
    protected IEnumerable<T> Pull<TSource, T>(Func<TSource> open, Action<TSource> pipeline, List<T> queue, int step, int readStep)
        where TSource : BatchSource => new Flattened<T>(PullBatches(open, pipeline, queue, step, readStep));

    private IEnumerable<T[]> PullBatches<TSource, T>(Func<TSource> open, Action<TSource> pipeline, List<T> queue, int step, int readStep)
        where TSource : BatchSource
    {
        TSource source = Own(open());
        while (ReadBatch(source, readStep))
        {
            ExceptionDispatchInfo? error = null;
            try
            {
                pipeline(source);
            }
            catch (Exception thrown)
            {
                // The elements before it come first, and may be all that is asked for.
                error = ExceptionDispatchInfo.Capture(thrown);
            }

            (int failedStep, T[] elements) = (Step, [.. queue]);
            queue.Clear();
            Step = step;
            yield return elements;

            Step = failedStep;
            error?.Throw();
            EndBatch();
        }

        Step = step;
        _owned.RemoveAt(_owned.LastIndexOf(source));
        source.Dispose();
    }

    // A user's function may read its partition on another thread, while the attempt's own writes the output.
    private void EndBatch()
    {
        if (Current == this && Context.BetweenBatches is { } pause)
        {
            (int step, Step) = (Step, SiteFigures.Waiting);
            pause();
            Step = step;
        }
    }
}
