using System.Globalization;
using DryadNet.Vertex;
using Microsoft.Win32.SafeHandles;

namespace DryadNet.Storage;

/// <summary>
/// A hidden folder on the output's own file system, so that publishing is a rename. Every process of the job holds a shared lock
/// on its lease file, which is how a later job tells that they have all died.
/// </summary>
internal sealed class LocalStagingArea : StagingArea
{
    private const string LeaseName = "lease";

    // A file named for this and a number: that many of the folder's parents were made for it, and go with it if they stay empty.
    private const string MadePrefix = "made-";
    private static readonly TimeSpan TimeToTakeLease = TimeSpan.FromMinutes(1);

    private readonly FileStream _lease;

    private LocalStagingArea(string folder, FileStream lease)
        : base(folder) => _lease = lease;

    public static LocalStagingArea Open(string prefix, string token)
    {
        string folder = $"{prefix}{token}/";
        int missing = 0;
        for (string parent = Uris.Parent(folder); parent.Length > 0 && !Directory.Exists(parent); parent = Uris.Parent(parent))
        {
            missing++;
        }

        FileStream lease = LocalFiles.WhenFree(() =>
        {
            Directory.CreateDirectory(folder);
            return new FileStream(folder + LeaseName, FileMode.OpenOrCreate, FileAccess.Read, FileShare.Read | FileShare.Delete, 0);
        });
        if (missing > 0)
        {
            File.WriteAllBytes($"{folder}{MadePrefix}{missing}", []);
        }

        foreach (string other in Directory.GetDirectories(Uris.Parent(folder)).Select(Uris.WithSlashes))
        {
            if (other.Length == folder.Length - 1 && other.StartsWith(prefix, StringComparison.Ordinal))
            {
                RemoveIfAbandoned(other + "/");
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
            Directory.Delete(folder, recursive: true);
            LocalFiles.RemoveEmptyFolders(
                Uris.Parent(folder),
                Enumerable.Range(0, made + 1).Aggregate(folder, (below, _) => Uris.Parent(below))
            );
        }
        catch (IOException) when (!Directory.Exists(folder))
        {
            // Nothing was staged, or another job saw the lease end and was quicker.
        }
    }

    public override StagedStream CreatePiece(string attempt, int partition) => new Writer($"{Folder}{attempt}.pieces", Uris.Parent(Folder));

    /// <summary>Starts a piece at an offset of a file that all attempts share.</summary>
    public StagedStream PlacePiece(long offset) => new Writer($"{Folder}placed", Uris.Parent(Folder), offset);

    public override StagedStream CreateFile(string destination) => new Writer(NewPath(), Uris.Parent(Folder));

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
            && runs.Count(run => run.Path == first.Path) == 1;
        (string path, long length) = adopt ? (runs[0].Path, runs[0].Length) : (NewPath(), 0);
        using SafeFileHandle output = File.OpenHandle(
            path,
            adopt ? FileMode.Open : FileMode.CreateNew,
            FileAccess.Write,
            FileShare.ReadWrite
        );
        if (RandomAccess.GetLength(output) is var stored && stored != length)
        {
            RandomAccess.SetLength(output, stored > length ? length : throw new EndOfStreamException("A staged file has been cut short."));
        }

        foreach (StagedFile run in runs.Skip(adopt ? 1 : 0))
        {
            using SafeFileHandle input = LocalFileSystem.OpenToRead(run.Path);
            LocalFiles.Copy(input, run.Offset, run.Length, output, length, cancellation);
            length += run.Length;
        }

        return new StagedFile(path, 0, length);
    }

    public override bool Publish(StagedFile file, string destination, Precondition? condition = null)
    {
        InputFile? old = LocalFileSystem.Instance.Find(destination);
        if (!File.Exists(file.Path) && old?.Length == file.Length && Directory.Exists(Folder))
        {
            return true;
        }

        Directory.CreateDirectory(Uris.Parent(destination));
        using FileStream? held = condition is null ? null : LocalFiles.Lock(destination);
        if (condition is not null && LocalFileSystem.Instance.Find(destination)?.Version != condition.Version)
        {
            return false;
        }

        if (old is not null && !OperatingSystem.IsWindows())
        {
            File.SetUnixFileMode(file.Path, File.GetUnixFileMode(destination));
        }

        File.Move(file.Path, destination, overwrite: true);
        return true;
    }

    public override void Dispose() => _lease.Dispose();

    private static void RemoveIfAbandoned(string folder)
    {
        try
        {
            bool leased = File.Exists(folder + LeaseName);
            if (leased || DateTime.UtcNow - Directory.GetLastWriteTimeUtc(folder) > TimeToTakeLease)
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

    private string NewPath() => $"{Folder}{Guid.NewGuid():N}";

    /// <summary>Writes to a file, by default at its end, and creates it if there is none.</summary>
    private sealed unsafe class Writer : StagedStream
    {
        private const int BufferBytes = 256 << 10;

        private readonly string _path;
        private readonly SafeFileHandle _handle;
        private readonly NativeBlock _buffer;
        private readonly long _start;
        private long _stored;
        private int _buffered;

        public Writer(string path, string outputFolder, long? offset = null)
            : base(outputFolder)
        {
            _path = path;
            _handle = File.OpenHandle(path, FileMode.OpenOrCreate, FileAccess.Write, FileShare.ReadWrite | FileShare.Delete);
            _stored = _start = offset ?? RandomAccess.GetLength(_handle);
            _buffer = NativeBlock.Rent(BufferBytes);
        }

        protected override void Append(ReadOnlySpan<byte> bytes)
        {
            ObjectDisposedException.ThrowIf(_handle.IsClosed, this);
            if (bytes.Length >= BufferBytes / 4 || bytes.Length > BufferBytes - _buffered)
            {
                Drain();
            }

            if (bytes.Length >= BufferBytes / 4)
            {
                Store(bytes);
                return;
            }

            bytes.CopyTo(new Span<byte>(_buffer.Start + _buffered, bytes.Length));
            _buffered += bytes.Length;
        }

        protected override StagedFile Complete()
        {
            Drain();
            Dispose();
            return new StagedFile(_path, _start, Length);
        }

        protected override void Dispose(bool disposing)
        {
            if (!_handle.IsClosed)
            {
                _handle.Dispose();
                _buffer.Free();
            }

            base.Dispose(disposing);
        }

        private void Drain()
        {
            Store(new ReadOnlySpan<byte>(_buffer.Start, _buffered));
            _buffered = 0;
        }

        private void Store(ReadOnlySpan<byte> bytes)
        {
            RandomAccess.Write(_handle, bytes, _stored);
            _stored += bytes.Length;
        }
    }
}
