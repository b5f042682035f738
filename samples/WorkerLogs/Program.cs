// Counts the lines and the errors in logs that lie on the workers' own disks. Only the counts cross the network.
// With no arguments it makes up logs for the three workers of 'dryad up --workers 3', and checks the counts.
using DryadNet;
using WorkerLogs;

const int MadeUpLines = 1000;

if (args.Length == 1)
{
    Console.Error.WriteLine("usage: WorkerLogs [FOLDER WORKER...]");
    return 2;
}

DirectoryInfo? madeUp = args.Length == 0 ? Directory.CreateTempSubdirectory("logs-") : null;
try
{
    LogsOnWorkers logs = madeUp is null ? new(args[0], args[1..]) : MakeUp(madeUp);
    using var context = DryadContext.Create();
    var counts = context
        .ReadFrom(logs)
        .GroupBy(line => line.Worker)
        .Select(g => new
        {
            Worker = g.Key,
            Lines = g.LongCount(),
            Errors = g.LongCount(line => line.Text.Contains("ERROR")),
        })
        .ToList();

    counts.ForEach(c => Console.WriteLine($"{c.Worker,-16} {c.Lines,10:N0} lines {c.Errors,8:N0} errors"));
    if (madeUp is null)
    {
        return 0;
    }

    bool valid = counts
        .Select(c => (c.Worker, c.Lines, c.Errors))
        .SequenceEqual(logs.Workers.Select((w, i) => (w, (long)MadeUpLines, i + 1L)));
    Console.WriteLine(valid ? "Valid: each worker has the errors that were written" : "INVALID: not the counts of the logs");
    return valid ? 0 : 1;
}
// The debug context does not wrap a cause in a DryadException.
catch (Exception error) when (error is DryadException or IOException or UnauthorizedAccessException or ArgumentException)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}
finally
{
    madeUp?.Delete(recursive: true);
}

static LogsOnWorkers MakeUp(DirectoryInfo root)
{
    var logs = new LogsOnWorkers(Path.Combine(root.FullName, "{worker}"), ["worker-1", "worker-2", "worker-3"]);
    foreach ((int index, string worker) in logs.Workers.Index())
    {
        File.WriteAllLines(
            Path.Combine(Directory.CreateDirectory(logs.FolderOf(worker)).FullName, "app.log"),
            Enumerable.Range(0, MadeUpLines).Select(n => n <= index ? $"ERROR request {n} failed" : $"INFO request {n} served")
        );
    }

    return logs;
}
