namespace DryadNet.Vertex;

/// <summary>Something that is read a batch at a time.</summary>
internal abstract class BatchSource : IDisposable
{
    /// <summary>Moves to the next batch, which is never empty. The one before, with its texts, is then gone.</summary>
    public abstract bool Next();

    public abstract void Dispose();
}
