using System.Globalization;
using DryadNet.Jobs;

namespace DryadNet.Recording;

/// <summary>
/// Writes a record as a JSON object on one line: "record" with its kind, and then its properties under their own names, which is how
/// <see cref="LogReader"/> finds them. Kinds and optional properties may be added within a version.
/// </summary>
internal static class LogFormat
{
    public const int Version = 1;

    private const int MostCodeChars = 4 << 20;
    private const int MostInnerFailures = 16;

    public static void Write(JsonLines json, LogRecord record)
    {
        json.Open(null, '{');
        switch (record)
        {
            case JobRecord job:
                json.Add("record", "job").Add("version", job.Version).Add("id", job.Id).Add("program", job.Program);
                json.Add("submitted", job.Submitted.ToString("O", CultureInfo.InvariantCulture));
                Write(
                    json.Add("name", job.Name).Add("purpose", job.Purpose == JobPurpose.Query ? null : job.Purpose.ToString()),
                    job.Origin
                );
                break;
            case InterruptRecord interrupt:
                json.Add("record", "interrupt").Add("at", interrupt.At);
                break;
            case PlanRecord plan:
                Write(json.Add("record", "plan"), plan);
                break;
            case StageRecord stage:
                json.Add("record", "stage").Add("at", stage.At).Add("stage", stage.Stage).Add("name", stage.Name);
                json.Add("vertices", stage.Vertices).Add("slots", stage.Slots).Add("changes", stage.Changes);
                break;
            case StartRecord start:
                Write(json.Add("record", "start"), start);
                break;
            case EndRecord end:
                Write(json.Add("record", "end"), end);
                break;
            case StatusRecord status:
                Write(json.Add("record", "status"), status);
                break;
        }

        json.Close('}').EndLine();
    }

    private static void Write(JsonLines json, JobOrigin? origin)
    {
        if (origin is null)
        {
            return;
        }

        json.Open("origin", '{').Add("inputs", origin.Inputs).Add("outputs", origin.Outputs).Open("helpers", '[');
        foreach (HelperRun helper in origin.Helpers)
        {
            json.Open(null, '{').Add("name", helper.Name).Add("elapsed", helper.Elapsed).Close('}');
        }

        json.Close(']');
        if (origin.Caller is { } caller)
        {
            json.Open("caller", '{').Add("method", caller.Method).Add("file", caller.File);
            (caller.Line is int line ? json.Add("line", line) : json).Close('}');
        }

        json.Close('}');
    }

    private static void Write(JsonLines json, PlanRecord plan)
    {
        json.Open("stages", '[');
        foreach (PlannedStage stage in plan.Stages)
        {
            json.Open(null, '{').Add("name", stage.Name).Add("role", stage.Role.ToString()).Add("program", stage.Program);
            json.Add("producers", stage.Producers);
            json.Add("isOneVertex", stage.IsOneVertex).Add("steps", stage.Steps);
            ProfileFormat.Write(json, stage.Operators);
            json.Close('}');
        }

        json.Close(']').Add("unoptimized", plan.Unoptimized);
        if (plan.CompileTime > TimeSpan.Zero)
        {
            json.Add("compileTime", plan.CompileTime);
        }

        json.Add("code", plan.Code, MostCodeChars);
    }

    private static void Write(JsonLines json, StartRecord start)
    {
        json.Add("at", start.At).Add("attempt", start.Attempt).Add("vertex", start.Vertex).Add("worker", start.Worker);
        json.Add("isCopy", start.IsCopy).Open("inputs", '[');
        foreach (InputSummary input in start.Inputs)
        {
            json.Open(null, '{').Add("from", input.From).Add("firstPartition", input.FirstPartition).Add("partitions", input.Partitions);
            json.Add("isWhole", input.IsWhole).Add("rows", input.Rows).Add("bytes", input.Bytes).Close('}');
        }

        json.Close(']');
    }

    private static void Write(JsonLines json, EndRecord end)
    {
        json.Add("at", end.At).Add("attempt", end.Attempt).Add("fate", end.Fate.ToString());
        json.Add("rowsWritten", end.RowsWritten).Add("bytesWritten", end.BytesWritten);
        json.Add("bytesRead", end.BytesRead).Add("bytesSpilled", end.BytesSpilled).Add("console", end.Console).Add("splits", end.Splits);
        ProfileFormat.Write(json, end.Profile);
        Write(json, "failure", end.Failure, MostInnerFailures);
        if (end.HeavyKey is { } key)
        {
            json.Open("heavyKey", '{').Add("text", key.Text).Add("rows", key.Rows).Close('}');
        }
    }

    private static void Write(JsonLines json, StatusRecord record)
    {
        JobStatus job = record.Status;
        json.Open("status", '{').Add("id", job.Id).Add("state", job.State.ToString()).Add("progress", job.Progress);
        json.Add("elapsed", job.Elapsed).Add("bytesRead", job.BytesRead).Add("recordsShuffled", job.RecordsShuffled);
        json.Add("bytesSpilled", job.BytesSpilled).Add("rowsSkipped", job.RowsSkipped).Add("failedAttempts", job.FailedAttempts);
        json.Add("speculativeAttempts", job.SpeculativeAttempts).Add("warnings", job.Warnings).Open("stages", '[');
        foreach (StageStatus stage in job.Stages)
        {
            json.Open(null, '{').Add("name", stage.Name).Add("vertices", stage.Vertices).Add("progress", stage.Progress);
            json.Add("elapsed", stage.Elapsed).Add("bytesRead", stage.BytesRead).Add("recordsWritten", stage.RecordsWritten);
            json.Add("recordsShuffled", stage.RecordsShuffled).Add("bytesSpilled", stage.BytesSpilled);
            json.Add("rowsSkipped", stage.RowsSkipped).Add("failedAttempts", stage.FailedAttempts);
            json.Add("recordsRead", stage.RecordsRead).Add("speculativeAttempts", stage.SpeculativeAttempts).Close('}');
        }

        json.Close(']');
        if (job.Counters.Count > 0)
        {
            json.Open("counters", '{');
            foreach ((string name, long total) in job.Counters)
            {
                json.AddEntry(name, total);
            }

            json.Close('}');
        }

        json.Close('}');
        if (record.Error is { } error)
        {
            json.Open("error", '{').Add("message", error.Message).Add("vertexId", error.VertexId);
            Write(json, "cause", error.Cause, MostInnerFailures);
            json.Close('}');
        }
    }

    private static void Write(JsonLines json, string name, Failure? failure, int inners)
    {
        if (failure is not null)
        {
            json.Open(name, '{').Add("type", failure.Type).Add("message", failure.Message ?? "").Add("stackTrace", failure.StackTrace);
            json.Add("operator", failure.Operator).Add("location", failure.Location);
            json.Add("recurrence", failure.Recurrence == Recurrence.Unknown ? null : failure.Recurrence.ToString());
            Write(json, "inner", inners > 0 ? failure.Inner : null, inners - 1);
            json.Close('}');
        }
    }
}
