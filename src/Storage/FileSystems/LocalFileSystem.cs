using System.Globalization;
using System.IO.Enumeration;
using System.IO.Hashing;
using Microsoft.Win32.SafeHandles;

namespace DryadNet.Storage;

/// <summary>The files of this machine, and of the shared file systems that it mounts.</summary>
internal sealed class LocalFileSystem : FileSystem
{
    private const int SampleBytes = 1024;
    private static readonly EnumerationOptions Everything = new() { AttributesToSkip = 0, IgnoreInaccessible = false };

    public static LocalFileSystem Instance { get; } = new();

    /// <summary>On another system a Windows path would be a relative one, and lead into the worker's scratch folder.</summary>
    public static LocalFileSystem Of(string path) =>
        OperatingSystem.IsWindows() || path is not ([_, ':', '/', ..] or ['/', '/', ..])
            ? Instance
            : throw new DryadException(
                $"'{path}' is a Windows path, and this worker does not run Windows. "
                    + "Give the path as the workers know it, such as /shared/data/, or an s3:// uri."
            );

    public override bool HasFolder(string folder) => Directory.Exists(folder);

    public override bool IgnoresCase(string folder) => LetterCase.IsIgnoredIn(folder);

    // Windows drops a dot or a space from the end of a name, which would make one folder of "Acme Inc." and "Acme Inc".
    public override string Storable(string subfolder) =>
        OperatingSystem.IsWindows()
            ? subfolder.Replace("./", "%2E/", StringComparison.Ordinal).Replace(" /", "%20/", StringComparison.Ordinal)
            : subfolder;

    public override InputFile? Find(string path)
    {
        FileSystemInfo? info = new FileInfo(path);
        if (info.Exists && info.Attributes.HasFlag(FileAttributes.ReparsePoint))
        {
            info = info.ResolveLinkTarget(returnFinalTarget: true) ?? info;
        }

        return info is FileInfo { Exists: true } file
            ? new InputFile(path, file.Length, string.Create(CultureInfo.InvariantCulture, $"{file.LastWriteTimeUtc.Ticks}-{file.Length}"))
            : null;
    }

    public override IEnumerable<InputFile> List(string folder, Func<string, bool> enter)
    {
        var files = new List<InputFile>();
        var pending = new Stack<string>([folder]);
        while (pending.TryPop(out string? current))
        {
            foreach ((string name, bool isFolder) in Entries(current))
            {
                if (!isFolder && Find(current + name) is { } file)
                {
                    files.Add(file);
                }
                else if (isFolder && enter($"{current}{name}/") && !LinksBack(current + name))
                {
                    pending.Push($"{current}{name}/");
                }
            }
        }

        return files;
    }

    public override InputFile Pin(InputFile file) => file with { Fingerprint = Fingerprint(file) };

    public override void CheckUnchanged(InputFile file)
    {
        InputFile now =
            Find(file.Uri)
            ?? throw new DryadException(
                $"The file '{file.Uri}' is gone: its folder changed while the job was reading it, or this machine does not mount it.",
                new FileNotFoundException(null, file.Uri)
            );
        if (now.Version != file.Version && !(now.Length > file.Length && Fingerprint(file) == file.Fingerprint))
        {
            throw file.Changed();
        }
    }

    public override InputStream Open(InputFile file)
    {
        try
        {
            return new Reader(file, OpenToRead(file.Uri));
        }
        catch (Exception e) when (IsFailure(e))
        {
            throw e is FileNotFoundException or DirectoryNotFoundException
                ? file.Changed()
                : new DryadException($"Cannot read '{file.Uri}': {e.Message}", e);
        }
    }

    public override (byte[] Bytes, string Version)? ReadAll(string path)
    {
        try
        {
            byte[] bytes = [];
            HeldFiles.Retry(path, () => bytes = File.ReadAllBytes(path));
            return (bytes, Convert.ToHexString(XxHash128.Hash(bytes)));
        }
        catch (IOException e) when (e is FileNotFoundException or DirectoryNotFoundException)
        {
            return null;
        }
    }

