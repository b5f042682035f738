namespace DryadNet.Operators;

/// <summary>Runs work that may block for long, as planning and uploading do, outside the thread pool.</summary>
internal static class OwnThread
{
    /// <summary>The jobs that the work starts count as started by the caller of this method.</summary>
    public static Task<TResult> Run<TResult>(Func<TResult> work, CancellationToken token)
    {
        using QueryScope.Exit exit = QueryScope.Here().Enter();
        return Task.Factory.StartNew(
            work,
            token,
            TaskCreationOptions.LongRunning | TaskCreationOptions.DenyChildAttach,
            TaskScheduler.Default
        );
    }
}
