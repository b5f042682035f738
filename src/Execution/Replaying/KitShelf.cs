using DryadNet.Jobs;
using DryadNet.Recording;

namespace DryadNet.Replaying;

/// <summary>Where a <see cref="ReplayKit"/> lies, which is beside its job's log, how long it stays, and what the user is told of it.</summary>
internal static class KitShelf
{
    public const int MostKitBytes = 128 << 20;
    public const int Hours = 24;

    private const long MostBytes = 512 << 20;
    private const string FileName = "replay.zip";

    public static string PathOf(LogFolder jobs, string jobId) => Path.Combine(jobs.FolderOf(jobId), FileName);

    /// <summary>The job's kit, or null if it has none, or has had it for too long.</summary>
    public static string? Find(LogFolder jobs, string jobId)
    {
        Trim(jobs.Root);
        return LogFolder.IsId(jobId) && File.Exists(PathOf(jobs, jobId)) ? PathOf(jobs, jobId) : null;
    }

    public static string NothingKept(string jobId) =>
        $"Nothing of job {jobId} is kept for replay. Only the vertex that made a job fail is kept, for {Hours} hours, and the job's "
        + "error says whether it was. Run the job again.";

    public static JobError Kept(JobError error, string jobId) =>
        error with
        {
            Message = $"{error.Message}\nTo run this vertex alone, within {Hours} hours: dryad replay {jobId} {error.VertexId}",
            EndsWithCommand = true,
        };

    public static JobError NotKept(JobError error, string why) =>
        error with
        {
            Message = $"{error.Message}\nThe vertex cannot be replayed: {why}",
        };

    /// <summary>Removes the kits that are too old and, the oldest first, those for which there is no room.</summary>
    public static void Trim(string root)
    {
        try
        {
            IEnumerable<FileInfo> kits = new DirectoryInfo(root)
                .GetDirectories()
                .Where(job => LogFolder.IsId(job.Name))
                .Select(job => new FileInfo(Path.Combine(job.FullName, FileName)))
                .Where(kit => kit.Exists);
            long bytes = 0;
            foreach (FileInfo kit in kits.OrderByDescending(kit => kit.LastWriteTimeUtc))
            {
                if ((bytes += kit.Length) > MostBytes || DateTime.UtcNow - kit.LastWriteTimeUtc > TimeSpan.FromHours(Hours))
                {
                    kit.Delete();
                }
            }
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            // There is no folder yet, or another process is trimming it too. What is left goes next time.
        }
    }
}
