using DryadNet;

namespace WorkerLogs;

internal sealed record LogLine(string Worker, string Text);

/// <summary>
/// The lines of the .log files in a folder that each of some workers has on its own disk. Only a worker can list its own folder, so a
/// split is a whole worker. In the folder's path, {worker} stands for the worker's name.
/// </summary>
internal sealed record LogsOnWorkers(string Folder, string[] Workers) : IDryadSource<LogLine, string>
{
    public IEnumerable<string> Split(int wanted) => Workers;

    public IEnumerable<string> Locations(string split) => [split];

    public IEnumerable<LogLine> Read(string split, CancellationToken cancellationToken) =>
        Directory
            .GetFiles(FolderOf(split), "*.log")
            .Order(StringComparer.Ordinal)
            .SelectMany(File.ReadLines)
            .Select(text => new LogLine(split, text));

    public string FolderOf(string worker) => Folder.Replace("{worker}", worker, StringComparison.Ordinal);
}
