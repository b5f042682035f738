using System.Collections.Concurrent;
using DryadNet.Coordination;
using DryadNet.Jobs;
using DryadNet.Protocol;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>
/// What a head keeps on disk so that the next one can take over: a file for each job, dataset, session and worker, which is removed
/// when that ends, and one for the numbers that have been used. Thread-safe.
/// </summary>
internal sealed class HeadJournal : IJournal, IDisposable
{
    private const int NumbersReservedAtOnce = 4096;
    private const string Numbers = "numbers";
    private const string Job = "job-";
    private const string Dataset = "dataset-";
    private const string Session = "session-";
    private const string Worker = "worker-";

    private readonly ConcurrentDictionary<int, string> _jobs = new();
    private readonly ConcurrentDictionary<DatasetId, Guid> _owners = new();
    private readonly Journal? _files;
    private readonly ILogger _log;
    private readonly Lock _numbering = new();
    private int _lastNumber;
    private int _lastReserved;

    /// <summary>A head whose restart time is zero keeps no journal, and removes the one that it finds.</summary>
    public HeadJournal(HeadOptions options, ILogger log)
    {
        _log = log;
        string folder = Path.Combine(options.StateDirectory, "journal");
        _files = options.RestartTime > TimeSpan.Zero ? new Journal(folder, Schema, log) : null;

        // Release 0.1.0 kept notes of its jobs in "unfinished".
        string[] unusable = [Path.Combine(options.StateDirectory, "unfinished"), .. _files is null ? [folder] : (string[])[]];
        foreach (string path in unusable.Where(Directory.Exists))
        {
            Array.ForEach(Directory.GetFiles(path), file => log.StateDropped(file, "This head cannot resume what it describes."));
            PrivateFiles.Remove(path);
        }
    }

    /// <summary>A job can go on only under the same protocol, since its program has its own copy of DryadNet.</summary>
    public static string Schema { get; } =
        $"{ProtocolVersion.Current}."
        + ProtocolVersion.HashOf(typeof(MemberRecord), typeof(DatasetRecord), typeof(SubmissionRecord), typeof(JournalEntry));

    public bool IsKept => _files is not null;

    /// <summary>Called once, before anything is written. Removes the files that are of no use.</summary>
    /// <exception cref="DryadException">The journal has a newer version or cannot be read.</exception>
    public HeadState Recover()
    {
        var state = new HeadState();
        Dictionary<string, JournalContents> files = _files?.Read() ?? [];

        // Without it, a new output could get the name of one that a worker still holds.
        string? lacksNumbers =
            files.TryGetValue(Numbers, out JournalContents? numbers) ? FlawOf(Numbers, numbers)
            : files.Count > 0 ? $"The journal '{_files!.PathOf(Numbers)}' is missing."
            : null;
        foreach ((string name, JournalContents contents) in files)
        {
            if ((FlawOf(name, contents) ?? lacksNumbers) is { } flaw)
            {
                Discard(name, contents.Label, flaw, state);
            }
            else
            {
                Load(name, contents.Records, state);
            }
        }

        _files?.Create(Numbers, 0);
        return state;
    }

    public void Begin(SubmissionRecord job) =>
        _files?.Create(_jobs[job.Number] = Job + job.Request.Package.Id, job, job.Request.Package.Program);

    public void Append(int job, JournalEntry entry)
    {
        if (_jobs.TryGetValue(job, out string? name))
        {
            _files?.Append(name, entry);
        }
    }

    public void RemoveJob(int job)
    {
        if (_jobs.TryRemove(job, out string? name))
        {
            _files?.Remove(name);
        }
    }

    public void RemoveAllJobs() => Array.ForEach([.. _jobs.Keys], RemoveJob);

    /// <summary>Must come before the scheduler keeps the dataset.</summary>
    public void SetOwner(DatasetId dataset, Guid session) => _owners[dataset] = session;

    // A dataset's pieces never change, so the file of one that is kept again can stay.
    public void Keep(StoredDataset dataset) =>
        _files?.Create($"{Dataset}{dataset.Id.Value:N}", new DatasetRecord(_owners.GetValueOrDefault(dataset.Id), dataset));

    /// <summary>The dataset's file stays for as long as running jobs read it.</summary>
    public void Disown(DatasetId dataset)
    {
        _owners.TryRemove(dataset, out _);
        _files?.Append($"{Dataset}{dataset.Value:N}", Empty.Value);
    }

    public void Drop(DatasetId dataset) => _files?.Remove($"{Dataset}{dataset.Value:N}");

    public void AddSession(Guid session) => _files?.Create($"{Session}{session:N}", session);

    public void RemoveSession(Guid session) => _files?.Remove($"{Session}{session:N}");

    public void AddWorker(MemberRecord worker) => _files?.Create($"{Worker}{worker.Id.Value}", worker);

    public void RemoveWorker(WorkerId worker) => _files?.Remove($"{Worker}{worker.Value}");

    /// <inheritdoc cref="Journal.FlushAlso"/>
    public void FlushAlso(string path) => _files?.FlushAlso(path);

    public Task SyncAsync() => _files?.SyncAsync() ?? Task.CompletedTask;

    /// <summary>A number for a job, an upload or a worker, higher than any that a head with this state has given out.</summary>
    public int NextNumber()
    {
        lock (_numbering)
        {
            if (_lastNumber == _lastReserved)
            {
                _lastReserved += NumbersReservedAtOnce;
                _files?.Append(Numbers, _lastReserved);
                SyncAsync().Wait();
            }

            return ++_lastNumber;
        }
    }

    public void Dispose() => _files?.Dispose();

    private string? FlawOf(string name, JournalContents contents) =>
        contents switch
        {
            { IsDamaged: true } => $"The journal '{_files!.PathOf(name)}' is damaged after byte {contents.SoundBytes}.",
            { Label.Schema: var schema } when schema != Schema => "Another release of DryadNet wrote the journal.",
            { Records: [] } => $"The journal '{_files!.PathOf(name)}' ends before its first record.",
            _ => null,
        };

    private void Discard(string name, JournalLabel? label, string flaw, HeadState state)
    {
        _log.StateDropped(_files!.PathOf(name), flaw);
        _files.Remove(name);
        if (name.StartsWith(Job, StringComparison.Ordinal))
        {
            var status = new JobStatus { Id = name[Job.Length..], State = JobState.Failed };
            string error = $"Job {status.Id} could not be resumed when the head restarted. {flaw}";
            state.LostJobs.Add(
                new JobSummary(status, label?.Program ?? "(unknown)", label?.Created ?? DateTimeOffset.UtcNow, error) { Cause = flaw }
            );
        }
    }

    private void Load(string name, List<byte[]> records, HeadState state)
    {
        switch (name[..(name.IndexOf('-', StringComparison.Ordinal) + 1)])
        {
            case Job:
                var submission = WireFormat.Read<SubmissionRecord>(records[0]);
                _jobs[submission.Number] = name;
                state.Jobs.Add((submission, records.Skip(1).Select(record => WireFormat.Read<JournalEntry>(record))));
                break;
            case Dataset:
                var dataset = WireFormat.Read<DatasetRecord>(records[0]);
                state.Datasets.Add(records.Count == 1 ? dataset : dataset with { Session = Guid.Empty });
                break;
            case Session:
                state.Sessions.Add(WireFormat.Read<Guid>(records[0]));
                break;
            case Worker:
                state.Workers.Add(WireFormat.Read<MemberRecord>(records[0]));
                break;
            case "" when name == Numbers:
                _lastNumber = _lastReserved = WireFormat.Read<int>(records[^1]);
                break;
        }
    }
}
