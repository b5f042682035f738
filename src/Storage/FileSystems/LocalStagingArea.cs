using System.Globalization;
using Microsoft.Win32.SafeHandles;

namespace DryadNet.Storage;

/// <summary>
/// A hidden, private folder on the output's own file system, so that publishing is a rename. Every process of the job holds a shared lock
/// on its lease file, which is how a later job tells that they have all died.
/// </summary>
internal sealed class LocalStagingArea : StagingArea
{
    private const string LeaseName = "lease";

    // A process that cannot rely on flock leaves this file, and the folder is then judged by its age.
    private const string UnleasedName = "unleased";
    private const string WithdrawnSuffix = ".withdrawn";

    // A file named for this and a number: that many of the folder's parents were made for it, and go with it if they stay empty.
    private const string MadePrefix = "made-";
    private static readonly TimeSpan TimeToTakeLease = TimeSpan.FromMinutes(1);
    private static readonly TimeSpan LongestIdleJob = TimeSpan.FromDays(7);

    private readonly FileStream _lease;
    private readonly bool _isOnLocalDisk;
    private volatile string? _firstPiece;

    private LocalStagingArea(string folder, FileStream lease)
        : base(folder) => (_lease, _isOnLocalDisk, Placed) = (lease, Durability.IsOnLocalDisk(folder), new PlacedFile(folder));

    public PlacedFile Placed { get; }

    public static LocalStagingArea Open(string prefix, string token)
    {
        string folder = $"{prefix}{token}/";
        int missing = 0;
        for (string parent = Uris.Parent(folder); parent.Length > 0 && !Directory.Exists(parent); parent = Uris.Parent(parent))
        {
            missing++;
        }

        FileStream lease = FileLocks.WhenFree(
            folder + LeaseName,
            () =>
            {
                Directory.CreateDirectory(Uris.Parent(folder));
                _ = OperatingSystem.IsWindows()
                    ? Directory.CreateDirectory(folder)
                    : Directory.CreateDirectory(folder, UnixFileMode.UserRead | UnixFileMode.UserWrite | UnixFileMode.UserExecute);
                return new FileStream(folder + LeaseName, FileMode.OpenOrCreate, FileAccess.Read, FileShare.Read | FileShare.Delete, 0);
            }
        );
        bool hasFlock = FileLocks.FlockWorks(folder + LeaseName);
        if (!hasFlock)
        {
            File.WriteAllBytes(folder + UnleasedName, []);
        }

        if (missing > 0)
        {
            File.WriteAllBytes($"{folder}{MadePrefix}{missing}", []);
            LocalFileSystem.Instance.FlushFolders(Above(folder, missing + 1), [Uris.Parent(folder)]);
        }

        foreach (string other in Directory.GetDirectories(Uris.Parent(folder)).Select(Uris.WithSlashes))
        {
            if (other.Length == folder.Length - 1 && other.StartsWith(prefix, StringComparison.Ordinal))
            {
                RemoveIfAbandoned(other + "/", hasFlock);
            }
        }

        return new LocalStagingArea(folder, lease);
    }

    public static void Remove(string folder)
    {
        try
        {
            int made = Directory
                .GetFiles(folder, MadePrefix + "*")
                .Select(path => int.Parse(Path.GetFileName(path).AsSpan(MadePrefix.Length), CultureInfo.InvariantCulture))
                .DefaultIfEmpty()
                .Max();
            if (OperatingSystem.IsWindows() && File.Exists(folder + LeaseName))
            {
                // The job's other processes still have the lease open. Except on NTFS, it would keep its folder until they close it.
                string outside = $"{folder.TrimEnd('/')}.{LeaseName}";
                HeldFiles.Move(folder + LeaseName, outside);
                HeldFiles.Delete(outside);
            }

            HeldFiles.DeleteFolder(folder);
            LocalFiles.RemoveEmptyFolders(Uris.Parent(folder), Above(folder, made + 1));
        }
        catch (IOException) when (!Directory.Exists(folder))
        {
            // Nothing was staged, or another job saw the lease end and was quicker.
        }
    }

    /// <summary>Renaming the file races with publishing it, and only one of the two can succeed.</summary>
    public static CommitState Withdraw(StagedFile file)
    {
        try
        {
            HeldFiles.Move(file.Path, file.Path + WithdrawnSuffix);
            return CommitState.NotCommitted;
        }
        catch (IOException e) when (e is FileNotFoundException or DirectoryNotFoundException)
        {
            return File.Exists(file.Path + WithdrawnSuffix) ? CommitState.NotCommitted
                : Directory.Exists(Uris.Parent(file.Path)) ? CommitState.Committed
                : CommitState.Unknown;
        }
    }

    public override StagedStream CreatePiece(string attempt, int partition)
    {
        // The file with the first piece becomes the output. The others are copied, and need never reach the disk.
        string path = $"{Folder}{attempt}.pieces";
        _firstPiece = partition == 0 ? path : _firstPiece;
        return Create(path, isFinal: path == _firstPiece);
    }

    /// <summary>Starts a piece in a range of <see cref="Placed"/> that the attempt has claimed.</summary>
    public StagedStream PlacePiece(long offset) =>
        new LocalStagedStream(Placed.Path, Uris.Parent(Folder), offset)
        {
            IsFinal = true,
            CanFlushLater = _isOnLocalDisk,
            IsShared = true,
        };

