namespace DryadNet.Storage.Parquet;

/// <summary>The footers that were parsed last. A query opens a file to plan, to list its splits, and again for each split.</summary>
internal static class FooterCache
{
    private const int MostBytes = 32 << 20;
    private const int LeastBytesEach = 8 << 10;

    private static readonly Dictionary<string, (string Version, FileFooter Footer)> Footers = [];
    private static readonly Queue<string> Order = [];
    private static long s_bytes;

    public static FileFooter? Find(InputFile file)
    {
        lock (Footers)
        {
            return Footers.TryGetValue(file.Uri, out (string Version, FileFooter Footer) kept) && kept.Version == file.Version
                ? kept.Footer
                : null;
        }
    }

    public static FileFooter Add(InputFile file, FileFooter footer)
    {
        lock (Footers)
        {
            if (Footers.TryGetValue(file.Uri, out (string, FileFooter Footer) replaced))
            {
                s_bytes -= Size(replaced.Footer);
            }
            else
            {
                Order.Enqueue(file.Uri);
            }

            Footers[file.Uri] = (file.Version, footer);
            for (s_bytes += Size(footer); s_bytes > MostBytes && Footers.Remove(Order.Dequeue(), out (string, FileFooter Footer) oldest);)
            {
                s_bytes -= Size(oldest.Footer);
            }
        }

        return footer;
    }

    /// <summary>The parsed column chunks take about twice as much as their bytes.</summary>
    private static long Size(FileFooter footer) => Math.Max(3L * footer.Bytes.Length, LeastBytesEach);
}
