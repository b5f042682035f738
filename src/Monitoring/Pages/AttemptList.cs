using DryadNet.Recording;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>Attempts as a table, a page at a time.</summary>
internal static class AttemptList
{
    private const string Title = "Attempts";
    private const int PageRows = 50;

    private static readonly string[] Choices = ["all", "slowest", "largest", "failed", "copies"];

    public static Html Render(RecordedJob job, List<RecordedAttempt> attempts, PageQuery query)
    {
        string show = Choices.FirstOrDefault(choice => choice == query["show"]) ?? Choices[0];
        RecordedAttempt[] chosen =
        [
            .. show switch
            {
                "slowest" => attempts.OrderByDescending(attempt => attempt.Elapsed),
                "largest" => attempts.OrderByDescending(attempt => (attempt.End?.BytesRead ?? 0) + attempt.ReceivedBytes),
                "failed" => attempts.Where(attempt => attempt.HasFailed),
                "copies" => attempts.Where(attempt => attempt.Start.IsCopy),
                _ => attempts,
            },
        ];
        int pages = Math.Max((chosen.Length + PageRows - 1) / PageRows, 1),
            page = (int)Math.Clamp(query.Number("page") ?? 1, 1, pages);
        string Link(params (string, object?)[] changes) => query.With(changes) + Parts.Anchor(Title);

        Html Choice(string choice) =>
            $"""<a class="choice{(choice == show ? " on" : "")}" href="{Link(("show", choice), ("page", null))}">{choice}</a>""";

        Html pager = $"""
            <p class="pager">{Html.If(page > 1, $"<a href=\"{Link(("page", page - 1))}\">Previous</a>")}
            <span>Page {page} of {pages}</span>{Html.If(page < pages, $"<a href=\"{Link(("page", page + 1))}\">Next</a>")}</p>
            """;
        Html rows =
            chosen.Length == 0
                ? Html.Of($"""<p class="empty">There are none.</p>""")
                : Rows(job, chosen.Skip((page - 1) * PageRows).Take(PageRows));
        return Parts.Card(Title, $"{rows}{Html.If(pages > 1, pager)}", $"{Choices.Select(Choice)}");
    }

    public static Html Rows(RecordedJob job, IEnumerable<RecordedAttempt> attempts) =>
        Parts.Table(
            ["Attempt", "Outcome", "Worker", "#Start", "#Time", "#Read", "#Received", "#Rows out", "#Spilled", "Exception"],
            attempts.Select(attempt => Row(job, attempt))
        );

    private static Html Row(RecordedJob job, RecordedAttempt attempt)
    {
        EndRecord? done = attempt.Fate == AttemptFate.Succeeded ? attempt.End : null;
        string? message = attempt.End?.Failure?.Message;
        return $"""
            <tr data-key="{attempt.Name}"><td><a class="id" href="{job.Address(attempt)}">{attempt.Name}</a></td><td>{Parts.Badges(job, attempt)}</td>
            <td>{attempt.Start.Worker}</td><td class="n">{Figures.Time(attempt.Start.At)}</td><td class="n">{Figures.Time(
                attempt.Elapsed
            )}</td>
            <td class="n">{(done is null ? "" : Figures.Size(done.BytesRead))}</td><td class="n">{Figures.Size(attempt.ReceivedBytes)}</td>
            <td class="n">{(done is null ? "" : Figures.Count(attempt.RowsOut))}</td>
            <td class="n">{(done is { BytesSpilled: > 0 } ? Figures.Size(done.BytesSpilled) : "")}</td>
            <td class="rest">{message?[..Math.Min(message.Length, 200)]}</td></tr>
            """;
    }
}
