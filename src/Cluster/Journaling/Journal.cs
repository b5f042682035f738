using DryadNet.Protocol;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>
/// A private folder of append-only files in <see cref="JournalFormat"/>. A record is handed to the operating system at once, so it
/// survives the death of the process. One thread flushes everything to the disk, on request or within a second, and all who wait
/// share one flush (group commit). A file that cannot be written is removed and the reason logged, since a journal with a gap would
/// mislead the next head. Thread-safe.
/// </summary>
internal sealed class Journal : IDisposable
{
    private static readonly TimeSpan FlushInterval = TimeSpan.FromSeconds(1);

    private readonly object _gate = new();
    private readonly HashSet<string> _names = [];
    private readonly string _folder;
    private readonly string _schema;
    private readonly ILogger _log;
    private readonly Thread _flusher;
    private Batch _next = new();
    private Task _flushing = Task.CompletedTask;
    private bool _isClosed;

    /// <param name="folder">Made if it is missing.</param>
    /// <param name="schema">See <see cref="JournalLabel.Schema"/>.</param>
    /// <param name="log">Told of files that cannot be written.</param>
    public Journal(string folder, string schema, ILogger log)
    {
        (_folder, _schema, _log) = (PrivateFiles.CreateFolder(folder), schema, log);
        _flusher = new Thread(FlushUntilClosed) { IsBackground = true, Name = "DryadNet journal" };
        _flusher.Start();
    }

    public string PathOf(string name) => Path.Combine(_folder, name);

    /// <summary>
    /// Reads the files that an earlier process left, by name. Those that are sound can then be appended to. A name with anything but
    /// letters, digits and hyphens is somebody else's, such as a backup copy or a file of NFS, and that file is left alone.
    /// </summary>
    /// <exception cref="DryadException">A file has a newer version or cannot be read.</exception>
    public Dictionary<string, JournalContents> Read()
    {
        try
        {
            Dictionary<string, JournalContents> files = new DirectoryInfo(_folder)
                .GetFiles()
                .Where(file => file.Name.All(c => char.IsAsciiLetterOrDigit(c) || c == '-'))
                .ToDictionary(file => file.Name, file => JournalFormat.Read(file.FullName));
            lock (_gate)
            {
                foreach ((string name, JournalContents contents) in files.Where(file => !file.Value.IsDamaged))
                {
                    // This cuts off a torn record. The flush covers what the earlier process wrote and did not live to flush.
                    _names.Add(name);
                    Open(name).SetLength(contents.SoundBytes);
                    _next.HasNewFiles = true;
                }
            }

            return files;
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw new DryadException($"Cannot read the journal in '{_folder}': {exception.Message}", exception);
        }
    }

    /// <summary>Begins a file with its first record, unless the file exists.</summary>
    public void Create<T>(string name, T record, string program = "")
    {
        byte[] start = JournalFormat.Start(new JournalLabel(_schema, program, DateTimeOffset.UtcNow));
        byte[] frame = JournalFormat.Frame(WireFormat.ToBytes(record));
        lock (_gate)
        {
            if (!_isClosed && _names.Add(name))
            {
                Guard(
                    name,
                    () =>
                    {
                        FileStream file = UserFiles.CreatePrivateFile(PathOf(name), FileShare.ReadWrite | FileShare.Delete);
                        (_next.Files[name], _next.HasNewFiles) = (file, true);
                        file.Write([.. start, .. frame]);
                    }
                );
            }
        }
    }

    /// <summary>Does nothing if the file was removed.</summary>
    public void Append<T>(string name, T record)
    {
        byte[] frame = JournalFormat.Frame(WireFormat.ToBytes(record));
        lock (_gate)
        {
            if (!_isClosed && _names.Contains(name))
            {
                Guard(name, () => Open(name).Write(frame));
            }
        }
    }

