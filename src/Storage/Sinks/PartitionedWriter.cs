using System.Runtime.InteropServices;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>
/// Writes one partition into name=value folders. Elements wait in a list for each folder. When too many are waiting, the first few
/// folders get a file that stays open and the others a file for that round, so neither memory nor open files grow with the data.
/// </summary>
internal sealed class PartitionedWriter<T> : PartWriter<T>
{
    private const int MostOpenFiles = 16;
    private const int AssumedElementBytes = 512;

    private readonly FileSink _sink;
    private readonly Func<string, int, EncodedFile<T>> _create;
    private readonly string _basedOn;
    private readonly Func<T, string?>[] _members;
    private readonly long _mostWaiting;
    private readonly Folder _root = new("");
    private readonly List<Folder> _leaves = [];
    private readonly List<WrittenFile> _finished = [];
    private long _waiting;
    private int _openFiles;

    // Counted over all folders, since some file systems take two that differ only in case for one.
    private int _files;

    public PartitionedWriter(FileSink sink, Func<string, int, EncodedFile<T>> create, string basedOn, VertexContext context)
    {
        (_sink, _create, _basedOn) = (sink, create, basedOn);
        _members = context.Job.Share(
            $"folders of {typeof(T).TypeHandle.Value} by {string.Join(',', sink.PartitionBy)}",
            () => Array.ConvertAll(sink.PartitionBy, FolderMembers.Text<T>)
        );
        _mostWaiting = Math.Clamp(context.Job.SlotMemoryBytes / AssumedElementBytes, 1 << 12, 1 << 18);
    }

    public override void Write(ReadOnlySpan<T> elements)
    {
        foreach (T element in elements)
        {
            FolderOf(element).Waiting.Add(element);
            if (++_waiting == _mostWaiting)
            {
                Drain(isLast: false);
            }
        }
    }

    public override StagedPart Finish()
    {
        Drain(isLast: true);
        return new StagedFiles([.. _finished.OrderBy(file => Uris.Parent(file.Path), StringComparer.Ordinal)], _basedOn);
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
        foreach (Folder folder in _leaves.OrderByDescending(folder => folder.Waiting.Count))
        {
            bool staysOpen = folder.File is not null;
            if (folder.Waiting.Count > 0)
            {
                staysOpen = staysOpen || _openFiles++ < MostOpenFiles;
                folder.File ??= _create(folder.Path, _files++);
                folder.File.Write(CollectionsMarshal.AsSpan(folder.Waiting));
                folder.Waiting = [];
            }

            if (folder.File is not null && (isLast || !staysOpen))
            {
                _finished.AddRange(folder.File.Finish().Files);
                folder.File.Dispose();
                folder.File = null;
            }
        }

        _openFiles = Math.Min(_openFiles, MostOpenFiles);
        _waiting = 0;
    }

    private sealed class Folder(string path)
    {
        public Folder? Null;

        public string Path => path;

        public Dictionary<string, Folder?> Children { get; } = [];

        public List<T> Waiting { get; set; } = [];

        public EncodedFile<T>? File { get; set; }
    }
}
