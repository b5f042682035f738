using System.CommandLine;
using System.Text.Json.Nodes;
using DryadNet.Protocol;
using DryadNet.Watching;

namespace DryadNet.Cli;

/// <summary>What <c>jobs</c>, <c>job</c>, <c>logs</c> and <c>wait</c> print of submitted programs.</summary>
internal static class ProgramText
{
    /// <summary>The members of the summary, and a "kind" that tells it from a job in the same list.</summary>
    public static JsonNode ToJson(ProgramSummary program)
    {
        JsonNode node = Listing.ToJson(program);
        node["kind"] = "program";
        return node;
    }

    /// <summary>A table below that of the jobs, if there are any programs.</summary>
    public static void PrintList(ProgramSummary[] programs)
    {
        if (programs is not [])
        {
            Console.WriteLine();
            Listing.Table(
                ["ID", "STATE", "EXIT CODE", "ELAPSED", "SUBMITTED", "WORKER", "PROGRAM"],
                programs.Select(one =>
                    new object[] { one.Id, one.State, $"{one.ExitCode}", one.Elapsed, one.Submitted, one.Worker ?? "", one.Program }
                )
            );
        }
    }

    /// <summary><c>dryad job</c> for a program: its state and its jobs.</summary>
    public static async Task ShowAsync(HeadAccess head, ParseResult parsed, string id, bool asJson)
    {
        (ProgramSummary program, string[] jobs, _) = await head.CallAsync(parsed, ProgramMethods.GetProgram, new ProgramQuery(id, null));
        if (asJson)
        {
            JsonNode node = ToJson(program);
            node["jobs"] = Listing.ToJson(jobs);
            Listing.Json(node);
            return;
        }

        Console.WriteLine(Listing.Cell($"Program {id} of {program.Program}, submitted {Listing.Cell(program.Submitted)}"));
        Console.WriteLine(Listing.Cell(Outcome(program)));
        if (jobs is not [])
        {
            ILookup<string, JobStatus> known = (await head.CallAsync(parsed, HeadMethods.ListJobs, Empty.Value)).ToLookup(
                job => job.Status.Id,
                job => job.Status
            );
            Console.WriteLine();
            Listing.Table(
                ["JOB", "STATE", "PROGRESS", "ELAPSED"],
                jobs.Select(job =>
                    known[job].LastOrDefault() is { } status
                        ? [job, status.State, Figures.Percent(status.Progress), status.Elapsed]
                        : new object[] { job, "ended", "", "" }
                )
            );
        }
    }

    /// <summary><c>dryad logs</c> for a program: what it has written so far.</summary>
    public static async Task ShowOutputAsync(HeadAccess head, ParseResult parsed, string id, bool asJson)
    {
        ProgramView view = await head.CallAsync(parsed, ProgramMethods.GetProgram, new ProgramQuery(id, 0));
        if (asJson)
        {
            Listing.Json(
                view.Output.Select(piece => new
                {
                    piece.Offset,
                    Stream = piece.IsError ? "stderr" : "stdout",
                    piece.Text,
                })
            );
            return;
        }

        Print(view.Output, 0);
        if (view.Summary.ExitCode is null)
        {
            await Console.Error.WriteLineAsync(Listing.Cell($"dryad: Program {id}: {Outcome(view.Summary)}"));
        }
    }

    /// <summary>Writes each piece to the stream that the program wrote it to, and returns the offset after the last.</summary>
    public static long Print(PrintedPiece[] output, long offset)
    {
        foreach (PrintedPiece piece in output)
        {
            if (piece.Offset > offset)
            {
                Console.Error.WriteLine(
                    $"dryad: {piece.Offset - offset} characters are left out here; only the end of long output is kept."
                );
            }

            (piece.IsError ? Console.Error : Console.Out).Write(SafeText.Lines(piece.Text));
            offset = piece.End;
        }

        return offset;
    }

    public static string Outcome(ProgramSummary program) =>
        program switch
        {
            { State: JobState.Queued } => "Queued, until a worker has room for it.",
            { State: JobState.Running } => $"Running on {program.Worker} for {Listing.Cell(program.Elapsed)}.",
            { ExitCode: { } code } => $"{program.State}, with exit code {code} after {Listing.Cell(program.Elapsed)} on {program.Worker}.",
            _ => $"{program.State}. {program.Error}",
        };
}
