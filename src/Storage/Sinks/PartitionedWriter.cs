using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>
/// Writes one partition into name=value folders. Elements wait in a list for each folder. When too many are waiting, the first few
/// folders get a file that stays open, so neither memory nor open files grow with the data. The rows of the others are passed on to the
/// second stage of <see cref="GatheredFolders"/>, or get a file for that round if there is none.
/// </summary>
internal sealed class PartitionedWriter<T> : PartWriter<T>
{
    private const int LeastElementBytes = 512;
    private const int PieceBytes = 1024 * LeastElementBytes;
    private const int BytesBetweenSamples = PieceBytes / 8;

    private readonly FileSink _sink;
    private readonly PartsOutput _output;
    private readonly int _partition;
    private readonly List<FolderPiece<T>>? _pieces;
    private readonly VertexContext _context;
    private readonly Func<T, string?>[] _members;
    private readonly long _mostWaitingBytes;
    private readonly Folder _root = new("");
    private readonly List<Folder> _leaves = [];
    private readonly List<WrittenFile> _finished = [];
    private long _waitingBytes;
    private long _sampleAt;
    private long _elementBytes;
    private int _openFiles;

    // Counted over all folders, since some file systems take two that differ only in case for one.
    private int _sequence;

    public PartitionedWriter(FileSink sink, PartsOutput output, int partition, List<FolderPiece<T>>? pieces, VertexContext context)
    {
        (_sink, _output, _partition, _pieces, _context) = (sink, output, partition, pieces, context);
        _members = sink.FolderTexts<T>(context);
        _mostWaitingBytes = Math.Clamp(context.MemoryBytes, 2 << 20, 128 << 20);
    }

    public override void Write(ReadOnlySpan<T> elements)
    {
        foreach (T element in elements)
        {
            if (_waitingBytes >= _sampleAt)
            {
                _elementBytes = Math.Max(LeastElementBytes, Unsafe.SizeOf<T>() + ObjectSizer.HeapBytes(element));
                _sampleAt = _waitingBytes + BytesBetweenSamples;
            }

            Folder folder = FolderOf(element);
            folder.Waiting.Add(element);
            folder.WaitingBytes += _elementBytes;
            _waitingBytes += _elementBytes;
            if (_waitingBytes >= _mostWaitingBytes)
            {
                Drain(isLast: false);
            }
        }
    }

    public override StagedPart Finish()
    {
        Drain(isLast: true);
        return new StagedFiles([.. _finished.OrderBy(file => Uris.Parent(file.Path), StringComparer.Ordinal)], _output.BasedOn);
    }

    public override void Dispose() => _leaves.ForEach(folder => folder.File?.Dispose());

    private Folder FolderOf(T element)
    {
        Folder folder = _root;
        for (int level = 0; level < _members.Length; level++)
        {
            string? value = _members[level](element);
            ref Folder? child = ref value is null
                ? ref folder.Null
                : ref CollectionsMarshal.GetValueRefOrAddDefault(folder.Children, value, out _);
            if (child is null)
            {
                _sink.CheckInPartition(level, value);
                child = new Folder($"{folder.Path}{new FolderValue(_sink.FolderNames[level], value)}/");
                if (level == _members.Length - 1)
                {
                    _leaves.Add(child);
                }
            }

            folder = child;
        }

        return folder;
    }

    private void Drain(bool isLast)
    {
        foreach (Folder folder in _leaves.OrderByDescending(folder => folder.WaitingBytes))
        {
            _context.Cancellation.ThrowIfCancellationRequested();
            bool staysOpen = folder.File is not null;
            if (!staysOpen && folder.Waiting.Count > 0)
            {
                bool isLarge = folder.WaitingBytes >= Math.Max(PieceBytes, _waitingBytes / (2 * _sink.FilesAtOnce));
                staysOpen = _openFiles < _sink.FilesAtOnce && (isLarge || _pieces is null);
                _openFiles += staysOpen ? 1 : 0;
                if (staysOpen || _pieces is null)
                {
                    folder.File = _output.Create<T>(folder.Path, _partition, folder.Sequence = _sequence++, _context);
                }
                else
                {
                    int pieceRows = (int)Math.Max(1, (long)folder.Waiting.Count * PieceBytes / folder.WaitingBytes);
                    foreach (T[] rows in folder.Waiting.Chunk(pieceRows))
                    {
                        _pieces.Add(new FolderPiece<T>(folder.Path, _partition, _sequence++, null, rows));
                    }
                }
            }

            folder.File?.Write(CollectionsMarshal.AsSpan(folder.Waiting));
            (folder.Waiting, folder.WaitingBytes) = ([], 0);
            if (folder.File is not null && (isLast || !staysOpen))
            {
                StagedFiles staged = folder.File.Finish();
                _finished.AddRange(staged.Files);
                _pieces?.Add(new FolderPiece<T>(folder.Path, _partition, folder.Sequence, staged, []));
                folder.File.Dispose();
                folder.File = null;
            }
        }

        _waitingBytes = _sampleAt = 0;
    }

    private sealed class Folder(string path)
    {
        public Folder? Null;

        public string Path => path;

        public Dictionary<string, Folder?> Children { get; } = [];

        public List<T> Waiting { get; set; } = [];

        public long WaitingBytes { get; set; }

        public EncodedFile<T>? File { get; set; }

        public int Sequence { get; set; }
    }
}
