using System.IO.Hashing;

namespace DryadNet.Storage;

/// <summary>Turns elements into the bytes of one file or piece. Disposing it before <see cref="Finish"/> need not write anything.</summary>
internal abstract class FormatWriter<T> : IDisposable
{
    /// <summary>What a folder's manifest should say of the finished part.</summary>
    public virtual string? Note => null;

    public abstract void Write(ReadOnlySpan<T> elements);

    /// <summary>Writes what it still holds.</summary>
    public virtual void Finish() { }

    public virtual void Dispose() { }
}
