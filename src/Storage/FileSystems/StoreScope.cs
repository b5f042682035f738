using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>
/// The settings and the cancellation that apply to requests to an object store, until the scope is disposed. They are ambient because
/// files are plain data, which formats and the user's code open with nothing but a path.
/// </summary>
internal sealed class StoreScope : IDisposable
{
    private static readonly AsyncLocal<StoreScope?> Ambient = new();
    private static readonly StoreScope Outermost = new(StoreSettings.None, CancellationToken.None);

    private readonly StoreScope? _outer = Ambient.Value;

    private StoreScope(StoreSettings settings, CancellationToken cancellation) => (Settings, Cancellation) = (settings, cancellation);

    public static StoreScope Current => Ambient.Value ?? Outermost;

    public StoreSettings Settings { get; }

    public CancellationToken Cancellation { get; }

    public static StoreScope Enter(StoreSettings settings, CancellationToken cancellation) => Ambient.Value = new(settings, cancellation);

    public static StoreScope Enter(VertexContext context) => Enter(StoreSettings.Of(context.Job.Captures), context.Cancellation);

    /// <summary>The current settings, for work that must be done although the job was cancelled.</summary>
    public static StoreScope EnterUncancelled() => Enter(Current.Settings, CancellationToken.None);

    public void Dispose() => Ambient.Value = _outer;
}
