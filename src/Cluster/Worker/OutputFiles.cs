using System.Collections.Concurrent;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>A finished output: one file, and its index.</summary>
internal sealed record OutputFile(string Path, ChannelIndex Index);

/// <summary>The file of an attempt that writes a pipe, which may not exist yet.</summary>
internal sealed record GrowingFile(string Path, TaskCompletionSource Ended);

/// <summary>The outputs that a worker holds. The indexes live in memory, since no output outlives the membership. Thread-safe.</summary>
internal sealed class OutputFiles(string folder)
{
    private readonly ConcurrentDictionary<OutputId, OutputFile> _outputs = new();
    private readonly ConcurrentDictionary<OutputId, GrowingFile> _growing = new();
    private int _lastFile;

    public string Folder { get; } = PrivateFiles.CreateFolder(folder);

    /// <summary>
    /// A path that no other writer has, not even another copy of the same output. A folder that was removed is made again.
    /// </summary>
    public string NewPath(OutputId output) =>
        Path.Combine(PrivateFiles.CreateFolder(Folder), $"{output}.{Interlocked.Increment(ref _lastFile)}.channel");

    public void Add(OutputId output, OutputFile file)
    {
        if (!_outputs.TryAdd(output, file))
        {
            PrivateFiles.Remove(file.Path);
        }
    }

    public void StartGrowing(OutputId output, string path) =>
        _growing[output] = new GrowingFile(path, new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously));

    /// <summary>Comes after <see cref="Add"/>, if the attempt succeeded.</summary>
    public void StopGrowing(OutputId output)
    {
        if (_growing.TryRemove(output, out GrowingFile? file))
        {
            file.Ended.SetResult();
        }
    }

    public GrowingFile? FindGrowing(OutputId output) => _growing.GetValueOrDefault(output);

    public OutputFile? Find(OutputId output) => _outputs.GetValueOrDefault(output);

    /// <summary>The file of the output with the index of just these partitions, or null if it has none such.</summary>
    public OutputFile? Find(PieceName piece) =>
        _outputs.TryGetValue(piece.Output, out OutputFile? file)
        && piece is { FirstPartition: >= 0, PartitionCount: >= 0 }
        && piece.PartitionCount <= file.Index.Count - piece.FirstPartition
            ? file with
            {
                Index = file.Index.Slice(piece.FirstPartition, piece.PartitionCount),
            }
            : null;

    public void Remove(OutputId output)
    {
        if (_outputs.TryRemove(output, out OutputFile? file))
        {
            PrivateFiles.Remove(file.Path);
        }
    }
}
