namespace DryadNet.Operators;

internal static class OwnThread
{
    /// <summary>For work that may block for long, as planning and uploading do, which a thread of the pool should not.</summary>
    public static Task<TResult> Run<TResult>(Func<TResult> work, CancellationToken token) =>
        Task.Factory.StartNew(work, token, TaskCreationOptions.LongRunning | TaskCreationOptions.DenyChildAttach, TaskScheduler.Default);
}
