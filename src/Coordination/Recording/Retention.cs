using DryadNet.Replaying;

namespace DryadNet.Recording;

/// <summary>
/// How much a <see cref="LogFolder"/> keeps. The oldest jobs go first. Those that run or have a <see cref="ReplayKit"/> stay, and the
/// latest at any size.
/// </summary>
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
        KitShelf.Trim(root);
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
            if ((fits && DateTime.UtcNow - job.Written <= Age) || job.HasKit || LogFolder.IsBeingWritten(job.Folder.FullName))
            {
                _ = job.IsBrief ? briefJobs++ : jobs++;
                bytes += job.Bytes;
                continue;
            }

            // The log goes last, since it is what marks the folder as a job's.
            LogFolder.Remove(job.Folder.FullName, LogFolder.BriefFile, LogFolder.LockFile, LogFolder.EventsFile);
        }

        try
        {
            // Last, so that a trim that is cut short is still due.
            File.WriteAllBytes(Path.Combine(root, StampFile), []);
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            // Without the stamp, the next trim only comes sooner.
        }
    }

    /// <summary>Null if it holds no log, cannot be read, or has just been removed by another process.</summary>
    private static Kept? Measure(DirectoryInfo folder)
    {
        try
        {
            FileInfo[] files = folder.GetFiles();
            FileInfo? kit = Array.Find(files, file => file.Name is KitShelf.FileName or KitShelf.PartialName);
            bool isBrief = Array.Exists(files, file => file.Name == LogFolder.BriefFile);
            return Array.Find(files, file => file.Name == LogFolder.EventsFile) is { } log
                ? new Kept(folder, log.LastWriteTimeUtc, log.Length + (kit?.Length ?? 0), isBrief, kit is not null)
                : null;
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            return null;
        }
    }

    private sealed record Kept(DirectoryInfo Folder, DateTime Written, long Bytes, bool IsBrief, bool HasKit);
}
