namespace LogMining;

/// <summary>A client's requests with no pause of more than half an hour. It belongs to the day, in UTC, on which it starts.</summary>
internal sealed record Visit(DateOnly Day, string Client, DateTime Start, DateTime End, string FirstPage, long Requests, long Bytes)
{
    private static readonly TimeSpan LongestPause = TimeSpan.FromMinutes(30);

    /// <summary>The visits of one client, from its requests in the order of time.</summary>
    public static IEnumerable<Visit> Split(IEnumerable<Request> requests)
    {
        Visit? visit = null;
        foreach (Request request in requests)
        {
            if (visit is not null && request.Time - visit.End > LongestPause)
            {
                yield return visit;
                visit = null;
            }

            visit ??= new Visit(DateOnly.FromDateTime(request.Time), request.Client, request.Time, request.Time, request.Page, 0, 0);
            visit = visit with { End = request.Time, Requests = visit.Requests + 1, Bytes = visit.Bytes + (request.Bytes ?? 0) };
        }

        if (visit is not null)
        {
            yield return visit;
        }
    }
}
