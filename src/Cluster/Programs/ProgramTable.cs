using DryadNet.Protocol;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>
/// The head's submitted programs: those that wait or run, and the latest that ended. Every change of state is on the disk before
/// anybody hears of it, so a restarted head carries on. <see cref="ProgramService"/> holds the lock that guards it.
/// </summary>
internal sealed class ProgramTable
{
    public const int MostRemembered = 200;
    public const int MostUnfinished = 1000;

    private readonly Dictionary<string, StoredProgram> _programs = [];
    private readonly string _folder;
    private readonly BlobStore _blobs;
    private readonly Action<string> _cancelJob;
    private readonly ILogger _log;

    public ProgramTable(string folder, BlobStore blobs, Action<string> cancelJob, ILogger log)
    {
        (_folder, _blobs, _cancelJob, _log) = (PrivateFiles.CreateFolder(folder), blobs, cancelJob, log);
        foreach (string path in Directory.GetDirectories(_folder).Where(path => ProgramIds.Matches(Path.GetFileName(path))))
        {
            try
            {
                if (StoredProgram.Open(path) is { } program)
                {
                    _programs[program.Id] = program;
                    blobs.Pin(program.Record.Spec.Blobs());
                }
            }
            catch (Exception exception) when (exception is IOException or UnauthorizedAccessException or InvalidDataException)
            {
                log.ProgramIgnored(path, exception.Message);
            }
        }
    }

    /// <summary>Those that wait or run, oldest first.</summary>
    public StoredProgram[] Unfinished() =>
        [.. _programs.Values.Where(program => !program.Record.HasEnded).OrderBy(program => program.Record.Submitted)];

    public ProgramSummary[] List() => [.. _programs.Values.Select(program => program.Record.Describe()).OrderBy(one => one.Submitted)];

    public StoredProgram? Find(string id) => _programs.GetValueOrDefault(id);

    public StoredProgram Get(string id) =>
        Find(id)
        ?? throw Calls.NotFound(
            $"The head knows no program '{id}'. It remembers those that wait or run, and the last {MostRemembered} that ended; "
                + "`dryad jobs` lists them."
        );

    /// <summary>Queues the program unless some of its files are missing, which the reply then names.</summary>
    public SubmitReply Submit(ProgramSpec spec)
    {
        if (_programs.ContainsKey(spec.Id))
        {
            return new SubmitReply([]);
        }

        if (!ProgramIds.Matches(spec.Id))
        {
            throw Calls.Aborted("That is not the id of a program.");
        }

        if (Unfinished().Length >= MostUnfinished)
        {
            throw Calls.Aborted($"The head already has {MostUnfinished} programs that wait or run. Submit this one when some have ended.");
        }

        BlobId[] needed = spec.Blobs();
        _blobs.Pin(needed);
        try
        {
            BlobId[] missing = _blobs.Missing(needed);
            if (missing is [])
            {
                _programs[spec.Id] = StoredProgram.Create(_folder, spec);
            }

            return new SubmitReply(missing);
        }
        finally
        {
            if (!_programs.ContainsKey(spec.Id))
            {
                _blobs.Unpin(needed);
            }
        }
    }

    /// <summary>Notes which program a job belongs to, and refuses the job if that program should no longer run.</summary>
    public void AddJob(JobPackage job)
    {
        // An unknown program runs on another cluster, and uses this one as any client does.
        if (job.SubmittedProgram is { } id && Find(id) is { } program)
        {
            if (program.Record is { HasEnded: true } or { IsCanceled: true })
            {
                throw Calls.Aborted($"Program {id} was canceled or given up, and may start no more jobs.");
            }

            program.AddJob(job.Id);
        }
    }

    public void Assign(StoredProgram program, RunnerReport runner)
    {
        program.Save(
            program.Record with
            {
                State = JobState.Running,
                Runner = runner.Runner,
                Worker = runner.Worker,
                Started = DateTimeOffset.UtcNow,
            }
        );
        _log.ProgramAssigned(program.Id, program.Record.Spec.Assembly, runner.Worker);
    }

    /// <summary>Ends a program that waits. One that runs ends when its worker has stopped it.</summary>
    public void Cancel(StoredProgram program)
    {
        if (program.Record.State == JobState.Queued)
        {
            End(program, (program.Record with { IsCanceled = true }).EndedAs(new ProgramEnd(null, "It was canceled before it started.")));
        }
        else if (program.Record.State == JobState.Running)
        {
            program.Save(program.Record with { IsCanceled = true });
            Array.ForEach(program.Jobs, _cancelJob);
        }
    }

    public void End(StoredProgram program, ProgramEnd end) => End(program, program.Record.EndedAs(end));

    private void End(StoredProgram program, ProgramRecord ended)
    {
        BlobId[] blobs = program.Record.Spec.Blobs();
        program.Save(ended);
        _blobs.Unpin(blobs);
        Array.ForEach(program.Jobs, _cancelJob);
        string outcome = ended.Error ?? $"It exited with code {ended.ExitCode}.";
        _log.ProgramEnded(program.Id, outcome);
        foreach (
            StoredProgram old in _programs
                .Values.Where(one => one.Record.HasEnded)
                .OrderBy(one => one.Record.Ended)
                .SkipLast(MostRemembered)
                .ToArray()
        )
        {
            _programs.Remove(old.Id);
            old.Remove();
        }
    }
}
