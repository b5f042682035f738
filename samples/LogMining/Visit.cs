using DryadNet;

namespace LogMining;

/// <summary>A client's requests with no pause of more than half an hour. It belongs to the day, in UTC, on which it starts.</summary>
internal sealed record Visit(DateOnly Day, string Client, DateTime Start, DateTime End, string FirstPage, long Requests, long Bytes)
{
    private static readonly TimeSpan LongestPause = TimeSpan.FromMinutes(30);

    /// <summary>Marks each request that follows a pause, and numbers a client's visits by counting the marks.</summary>
    public static IQueryable<Visit> Among(IQueryable<Request> requests) =>
        from row in requests
            .OrderBy(r => r.Time)
            .Window(r => r.Client, w => new { Request = w.Current, Pause = w.Current.Time - w.Lag(r => r.Time, w.Current.Time) })
            .Window(r => r.Request.Client, w => new { w.Current.Request, Number = w.Running.LongCount(r => r.Pause > LongestPause) })
        group row.Request by new { row.Request.Client, row.Number } into g
        let first = g.First()
        let day = DateOnly.FromDateTime(first.Time)
        select new Visit(day, first.Client, first.Time, g.Max(r => r.Time), first.Page, g.LongCount(), g.Sum(r => r.Bytes ?? 0));
}
