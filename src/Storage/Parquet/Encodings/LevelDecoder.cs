namespace DryadNet.Storage.Parquet;

/// <summary>Reads a page's repetition or definition levels in order.</summary>
internal abstract class LevelDecoder
{
    /// <summary>Reads levels and checks them. Without a decoder, all are zero.</summary>
    public static void Read(LevelDecoder? decoder, Span<int> levels, int highest)
    {
        if (decoder is null)
        {
            levels.Clear();
            return;
        }

        decoder.Read(levels);
        if (levels.ContainsAnyExceptInRange(0, highest))
        {
            throw new InvalidDataException("A page has a level that its column cannot have.");
        }
    }

    public abstract void Read(Span<int> values);

    /// <summary>Moves past the next values and returns true, if it is quick to see that all of them have this value.</summary>
    public virtual bool SkipIfAll(int value, int count) => false;
}
