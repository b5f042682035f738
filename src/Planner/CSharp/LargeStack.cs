using System.Runtime.ExceptionServices;

namespace DryadNet.Planner.CSharp;

/// <summary>Runs a deep recursion on a thread of its own, and waits for it.</summary>
internal static class LargeStack
{
    private const int StackBytes = 256 << 20;

    public static T Run<T>(Func<T> work)
    {
        T result = default!;
        ExceptionDispatchInfo? failure = null;
        var thread = new Thread(
            () =>
            {
                try
                {
                    result = work();
                }
                catch (Exception exception)
                {
                    failure = ExceptionDispatchInfo.Capture(exception);
                }
            },
            StackBytes
        );
        thread.Start();
        thread.Join();
        failure?.Throw();
        return result;
    }
}
