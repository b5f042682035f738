namespace DryadNet.Execution;

/// <summary>
/// Starts threads whose failure does not end the user's process. Any code can fail in a process that has run out of files or memory,
/// if only in loading an assembly, and so can starting the thread.
/// </summary>
internal static class EngineThread
{
    /// <param name="name">What the thread does.</param>
    /// <param name="work">Runs on the thread.</param>
    /// <param name="onFailure">Told if the work throws or the thread cannot start. It must not throw.</param>
    /// <param name="stackBytes">Zero for the usual size.</param>
    /// <param name="keepsAmbientValues">Whether the work sees the caller's culture, activity and other async-local values.</param>
    public static void Start(string name, Action work, Action<Exception> onFailure, int stackBytes = 0, bool keepsAmbientValues = false)
    {
        var thread = new Thread(() => Shield(work, onFailure), stackBytes) { IsBackground = true, Name = name };
        Shield(keepsAmbientValues ? thread.Start : thread.UnsafeStart, cause => onFailure(NotStarted(cause)));
    }

    /// <summary>The runtime reports any failure to start a thread as a lack of memory.</summary>
    public static DryadException NotStarted(Exception cause) =>
        new(
            "No thread could be started, because the process has run out of memory, threads or open files. "
                + "Raise its limits (see ulimit), or lower DryadOptions.Parallelism.",
            cause
        );

    /// <summary>Does work on the calling thread, and hands over what it throws.</summary>
    public static void Shield(Action work, Action<Exception> onFailure)
    {
        try
        {
            work();
        }
        catch (Exception exception)
        {
            onFailure(exception);
        }
    }
}