    /// <summary>The file may be there again after a power cut.</summary>
    public void Remove(string name)
    {
        lock (_gate)
        {
            if (!_isClosed)
            {
                _names.Remove(name);
                _next.Files.Remove(name, out FileStream? file);
                file?.Dispose();
                PrivateFiles.Remove(PathOf(name));
            }
        }
    }

    /// <summary>Has the next flush include a file elsewhere, which the records are about to name.</summary>
    public void FlushAlso(string path)
    {
        lock (_gate)
        {
            _next.Others.Add(path);
        }
    }

    /// <summary>Ends when all that was written before is on the disk. Once the journal is closed, it never ends.</summary>
    public Task SyncAsync()
    {
        lock (_gate)
        {
            if (_next.IsEmpty && !_isClosed)
            {
                return _flushing;
            }

            _next.IsAwaited = true;
            Monitor.Pulse(_gate);
            return _isClosed ? new TaskCompletionSource().Task : _next.Flushed.Task;
        }
    }

    /// <summary>Flushes what was written, and ignores all later changes.</summary>
    public void Dispose()
    {
        lock (_gate)
        {
            _isClosed = true;
            Monitor.Pulse(_gate);
        }

        _flusher.Join();
    }

    private static bool IsDiskError(Exception exception) =>
        exception is IOException or UnauthorizedAccessException or ArgumentOutOfRangeException;

    private FileStream Open(string name)
    {
        if (!_next.Files.TryGetValue(name, out FileStream? file))
        {
            file = _next.Files[name] = new(PathOf(name), FileMode.Open, FileAccess.Write, FileShare.ReadWrite | FileShare.Delete, 0);
            file.Seek(0, SeekOrigin.End);
        }

        return file;
    }

    private void Guard(string name, Action write)
    {
        try
        {
            write();
        }
        catch (Exception exception) when (IsDiskError(exception))
        {
            _log.JournalNotWritten(PathOf(name), exception.Message);
            Remove(name);
        }
    }

    private void FlushUntilClosed()
    {
        for (bool isLast = false; !isLast;)
        {
            Batch batch;
            lock (_gate)
            {
                if (!_next.IsAwaited && !_isClosed)
                {
                    Monitor.Wait(_gate, FlushInterval);
                }

                (batch, _next, isLast) = (_next, new Batch(), _isClosed);
                _flushing = batch.Flushed.Task;
            }

            Flush(batch);
            batch.Flushed.SetResult();
        }
    }

    private void Flush(Batch batch)
    {
        foreach ((string name, FileStream file) in batch.Files)
        {
            using (file)
            {
                Guard(name, () => Durability.Flush(file.SafeFileHandle, PathOf(name)));
            }
        }

        try
        {
            if (batch.HasNewFiles)
            {
                Durability.FlushFolder(_folder);
            }

            Durability.ForEach(batch.Others, FlushOther);
            Durability.ForEach([.. batch.Others.Select(path => Path.GetDirectoryName(path)!).Distinct()], Durability.FlushFolder);
        }
        catch (Exception exception) when (IsDiskError(exception))
        {
            _log.JournalNotWritten(_folder, exception.Message);
        }

        static void FlushOther(string path)
        {
            FileAccess access = OperatingSystem.IsWindows() ? FileAccess.Write : FileAccess.Read;
            using var handle = File.OpenHandle(path, FileMode.Open, access, FileShare.ReadWrite | FileShare.Delete);
            Durability.Flush(handle, path);
        }
    }

    /// <summary>What one flush covers. A file stays open only until it has been flushed.</summary>
    private sealed class Batch
    {
        public Dictionary<string, FileStream> Files { get; } = [];

        public List<string> Others { get; } = [];

        public TaskCompletionSource Flushed { get; } = new(TaskCreationOptions.RunContinuationsAsynchronously);

        public bool HasNewFiles { get; set; }

        public bool IsAwaited { get; set; }

        public bool IsEmpty => Files.Count == 0 && Others.Count == 0;
    }
}
