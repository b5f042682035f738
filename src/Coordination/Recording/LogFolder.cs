using System.Text;
using DryadNet.Jobs;
using DryadNet.Replaying;

namespace DryadNet.Recording;

/// <summary>
/// Where logs are kept: a private folder for each job, named by its id. Only the files that DryadNet writes there are ever
/// removed. Any number of processes may share the place.
/// </summary>
internal sealed class LogFolder(string root)
{
    public const string Variable = "DRYADNET_JOBS";

    /// <summary>In place of an id, the job that was submitted last.</summary>
    public const string Last = "last";

    public const string EventsFile = "events.jsonl";

    /// <summary>Locked by the writer of a job that runs, so that a job whose process died can be told from it.</summary>
    public const string LockFile = "running";

    /// <summary>Marks a job that succeeded within a second. A loop makes many of those, and must not push out the others.</summary>
    public const string BriefFile = "brief";

    public string Root => root;

    public Retention Retention { get; init; } = new();

    /// <summary>DRYADNET_JOBS, or else in the user's local application data; null if the variable says "off" or there is neither.</summary>
    public static LogFolder? ForUser()
    {
        if (Environment.GetEnvironmentVariable(Variable) is { Length: > 0 } chosen)
        {
            return chosen == "off" ? null : new LogFolder(Path.GetFullPath(chosen));
        }

        return UserFiles.DataFolder is { } data ? new LogFolder(Path.Combine(data, "jobs")) : null;
    }

    /// <summary>Ids are twelve hexadecimal digits. Nothing else becomes a path, and no folder of another name is ever removed.</summary>
    public static bool IsId(string text)
    {
        foreach (char c in text)
        {
            if (!char.IsAsciiHexDigitLower(c))
            {
                return false;
            }
        }

        return text.Length == 12;
    }

    public static bool IsBeingWritten(string jobFolder)
    {
        string path = Path.Combine(jobFolder, LockFile);
        try
        {
            if (File.Exists(path))
            {
                File.OpenHandle(path, share: FileShare.ReadWrite | FileShare.Delete).Dispose();
            }

            return false;
        }
        catch (IOException exception)
        {
            return exception is not (FileNotFoundException or DirectoryNotFoundException);
        }
    }

    /// <summary>Removes these files of a job, in order, and then its folder if that is empty.</summary>
    public static void Remove(string jobFolder, params string[] files)
    {
        try
        {
            Array.ForEach(files, file => File.Delete(Path.Combine(jobFolder, file)));
            Directory.Delete(jobFolder, recursive: false);
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            // It holds something else, or another process is removing it too.
        }
    }

    /// <summary>The job's folder, which need not exist.</summary>
    public string FolderOf(string id) => IsId(id) ? Path.Combine(root, id) : throw new DryadException($"'{id}' is not the id of a job.");

    public string CreateFolderOf(string id)
    {
        string folder = FolderOf(id);
        UserFiles.CreatePrivateFolder(root);
        UserFiles.CreatePrivateFolder(folder);
        return folder;
    }

    /// <summary>The ids of the jobs that have a log, in no order.</summary>
    public IEnumerable<string> Ids() =>
        Directory.Exists(root)
            ? new DirectoryInfo(root).GetDirectories().Select(folder => folder.Name).Where(id => IsId(id) && LengthOf(id) > 0)
            : [];

    /// <summary>The bytes of a job's log; zero if it has none.</summary>
    public long LengthOf(string id) => new FileInfo(Path.Combine(FolderOf(id), EventsFile)) is { Exists: true } file ? file.Length : 0;

    /// <summary>The log of the job with this id, or of the <see cref="Last"/>, with all that this process has recorded.</summary>
    public StoredLog? Find(string id)
    {
        Recorder.Refresh();
        string? found = id == Last ? Ids().MaxBy(SubmissionOf) : id;
        return found is not null && IsId(found) ? Load(found) : null;
    }

    /// <summary>What is on disk of a job's log.</summary>
    public StoredLog? Load(string id)
    {
        try
        {
            // In this order, a job that ends meanwhile is not taken for one that died.
            bool isBeingWritten = LengthOf(id) > 0 && IsBeingWritten(FolderOf(id));
            using FileStream file = Open(id);
            byte[] bytes = new byte[Math.Min(file.Length, 2 * LogWriter.MostBytes)];
            file.ReadExactly(bytes);
            return bytes.Length == 0
                ? null
                : new StoredLog(bytes, isBeingWritten || IsBeingWritten(FolderOf(id))) { HasKit = KitShelf.Has(this, id) };
        }
        catch (IOException exception) when (exception is FileNotFoundException or DirectoryNotFoundException)
        {
            return null;
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw new DryadException($"Cannot read the log of job {id}: {exception.Message}", exception);
        }
    }

    /// <summary>Copies a head's logs and kits. See <see cref="KitShelf.Copy"/>.</summary>
    public void CopyTo(LogFolder other, Func<string, string> pathOfShipped)
    {
        string[] ids = [.. Ids()];
        foreach (string id in ids)
        {
            string destination = other.CreateFolderOf(id);
            foreach (string file in Directory.GetFiles(FolderOf(id)).Where(file => Path.GetFileName(file) is EventsFile or BriefFile))
            {
                File.Copy(file, Path.Combine(destination, Path.GetFileName(file)), overwrite: true);
            }
        }

        Array.ForEach(ids, id => KitShelf.Copy(this, other, id, pathOfShipped));
        if (ids.Length > 0)
        {
            other.Retention.Trim(other.Root);
        }
    }

    private FileStream Open(string id) =>
        new(Path.Combine(FolderOf(id), EventsFile), FileMode.Open, FileAccess.Read, FileShare.ReadWrite | FileShare.Delete, bufferSize: 0);

    private DateTimeOffset SubmissionOf(string id)
    {
        try
        {
            using var reader = new StreamReader(Open(id));
            return ((JobRecord)LogReader.Read(Encoding.UTF8.GetBytes($"{reader.ReadLine()}\n"))[0]).Submitted;
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException or DryadException)
        {
            // Another process has just removed it, or it is damaged.
            return DateTimeOffset.MinValue;
        }
    }
}
