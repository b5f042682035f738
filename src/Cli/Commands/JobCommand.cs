using System.CommandLine;
using System.Text.Json.Nodes;
using DryadNet.Protocol;

namespace DryadNet.Cli;

/// <summary><c>dryad job</c>.</summary>
internal static class JobCommand
{
    public static Argument<string> IdArgument() => new("id") { Description = "The job, as `dryad jobs` and JobStatus.Id name it." };

    public static Command Create()
    {
        Argument<string> id = IdArgument();
        Option<bool> json = Listing.JsonOption();
        var command = new Command("job", "Show a job's stages, warnings and error.") { id, json };
        var head = new HeadAccess(command);
        command.SetAction(
            async (parsed, _) =>
            {
                JobSummary job = await head.CallAsync(parsed, HeadMethods.GetJob, new JobName(parsed.GetValue(id)!));
                if (parsed.GetValue(json))
                {
                    Listing.Json(ToJson(job));
                }
                else
                {
                    Print(job);
                }
            }
        );
        return command;
    }

    /// <summary>The members of <see cref="JobStatus"/>, and what the head knows besides.</summary>
    public static JsonNode ToJson(JobSummary job)
    {
        JsonNode node = Listing.ToJson(job.Status);
        (node["program"], node["submitted"], node["error"]) = (job.Program, job.Submitted, job.Error);
        return node;
    }

    private static void Print(JobSummary job)
    {
        JobStatus status = job.Status;
        Console.WriteLine(Listing.Cell($"Job {status.Id} of {job.Program}, submitted {Listing.Cell(job.Submitted)}"));
        Console.WriteLine($"{status.State}, {Listing.Percent(status.Progress)} after {Listing.Cell(status.Elapsed)}");
        Console.WriteLine();
        Listing.Table(
            ["STAGE", "VERTICES", "PROGRESS", "ELAPSED", "READ", "RECORDS", "SPILLED", "FAILED", "COPIES", "OPERATORS"],
            status.Stages.Select(
                (s, index) =>
                    new object[]
                    {
                        $"s{index}",
                        s.Vertices,
                        Listing.Percent(s.Progress),
                        s.Elapsed,
                        Listing.Size(s.BytesRead),
                        s.RecordsWritten,
                        Listing.Size(s.BytesSpilled),
                        s.FailedAttempts,
                        s.SpeculativeAttempts,
                        s.Name,
                    }
            )
        );
        foreach (
            string note in status.Warnings.Select(warning => $"Warning: {warning}").Concat(job.Error is null ? [] : [$"Error: {job.Error}"])
        )
        {
            Console.WriteLine();
            Console.WriteLine(Listing.Cell(note));
        }
    }
}
