namespace DryadNet.Recording;

/// <summary>How much a <see cref="LogFolder"/> keeps. The oldest jobs go first; those that run stay, and the latest at any size.</summary>
internal sealed record Retention
{
    private const string StampFile = "trimmed";

    public int Jobs { get; init; } = 200;

    /// <summary>Counted apart from the others; see <see cref="LogFolder.BriefFile"/>.</summary>
    public int BriefJobs { get; init; } = 50;

    public TimeSpan Age { get; init; } = TimeSpan.FromDays(14);

    public long Bytes { get; init; } = 1L << 30;

    /// <summary>Whether no process has trimmed the folder in the last minute.</summary>
    public static bool IsDue(string root) =>
        DateTime.UtcNow - File.GetLastWriteTimeUtc(Path.Combine(root, StampFile)) > TimeSpan.FromMinutes(1);

    public void Trim(string root)
    {
        File.WriteAllBytes(Path.Combine(root, StampFile), []);
        Replaying.KitShelf.Trim(root);
        List<Kept> all = [];
        foreach (DirectoryInfo folder in new DirectoryInfo(root).GetDirectories())
        {
            if (LogFolder.IsId(folder.Name) && Measure(folder) is { } job)
            {
                all.Add(job);
            }
        }

        all.Sort((a, b) => b.Written.CompareTo(a.Written));
        (int jobs, int briefJobs, long bytes) = (0, 0, 0);
        foreach (Kept job in all)
        {
            bool fits = (job.IsBrief ? briefJobs < BriefJobs : jobs < Jobs) && (bytes == 0 || bytes + job.Bytes <= Bytes);
            if ((fits && DateTime.UtcNow - job.Written <= Age) || LogFolder.IsBeingWritten(job.Folder.FullName))
            {
                _ = job.IsBrief ? briefJobs++ : jobs++;
                bytes += job.Bytes;
                continue;
            }

            try
            {
                job.Folder.Delete(recursive: true);
            }
            catch (IOException)
            {
                // Another process is removing it too. What is left goes next time.
            }
        }
    }

    /// <summary>Null if another process has just removed it.</summary>
    private static Kept? Measure(DirectoryInfo folder)
    {
        try
        {
            (long bytes, bool isBrief, DateTime? written) = (0, false, null);
            foreach (FileInfo file in folder.GetFiles("*", SearchOption.AllDirectories))
            {
                bytes += file.Length;
                isBrief |= file.Name == LogFolder.BriefFile;
                written = file.Name == LogFolder.EventsFile ? file.LastWriteTimeUtc : written;
            }

            return new Kept(folder, written ?? folder.LastWriteTimeUtc, bytes, isBrief);
        }
        catch (IOException)
        {
            return null;
        }
    }

    private sealed record Kept(DirectoryInfo Folder, DateTime Written, long Bytes, bool IsBrief);
}