    public override StagedStream CreateFile(string destination) => Create(NewPath(), isFinal: true);

    public override StagedFile Join(IReadOnlyList<StagedFile> pieces, string destination, CancellationToken cancellation)
    {
        List<StagedFile> runs = [];
        foreach (StagedFile piece in pieces.Where(piece => piece.Length > 0))
        {
            if (runs is [.., var last] && last.Path == piece.Path && last.Offset + last.Length == piece.Offset)
            {
                runs[^1] = last with { Length = last.Length + piece.Length };
            }
            else
            {
                runs.Add(piece);
            }
        }

        // The file that holds the first run becomes the output, so those bytes are never copied.
        bool adopt =
            runs is [{ Offset: 0 } first, ..]
            && first.Path.StartsWith(Folder, StringComparison.Ordinal)
            && runs.Count(run => run.Path == first.Path) == 1
            && (first.Path != Placed.Path || (runs.Count == 1 && Placed.TryEndAt(first.Length)));
        (string path, long length) = adopt ? (runs[0].Path, runs[0].Length) : (NewPath(), 0);
        using SafeFileHandle output = File.OpenHandle(
            path,
            adopt ? FileMode.Open : FileMode.CreateNew,
            FileAccess.Write,
            FileShare.ReadWrite
        );

        // It is never cut below its final length, since an earlier run of the commit may have joined the same pieces and be publishing it.
        (long stored, long total) = (RandomAccess.GetLength(output), runs.Sum(run => run.Length));
        if (stored < length)
        {
            throw new EndOfStreamException("A staged file has been cut short.");
        }

        if (stored > total)
        {
            RandomAccess.SetLength(output, total);
        }

        foreach (StagedFile run in runs.Skip(adopt ? 1 : 0))
        {
            using SafeFileHandle input = LocalFileSystem.OpenToRead(run.Path);
            LocalFiles.Copy(input, run.Offset, run.Length, output, length, cancellation);
            length += run.Length;
        }

        if (!_isOnLocalDisk)
        {
            Durability.Flush(output, path);
        }

        return new StagedFile(path, 0, length);
    }

    public override void Seal(IReadOnlyList<StagedFile> files, string? replaced)
    {
        Action<string>? grant = replaced is null ? null : FilePermissions.Of(replaced);
        Durability.ForEach(
            [.. files.Where(file => File.Exists(file.Path))],
            file =>
            {
                FileAccess access = OperatingSystem.IsWindows() ? FileAccess.Write : FileAccess.Read;
                using SafeFileHandle handle = File.OpenHandle(file.Path, FileMode.Open, access, FileShare.ReadWrite | FileShare.Delete);
                grant?.Invoke(file.Path);
                Durability.Flush(handle, file.Path);
            }
        );
    }

    public override bool Publish(StagedFile file, string destination, Precondition? condition = null)
    {
        // Another attempt of the same commit may have published the file, before this one or while it tries.
        bool IsPublished() =>
            !File.Exists(file.Path)
            && LocalFileSystem.Instance.Find(destination)?.Length == file.Length
            && Withdraw(file) == CommitState.Committed;

        try
        {
            return IsPublished() || TryMove(file, destination, condition) || IsPublished();
        }
        catch (IOException) when (IsPublished())
        {
            return true;
        }
    }

    public override void Dispose() => _lease.Dispose();

    private static bool TryMove(StagedFile file, string destination, Precondition? condition)
    {
        Directory.CreateDirectory(Uris.Parent(destination));
        using FileStream? held = condition is null ? null : FileLocks.Lock(destination);
        if (condition is not null && LocalFileSystem.Instance.Find(destination)?.Version != condition.Version)
        {
            return false;
        }

        if (condition is { Version: null })
        {
            return LocalFiles.TryMoveToNew(file.Path, destination);
        }

        HeldFiles.Move(file.Path, destination);
        return true;
    }

    private static string Above(string folder, int levels) =>
        Enumerable.Range(0, levels).Aggregate(folder, (below, _) => Uris.Parent(below));

    private static void RemoveIfAbandoned(string folder, bool hasFlock)
    {
        try
        {
            bool mayBeDead =
                hasFlock && !File.Exists(folder + UnleasedName)
                    ? File.Exists(folder + LeaseName) || DateTime.UtcNow - Directory.GetLastWriteTimeUtc(folder) > TimeToTakeLease
                    : DateTime.UtcNow - Directory.GetFiles(folder).Append(folder).Max(File.GetLastWriteTimeUtc) > LongestIdleJob;
            if (mayBeDead)
            {
                using var held = new FileStream(folder + LeaseName, FileMode.OpenOrCreate, FileAccess.ReadWrite, FileShare.None, 0);
                if (OperatingSystem.IsWindows())
                {
                    held.Dispose();
                }

                Directory.Delete(folder, recursive: true);
            }
        }
        catch (Exception e) when (FileSystem.IsFailure(e))
        {
            // Its job is alive, or it is not ours to remove.
        }
    }

    private LocalStagedStream Create(string path, bool isFinal) =>
        new(path, Uris.Parent(Folder)) { IsFinal = isFinal, CanFlushLater = _isOnLocalDisk };

    private string NewPath() => $"{Folder}{Guid.NewGuid():N}";
}
