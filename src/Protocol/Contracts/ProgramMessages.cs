using System.Security.Cryptography;

namespace DryadNet.Protocol;

/// <summary>The ids of submitted programs. Their prefix tells them from the ids of jobs.</summary>
internal static class ProgramIds
{
    private const string Prefix = "p-";
    private const int Digits = 12;

    public static string New() => Prefix + RandomNumberGenerator.GetHexString(Digits, lowercase: true);

    /// <summary>Whether the text has the form of such an id, and so is safe as a file name.</summary>
    public static bool Matches(string id) =>
        id.Length == Prefix.Length + Digits
        && id.StartsWith(Prefix, StringComparison.Ordinal)
        && id[Prefix.Length..].All(char.IsAsciiHexDigitLower);
}

/// <summary>All that a worker needs to run a submitted program.</summary>
/// <param name="Id">Chosen by the submitter, so that a repeated submission is recognized.</param>
/// <param name="Assembly">The file to run, among <paramref name="Files"/>.</param>
/// <param name="Arguments">Its arguments. They may hold secrets, so they are never shown.</param>
/// <param name="Files">The program's folder.</param>
/// <param name="Runtime">The major version of .NET that it asks for.</param>
/// <param name="Platforms">The platforms whose native libraries were shipped.</param>
internal sealed record ProgramSpec(string Id, string Assembly, string[] Arguments, ShippedFile[] Files, int Runtime, string[] Platforms)
{
    public BlobId[] Blobs() => [.. Files.Select(file => file.Content).Distinct()];
}

/// <summary>A submitted program as <c>dryad jobs</c> shows it.</summary>
internal sealed record ProgramSummary(string Id, string Program, JobState State, DateTimeOffset Submitted)
{
    /// <summary>The worker that it was given to, if any.</summary>
    public string? Worker { get; init; }

    /// <summary>The time since it was given to that worker, until its end.</summary>
    public TimeSpan Elapsed { get; init; }

    /// <summary>Null unless it ended by itself.</summary>
    public int? ExitCode { get; init; }

    /// <summary>Why it ended, if not by itself.</summary>
    public string? Error { get; init; }
}

/// <param name="Id">The program.</param>
/// <param name="OutputOffset">Where in its output to start, or null for none of it.</param>
internal sealed record ProgramQuery(string Id, long? OutputOffset);

/// <param name="Summary">Its state. If that is final, no output follows <paramref name="Output"/>.</param>
/// <param name="Jobs">The ids of the latest jobs that it submitted.</param>
/// <param name="Output">What was asked for, as far as it is kept.</param>
internal sealed record ProgramView(ProgramSummary Summary, string[] Jobs, PrintedPiece[] Output);

/// <summary>Text that a program wrote.</summary>
/// <param name="Offset">How many characters it had written before, to both streams together.</param>
/// <param name="IsError">Whether this went to standard error.</param>
/// <param name="Text">The text, which need not be whole lines.</param>
internal sealed record PrintedPiece(long Offset, bool IsError, string Text)
{
    public long End => Offset + Text.Length;

    /// <summary>The part that lies at or after an offset before <see cref="End"/>.</summary>
    public PrintedPiece From(long offset) => offset <= Offset ? this : new(offset, IsError, Text[(int)(offset - Offset)..]);
}

/// <summary>A worker and every program that it holds.</summary>
/// <param name="Runner">Identifies the worker's process. A worker that is restarted has another id.</param>
/// <param name="Worker">Its name.</param>
/// <param name="Platform">Its runtime identifier.</param>
/// <param name="Runtimes">The major versions of .NET that it has.</param>
/// <param name="MostPrograms">How many it may run at once; zero while it takes no new ones.</param>
/// <param name="Programs">Those that run, and those whose end the head has not yet acknowledged.</param>
internal sealed record RunnerReport(
    Guid Runner,
    string Worker,
    string Platform,
    int[] Runtimes,
    int MostPrograms,
    ProgramReport[] Programs
);

/// <param name="Id">The program.</param>
/// <param name="IsStopping">Whether it has been told to stop.</param>
/// <param name="Output">What it wrote since the last report that the head answered.</param>
/// <param name="End">Null while it runs.</param>
internal sealed record ProgramReport(string Id, bool IsStopping, PrintedPiece[] Output, ProgramEnd? End);

/// <summary>The exit code of a program that ended by itself, or else what ended it.</summary>
internal sealed record ProgramEnd(int? ExitCode, string? Error);

/// <param name="Lease">How long the worker may go without a poll before its programs fail.</param>
/// <param name="Start">Programs to start.</param>
/// <param name="Stop">Programs that were canceled, whose end is still to be reported.</param>
/// <param name="Forget">Programs that have ended as far as the head knows. Any that still runs is killed.</param>
internal sealed record RunnerOrders(TimeSpan Lease, ProgramSpec[] Start, string[] Stop, string[] Forget);
