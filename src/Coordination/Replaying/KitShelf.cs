using System.IO.Compression;
using DryadNet.Jobs;
using DryadNet.Recording;

namespace DryadNet.Replaying;

/// <summary>Where a <see cref="ReplayKit"/> lies, which is beside its job's log, how long it stays, and what the user is told of it.</summary>
internal static class KitShelf
{
    public const int MostKitBytes = 128 << 20;
    public const int Hours = 24;
    public const string FileName = "replay.zip";
    public const string PartialName = FileName + ".partial";

    private const long MostBytes = 512 << 20;

    /// <summary>A partial kit that was not written to for so long has lost its process.</summary>
    private static readonly TimeSpan OrphanAge = TimeSpan.FromHours(1);

    public static string PathOf(LogFolder jobs, string jobId) => Path.Combine(jobs.FolderOf(jobId), FileName);

    /// <summary>The job's kit, or null if it has none, or has had it for too long.</summary>
    public static string? Find(LogFolder jobs, string jobId)
    {
        Trim(jobs.Root);
        return LogFolder.IsId(jobId) && File.Exists(PathOf(jobs, jobId)) ? PathOf(jobs, jobId) : null;
    }

    /// <summary>Unlike <see cref="Find"/>, it looks at no other job and removes nothing.</summary>
    public static bool Has(LogFolder jobs, string jobId) => new FileInfo(PathOf(jobs, jobId)) is { Exists: true } kit && !HasExpired(kit);

    public static string NothingKept(string jobId) =>
        $"Nothing of job {jobId} is kept for replay. Only the vertex that made a job fail is kept, for {Hours} hours, and the job's "
        + "error says whether it was. Run the job again.";

    public static JobError Kept(JobError error, string jobId) =>
        error with
        {
            Message = $"{error.Message}\nTo run this vertex alone, within {Hours} hours: dryad replay {jobId} {error.VertexId}",
            EndsWithCommand = true,
        };

    /// <summary>Copies a head's kit, if the job has one, and packs the program's files into it, so that it needs the head no more.</summary>
    /// <param name="head">The head's jobs.</param>
    /// <param name="local">Where it goes.</param>
    /// <param name="jobId">The job.</param>
    /// <param name="pathOfShipped">Where the head has the file with a given hash.</param>
    public static void Copy(LogFolder head, LogFolder local, string jobId, Func<string, string> pathOfShipped)
    {
        string original = PathOf(head, jobId);
        if (!File.Exists(original))
        {
            return;
        }

        using var kit = new ReplayKit(original);
        string partial = Path.Combine(local.CreateFolderOf(jobId), PartialName);
        File.Copy(original, partial, overwrite: true);
        using (ZipArchive zip = ZipFile.Open(partial, ZipArchiveMode.Update))
        {
            foreach (string hash in kit.ReadProgram().Files.Select(file => file.Hash).Distinct())
            {
                zip.CreateEntryFromFile(pathOfShipped(hash), ReplayKit.FileEntry(hash), CompressionLevel.NoCompression);
            }
        }

        File.SetLastWriteTimeUtc(partial, File.GetLastWriteTimeUtc(original));
        HeldFiles.Move(partial, PathOf(local, jobId));
    }

    public static JobError NotKept(JobError error, string why) =>
        error with
        {
            Message = $"{error.Message}\nThe vertex cannot be replayed: {why}",
        };

    /// <summary>Removes the kits that are too old or were never finished and, the oldest first, those for which there is no room.</summary>
    public static void Trim(string root)
    {
        try
        {
            IEnumerable<FileInfo> kits = new DirectoryInfo(root)
                .GetDirectories()
                .Where(job => LogFolder.IsId(job.Name))
                .SelectMany(job => new[] { FileName, PartialName }.Select(name => new FileInfo(Path.Combine(job.FullName, name))))
                .Where(kit => kit.Exists);
            long bytes = 0;
            foreach (FileInfo kit in kits.OrderByDescending(kit => kit.LastWriteTimeUtc))
            {
                if (HasExpired(kit) || (kit.Name == FileName && (bytes += kit.Length) > MostBytes))
                {
                    LogFolder.Remove(kit.DirectoryName!, kit.Name);
                }
            }
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            // There is no folder yet, or another process is trimming it too. What is left goes next time.
        }
    }

    private static bool HasExpired(FileInfo kit) =>
        DateTime.UtcNow - kit.LastWriteTimeUtc > (kit.Name == PartialName ? OrphanAge : TimeSpan.FromHours(Hours));
}
