using System.CommandLine;
using System.Text.Json.Nodes;
using DryadNet.Cluster;
using DryadNet.Monitoring;
using DryadNet.Protocol;
using DryadNet.Recording;
using DryadNet.Replaying;
using DryadNet.Watching;

namespace DryadNet.Cli;

/// <summary><c>dryad job</c>.</summary>
internal static class JobCommand
{
    public static Command Create()
    {
        Argument<string> id = LogAccess.IdArgument();
        Option<bool> json = Listing.JsonOption();
        var command = new Command("job", "Show a job's stages, the profile of its operators and its error, and say what made it slow.")
        {
            id,
            json,
        };
        var head = new HeadAccess(command);
        command.SetAction(
            async (parsed, _) =>
            {
                if (ProgramIds.Matches(parsed.GetValue(id)!))
                {
                    await ProgramText.ShowAsync(head, parsed, parsed.GetValue(id)!, parsed.GetValue(json));
                    return;
                }

                (JobSummary job, RecordedJob? log) = await FindAsync(head, parsed, parsed.GetValue(id)!);
                List<Finding>? findings = log is null ? null : Diagnosis.Of(log);
                JobProfile? profile = log is null ? null : new JobProfile(log);
                if (parsed.GetValue(json))
                {
                    JsonNode node = ToJson(job);
                    node["diagnosis"] = Listing.ToJson(findings);
                    node["operators"] = Listing.ToJson(profile?.Operators);
                    (node["compileSeconds"], node["jitSeconds"]) = (profile?.CompileTime.TotalSeconds, profile?.JitTime.TotalSeconds);
                    Listing.Json(node);
                }
                else
                {
                    Print(job, profile);
                    PrintReplay(job.Status.Id, log?.KeptVertex, head.IsNamed(parsed) ? head.Address(parsed) : null);
                    Print(findings);
                }
            }
        );
        return command;
    }

    /// <summary>The members of <see cref="JobStatus"/>, and what is known of the job besides.</summary>
    public static JsonNode ToJson(JobSummary job)
    {
        JsonNode node = Listing.ToJson(job.Status);
        (node["program"], node["submitted"], node["error"]) = (job.Program, job.Submitted, job.Error);
        (node["name"], node["cause"], node["caller"]) = (job.Title(), job.Cause, Listing.ToJson(job.Origin?.Caller));
        (node["inputs"], node["outputs"]) = (Listing.ToJson(job.Origin?.Inputs ?? []), Listing.ToJson(job.Origin?.Outputs ?? []));
        node["helpers"] = Listing.ToJson(job.Origin?.Helpers ?? []);
        return node;
    }

    /// <summary>A head also knows the figures of a job that has no log, and so no diagnosis.</summary>
    private static async Task<(JobSummary, RecordedJob?)> FindAsync(HeadAccess head, ParseResult parsed, string id)
    {
        RecordedJob? job =
            !head.IsNamed(parsed) ? await head.ReadAsync(parsed, id)
            : await head.FindLogAsync(parsed, id) is { } log ? RecordedJob.Read(log)
            : null;
        return (job is null ? await head.CallAsync(parsed, HeadMethods.GetJob, new JobName(id)) : LogIndex.Summarize(job), job);
    }

    private static void PrintReplay(string id, string? vertex, ServerAddress? head)
    {
        if (vertex is not null)
        {
            string where = head is null ? "" : $" --head {head.Origin}";
            Console.WriteLine(Listing.Cell($"To run this vertex alone: dryad replay {id} {vertex}{where}"));
        }
    }

    private static void Print(List<Finding>? findings)
    {
        if (findings is null or [])
        {
            Console.WriteLine();
            Console.WriteLine(findings is null ? "No diagnosis: the job has no log." : "Diagnosis: nothing stands out.");
        }

        foreach (Finding finding in findings ?? [])
        {
            Console.WriteLine();
            Console.WriteLine(Listing.Cell($"Diagnosis: {finding.Title}."));
            Console.WriteLine(Listing.Cell($"  {finding.Evidence}"));
            Console.WriteLine(Listing.Cell($"  What to do: {finding.Advice}"));
        }
    }

    private static void Print(JobProfile? profile)
    {
        if (profile is not { HasFigures: true })
        {
            return;
        }

        Console.WriteLine();
        Listing.Table(
            ["STAGE", "SHARE", "TIME", "ROWS IN", "ROWS OUT", "ESTIMATED", "MEMORY", "SPILLED", "OPERATOR"],
            profile
                .Operators.Where(each => each.IsNotable())
                .Select(each =>
                    (object[])[each.Stage, .. each.Cells(), each.Remark() is { } remark ? $"{each.Text()}; {remark}" : each.Text()]
                )
        );
        Console.WriteLine(profile.Summary());
    }

    private static void Print(JobSummary job, JobProfile? profile)
    {
        JobStatus status = job.Status;
        Console.WriteLine(
            Listing.Cell(
                $"Job {status.Id}{(job.Name is null ? "" : $" \"{job.Name}\"")} of {job.Program}, submitted {Listing.Cell(job.Submitted)}"
            )
        );
        foreach ((string label, string[] values) in job.Origin.Facts())
        {
            Console.WriteLine(Listing.Cell($"{label}: {string.Join(", ", values)}"));
        }

        Console.WriteLine($"{status.State}, {Figures.Percent(status.Progress)} after {Listing.Cell(status.Elapsed)}");
        Console.WriteLine();

        // A stage that writes an output hands on only the names of its parts, so its records are taken from the profile.
        Listing.Table(
            ["STAGE", "VERTICES", "PROGRESS", "ELAPSED", "READ", "RECORDS", "SPILLED", "FAILED", "COPIES", "OPERATORS"],
            status.Stages.Select(
                (s, index) =>
                    new object[]
                    {
                        $"s{index}",
                        s.Vertices,
                        Figures.Percent(s.Progress),
                        s.Elapsed,
                        Figures.Size(s.BytesRead),
                        profile?.Operators.FirstOrDefault(each => each.Stage == $"s{index}" && each.Action == "write")?.RowsOut
                            ?? s.RecordsWritten,
                        Figures.Size(s.BytesSpilled),
                        s.FailedAttempts,
                        s.SpeculativeAttempts,
                        s.Name,
                    }
            )
        );
        Print(profile);
        if (status.Counters.Count > 0)
        {
            Console.WriteLine();
            Listing.Table(["COUNTER", "TOTAL"], status.Counters.Select(counter => new object[] { counter.Key, counter.Value }));
        }

        foreach (
            string note in status.Warnings.Select(warning => $"Warning: {warning}").Concat(job.Error is null ? [] : [$"Error: {job.Error}"])
        )
        {
            Console.WriteLine();
            Console.WriteLine(Listing.Cell(note));
        }
    }
}
