using System.Diagnostics;
using DryadNet.Jobs;
using Microsoft.Extensions.Logging;

namespace DryadNet.Watching;

/// <summary>
/// Tells of one job, its stages and its attempts in logs, traces and metrics, in a client or in a head. A span has the times that the
/// scheduler saw, whenever it is reported. One thread at a time may call it.
/// </summary>
internal sealed partial class JobTelemetry
{
    private readonly DateTime _submitted = DateTime.UtcNow;
    private readonly OrderedDictionary<string, StageTotals> _stages = [];
    private readonly Activity? _span;
    private readonly string _id;
    private readonly ILogger _log;
    private readonly LogLevel _failures;

    /// <summary>Starts the job's span, as a child of the caller's. Failures are logged at the given level.</summary>
    public JobTelemetry(string id, string program, ILogger log, LogLevel failures)
    {
        (_id, _log, _failures) = (id, log, failures);
        Submitted(log, id, program);
        _span = StartSpan("dryadnet.job", Activity.Current, TimeSpan.Zero);
        Instruments.ActiveJobs.Add(1);
    }

    public void Add(AttemptSummary attempt)
    {
        if (!_stages.TryGetValue(attempt.Stage, out StageTotals? stage))
        {
            Activity? opened = _span is null ? null : StartSpan("dryadnet.stage", _span, attempt.Started);
            opened?.SetTag("dryadnet.stage.id", attempt.Stage).SetTag("dryadnet.stage.operators", attempt.Operators);
            _stages.Add(attempt.Stage, stage = new StageTotals(SafeText.Line(attempt.Operators), opened) { Started = attempt.Started });
        }

        stage.Started = attempt.Started < stage.Started ? attempt.Started : stage.Started;
        stage.Ended = attempt.Ended;
        stage.Attempts++;

        TimeSpan elapsed = attempt.Ended - attempt.Started;
        Instruments.AttemptDuration.Record(elapsed.TotalSeconds, new("outcome", attempt.Outcome), new("speculative", attempt.IsCopy));
        Instruments.BytesRead.Add(attempt.BytesRead);
        Instruments.RowsWritten.Add(attempt.RowsWritten);
        Instruments.BytesSpilled.Add(attempt.BytesSpilled);
        if (stage.Span is not null && StartSpan("dryadnet.attempt", stage.Span, attempt.Started) is { } span)
        {
            span.SetTag("dryadnet.attempt.id", attempt.Name).SetTag("dryadnet.worker", attempt.Worker);
            span.SetTag("dryadnet.attempt.outcome", attempt.Outcome).SetTag("dryadnet.attempt.speculative", attempt.IsCopy);
            span.SetTag("dryadnet.rows.written", attempt.RowsWritten);
            EndSpan(span, attempt.Ended, attempt.Failure?.Message);
        }

        if (attempt.Failure is { } failure)
        {
            string type = Failures.TypeName(failure);
            string message = SafeText.Lines(failure.Message ?? "");
            AttemptFailed(_log, _failures, attempt.Name, _id, attempt.Worker, type, message);
        }
        else
        {
            AttemptEnded(_log, attempt.Name, _id, attempt.Worker, attempt.Outcome, elapsed);
        }
    }

    /// <summary>Ends the stages too: until now, any of them could have had to run again.</summary>
    public void End(JobStatus status, JobError? error)
    {
        Instruments.ActiveJobs.Add(-1);
        foreach ((string label, StageTotals stage) in _stages)
        {
            TimeSpan elapsed = stage.Ended - stage.Started;
            Instruments.StageDuration.Record(elapsed.TotalSeconds);
            stage.Span?.SetStartTime(_submitted + stage.Started);
            EndSpan(stage.Span, stage.Ended, null);
            StageEnded(_log, label, _id, stage.Operators, stage.Attempts, elapsed);
        }

        string state = status.State.ToString().ToLowerInvariant();
        Instruments.JobDuration.Record(status.Elapsed.TotalSeconds, new KeyValuePair<string, object?>("state", state));
        EndSpan(_span?.SetTag("dryadnet.job.state", state), status.Elapsed, error?.Message);
        if (error is null)
        {
            Ended(_log, _id, status.State, status.Elapsed);
        }
        else
        {
            string message = SafeText.Lines(error.Message);
            Failed(_log, _failures, _id, status.Elapsed, message);
        }
    }

    [LoggerMessage(LogLevel.Information, "Job {Job} of {Program} was submitted.")]
    private static partial void Submitted(ILogger logger, string job, string program);

    [LoggerMessage(LogLevel.Information, "Job {Job} ended as {State} after {Elapsed}.")]
    private static partial void Ended(ILogger logger, string job, JobState state, TimeSpan elapsed);

    [LoggerMessage(Message = "Job {Job} failed after {Elapsed}. {Error}")]
    private static partial void Failed(ILogger logger, LogLevel level, string job, TimeSpan elapsed, string error);

    [LoggerMessage(LogLevel.Debug, "Stage {Stage} of job {Job} ({Operators}) ran {Attempts} attempts in {Elapsed}.")]
    private static partial void StageEnded(ILogger logger, string stage, string job, string operators, int attempts, TimeSpan elapsed);

    [LoggerMessage(LogLevel.Debug, "Attempt {Attempt} of job {Job} on {Worker} ended as {Outcome} after {Elapsed}.")]
    private static partial void AttemptEnded(ILogger logger, string attempt, string job, string worker, string outcome, TimeSpan elapsed);

    [LoggerMessage(Message = "Attempt {Attempt} of job {Job} failed on {Worker} with {Type}: {Error}")]
    private static partial void AttemptFailed(
        ILogger logger,
        LogLevel level,
        string attempt,
        string job,
        string worker,
        string type,
        string error
    );

    /// <summary>The span does not become the current one, since it does not end where it starts.</summary>
    private Activity? StartSpan(string name, Activity? parent, TimeSpan at)
    {
        Activity? current = Activity.Current;
        Activity? span = Instruments.Traces.StartActivity(
            name,
            ActivityKind.Internal,
            parent?.Context ?? default,
            startTime: _submitted + at
        );
        Activity.Current = current;
        return span?.SetTag("dryadnet.job.id", _id);
    }

    private void EndSpan(Activity? span, TimeSpan at, string? error)
    {
        Activity? current = Activity.Current;
        span?.SetStatus(error is null ? ActivityStatusCode.Unset : ActivityStatusCode.Error, error).SetEndTime(_submitted + at).Dispose();
        Activity.Current = current;
    }

    private sealed class StageTotals(string operators, Activity? span)
    {
        public string Operators => operators;

        public Activity? Span => span;

        public TimeSpan Started { get; set; }

        public TimeSpan Ended { get; set; }

        public int Attempts { get; set; }
    }
}
