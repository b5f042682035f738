namespace DryadNet.Operators;

/// <summary>
/// For starting the user's asynchronous code on a thread that will then wait for it. If that is a UI thread, the code would otherwise
/// wait to resume there, for ever.
/// </summary>
internal readonly ref struct NoSynchronizationContext : IDisposable
{
    private readonly SynchronizationContext? _before = SynchronizationContext.Current;

    public NoSynchronizationContext() => SynchronizationContext.SetSynchronizationContext(null);

    public void Dispose() => SynchronizationContext.SetSynchronizationContext(_before);
}