    public override bool WriteAll(string path, byte[] bytes, Precondition? condition = null)
    {
        using FileStream held = FileLocks.Lock(path);
        if (condition is not null && ReadAll(path)?.Version != condition.Version)
        {
            return false;
        }

        // The lock makes the name ours, and the next writer removes a file that a killed one left.
        string temporary = $"{Uris.Parent(path)}.{Uris.Name(path)}.new";
        try
        {
            HeldFiles.Delete(temporary);
            using (SafeFileHandle file = File.OpenHandle(temporary, FileMode.Create, FileAccess.Write))
            {
                FilePermissions.Of(path)?.Invoke(temporary);
                RandomAccess.Write(file, bytes, 0);
                Durability.Flush(file, path);
            }

            if (condition is not { Version: null })
            {
                HeldFiles.Move(temporary, path);
            }
            else if (!LocalFiles.TryMoveToNew(temporary, path))
            {
                return false;
            }

            Durability.FlushFolder(Uris.Parent(path));
            return true;
        }
        finally
        {
            HeldFiles.Delete(temporary);
        }
    }

    public override bool PutIfAbsent(string path, byte[] bytes)
    {
        Directory.CreateDirectory(Uris.Parent(path));
        return base.PutIfAbsent(path, bytes);
    }

    public override void Delete(string root, IEnumerable<string> paths)
    {
        string[] existing = [.. paths.Where(File.Exists)];
        foreach (string path in existing)
        {
            HeldFiles.Delete(path);
            LocalFiles.RemoveEmptyFolders(Uris.Parent(path), above: root);
        }

        FlushFolders(root, existing);
    }

    public override void FlushFolders(string root, IEnumerable<string> paths) =>
        Durability.ForEach(Uris.FoldersOf(paths, root), Durability.FlushFolder);

    public override CommitState Settle(StagedFile file, string destination) => LocalStagingArea.Withdraw(file);

    public override StagingArea OpenStaging(string prefix, string token) => LocalStagingArea.Open(prefix, token);

    public override void RemoveStaging(string prefix, string token) => LocalStagingArea.Remove($"{prefix}{token}/");

    internal static SafeFileHandle OpenToRead(string path) =>
        File.OpenHandle(path, FileMode.Open, FileAccess.Read, FileShare.ReadWrite | FileShare.Delete);

    private static List<(string Name, bool IsFolder)> Entries(string folder)
    {
        try
        {
            return
            [
                .. new FileSystemEnumerable<(string, bool)>(
                    folder,
                    (ref entry) => (entry.FileName.ToString(), entry.IsDirectory),
                    Everything
                )
                {
                    ShouldIncludePredicate = (ref entry) => !IsMarkedHidden(ref entry),
                },
            ];
        }
        catch (IOException) when (!Directory.Exists(folder))
        {
            return [];
        }
    }

    /// <summary>
    /// What a name hides is left to globs, since manifests have such names and a file server may mark them. Explorer marks a folder as a
    /// system one only to give it an icon.
    /// </summary>
    private static bool IsMarkedHidden(ref FileSystemEntry entry) =>
        !OperatingSystem.IsLinux()
        && (entry.Attributes & (entry.IsDirectory ? FileAttributes.Hidden : FileAttributes.Hidden | FileAttributes.System)) != 0
        && !Glob.IsHidden(entry.FileName.ToString());

    /// <summary>Whether a folder is a link to one that contains it, which would list the same files again and again.</summary>
    private static bool LinksBack(string folder) =>
        Directory.ResolveLinkTarget(folder, returnFinalTarget: true) is { } target
        && folder.StartsWith(Uris.AsFolder(Uris.WithSlashes(target.FullName)), StringComparison.Ordinal);

    private ulong Fingerprint(InputFile file)
    {
        using InputStream stream = Open(file);
        Span<byte> samples = stackalloc byte[3 * SampleBytes];
        if (file.Length <= samples.Length)
        {
            return XxHash3.HashToUInt64(samples[..stream.Read(samples)]);
        }

        for (int i = 0; i < 3; i++)
        {
            stream.Position = (file.Length - SampleBytes) * i / 2;
            stream.ReadExactly(samples.Slice(i * SampleBytes, SampleBytes));
        }

        return XxHash3.HashToUInt64(samples);
    }

    private sealed class Reader : InputStream
    {
        private readonly SafeFileHandle _handle;

        public Reader(InputFile file, SafeFileHandle handle)
            : base(file)
        {
            _handle = handle;
            try
            {
                RandomAccess.GetLength(handle);
            }
            catch (NotSupportedException e)
            {
                handle.Dispose();
                throw new DryadException(
                    $"'{file.Uri}' is a pipe or a device, which can be read only once. Save its data to a file first.",
                    e
                );
            }
        }

        protected override int ReadAt(Span<byte> buffer, long offset) => RandomAccess.Read(_handle, buffer, offset);

        protected override void Dispose(bool disposing)
        {
            _handle.Dispose();
            base.Dispose(disposing);
        }
    }
}
