using System.Runtime.CompilerServices;
using DryadNet.Jobs;

namespace DryadNet.Vertex;

/// <summary>Where the upload of a sequence broke off, and why. The client fills it in before it travels with the job.</summary>
internal sealed class SequenceCut
{
    private const long MostElements = 50_000_000;
    private const long MostBytes = 1L << 30;
    private const int SampleSpacing = 64;

    private long _index = -1;
    private Failure? _reason;

    /// <summary>The elements, and where they break off one more that stands for the rest.</summary>
    public IEnumerable<T> Read<T>(IEnumerable<T> source)
    {
        // Select puts off GetEnumerator, which may throw too, until the first MoveNext.
        using IEnumerator<T> elements = source.Select(element => element).GetEnumerator();
        for (long index = 0, bytes = 0; Next(elements, index < MostElements && bytes < MostBytes, out T element); index++)
        {
            _index = _reason is null ? -1 : index;
            bytes += index % SampleSpacing == SampleSpacing - 1 ? SampleSpacing * (Unsafe.SizeOf<T>() + ObjectSizer.HeapBytes(element)) : 0;
            yield return element;
        }
    }

    /// <summary>True for the index of an element. For the one that stands for the rest, it throws.</summary>
    public bool Passes(long index) => index != _index || new GuardedState<bool>(false, _reason).Checked;

    private bool Next<T>(IEnumerator<T> elements, bool hasRoom, out T element)
    {
        element = default!;
        try
        {
            if (_reason is not null || !elements.MoveNext())
            {
                return false;
            }

            element = hasRoom
                ? elements.Current
                : throw new DryadException(
                    "The query needs more than the first 50 million elements or 1 GB of a sequence of unknown length. That is all that is "
                        + "read of one that the query might not finish, since it could be endless. If it has an end, call Materialize on it first."
                );
        }
        catch (Exception error)
        {
            _reason = Failure.From(error);
        }

        return true;
    }
}
