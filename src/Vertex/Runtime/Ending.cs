using System.Runtime.ExceptionServices;
using DryadNet.Jobs;

namespace DryadNet.Vertex;

/// <summary>How a sequence that was computed ahead of LINQ ended. Its failure is thrown only to whoever reads past its last row.</summary>
internal readonly struct Ending(long rows, Failure? failure)
{
    public bool HasRows => rows > 0;

    public bool HasFailed => failure is not null;

    public void ThrowUnless(bool stoppedBefore)
    {
        if (failure is not null && !stoppedBefore)
        {
            ExceptionDispatchInfo.Throw(Failures.Rebuild(failure));
        }
    }

    /// <summary>The elements, and then the failure.</summary>
    public IEnumerable<T> After<T>(IEnumerable<T> elements) => failure is null ? elements : Failing(elements, this);

    private static IEnumerable<T> Failing<T>(IEnumerable<T> elements, Ending ending)
    {
        foreach (T element in elements)
        {
            yield return element;
        }

        ending.ThrowUnless(stoppedBefore: false);
    }
}
