using DryadNet.Jobs;
using DryadNet.Monitoring;
using DryadNet.Recording;
using Microsoft.Extensions.Logging;

namespace DryadNet.Browser.Tests;

/// <summary>Logs of made-up attempts of one stage.</summary>
public sealed class LogWriterTests : IDisposable
{
    private const string Id = "0123456789ab";

    private readonly LocalJobs _jobs = new();
    private readonly List<Exception> _errors = [];

    public void Dispose() => _jobs.Dispose();

    [Fact]
    public void LogThatFailsMidway_IsRemoved()
    {
        using LogWriter log = Open();
        Assert.False(log.Write());
        Assert.NotNull(_jobs.Logs.Load(Id));

        log.Add(Start(1, 0) with { Inputs = null });

        Assert.True(log.Write());
        Assert.Single(_errors);
        Assert.Empty(Directory.GetFileSystemEntries(_jobs.Logs.Root));
    }

    [Fact]
    public void AfterTheCut_LoggedAttemptsStillEnd_AndFailedOnesAreLogged_WithinABound()
    {
        EndRecord large = End(2, 1) with { Console = new string('x', 10_000) };
        RecordedJob job = Write(
            [Start(1, 0), Start(2, 0), large, Start(3, 1), Start(4, 1), End(3, 2), End(4, 2, AttemptFate.Failed), End(1, 3)],
            [Start(5, 3), large with { Attempt = 5, Fate = AttemptFate.Failed }, Start(6, 3), End(6, 4, AttemptFate.Failed)]
        );

        Assert.Equal(
            ["1 Succeeded", "2 Succeeded", "4 Failed", "5 Failed"],
            job.Attempts.Select(attempt => $"{attempt.Start.Attempt} {attempt.Fate}")
        );
        Assert.Contains("reached", Assert.Single(job.Status.Warnings));
    }

    [Fact]
    public void CriticalPath_FollowsSlots_AndGoesFromACopyToItsOriginal()
    {
        StartRecord copy = Start(5, 6, "c") with { Vertex = "s0.v3", IsCopy = true };
        RecordedJob job = Write(
            [Start(1, 0), Start(2, 0, "b"), End(1, 2), End(2, 3), Start(3, 4), Start(4, 4, "b"), End(4, 5)],
            [copy, End(5, 8), End(3, 9, AttemptFate.Overtaken)]
        );

        Assert.Equal([1, 3, 5], CriticalPath.Of(job).Select(attempt => attempt.Start.Attempt).Order());
    }

    [Fact]
    public void LoggerThatThrows_DoesNotStopTheRecorder()
    {
        using var loggers = new BrokenLoggers();
        using var context = DryadContext.Local(new() { JobsDirectory = _jobs.Folder.Write("file", ""), LoggerFactory = loggers });

        Assert.Equal(45, context.Range(0, 10).Sum());
        Recorder.Flush();

        Assert.Equal(1, loggers.Throws);
    }

    private static StartRecord Start(int attempt, int second, string worker = "a") =>
        new(TimeSpan.FromSeconds(second), attempt, $"s0.v{attempt}", worker, false, []);

    private static EndRecord End(int attempt, int second, AttemptFate fate = AttemptFate.Succeeded) =>
        new(TimeSpan.FromSeconds(second), attempt, fate);

    private LogWriter Open() =>
        new(
            _jobs.Logs,
            new JobRecord(LogFormat.Version, Id, "test", DateTimeOffset.UtcNow),
            new JobPlan([], [], null),
            () => new JobDescription([], "", []),
            _errors.Add
        )
        {
            CutBytes = 10_000,
        };

    private RecordedJob Write(params LogRecord[][] batches)
    {
        using LogWriter log = Open();
        log.Add(new PlanRecord([new PlannedStage("Select", StageRole.Intermediate, "Stage0", [], false, [])], "", []));
        foreach (LogRecord[] batch in batches)
        {
            Array.ForEach(batch, log.Add);
            log.Write();
        }

        log.Add(new StatusRecord(new JobStatus { Id = Id, State = JobState.Succeeded }, null));
        log.Write();
        Assert.Empty(_errors);
        return RecordedJob.Read(_jobs.Logs.Load(Id));
    }

    private sealed class BrokenLoggers : ILoggerFactory
    {
        public int Throws { get; private set; }

        public ILogger CreateLogger(string categoryName)
        {
            if (categoryName != "DryadNet.Recorder")
            {
                return Microsoft.Extensions.Logging.Abstractions.NullLogger.Instance;
            }

            Throws++;
            throw new InvalidOperationException("The logger is broken.");
        }

        public void AddProvider(ILoggerProvider provider) => throw new NotSupportedException();

        public void Dispose() { }
    }
}
