using DryadNet.Recording;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>
/// Draws attempts as bars, a lane for each slot of a worker. Neighbours that are alike and too narrow to tell apart become one bar,
/// which zooms in, so the size of the drawing does not grow with the job. Horizontal positions are worked out in the pixels of a wide
/// window and written as percentages, so in a narrow one the bars shrink while the text keeps its size.
/// </summary>
internal sealed class Timeline
{
    private const string Title = "Timeline";
    private const double Width = 1080;
    private const double AxisHeight = 24;
    private const double WorkerGap = 8;
    private const double NarrowestBar = 5;
    private const int MostLanes = 256;

    private readonly RecordedJob _job;
    private readonly PageQuery _query;
    private readonly HashSet<RecordedAttempt> _critical;
    private readonly double _from;
    private readonly double _to;

    public Timeline(RecordedJob job, PageQuery query)
    {
        (_job, _query, _critical) = (job, query, CriticalPath.Of(job));
        _from = query.Number("from") ?? 0;
        _to = Math.Max(query.Number("to") ?? job.Status.Elapsed.TotalSeconds, _from + 1e-4);
    }

    public Html Render()
    {
        (string Name, List<List<RecordedAttempt>> Lanes)[] all =
        [
            .. _job
                .Attempts.GroupBy(attempt => attempt.Start.Worker)
                .OrderBy(worker => worker.Key.Length)
                .ThenBy(worker => worker.Key, StringComparer.Ordinal)
                .Select(worker => (worker.Key, LanesOf(worker))),
        ];
        if (all.Length == 0)
        {
            return Parts.Card(Title, $"""<p class="empty">No attempt has started.</p>""");
        }

        int perPage = Math.Max(MostLanes / all.Max(worker => worker.Lanes.Count), 1),
            first = (int)Math.Min(_query.Number("workers") ?? 0, all.Length - 1);
        var workers = all[first..Math.Min(first + perPage, all.Length)];
        double pitch = Math.Clamp(320 / workers.Sum(worker => worker.Lanes.Count), 5, 22),
            y = AxisHeight;
        (List<Html> names, List<Html> rows) = ([], []);
        foreach ((string name, List<List<RecordedAttempt>> lanes) in workers)
        {
            double height = Math.Max(lanes.Count * pitch, 12);
            Html rule = $"""<line class="rule" x2="100%" y1="{y}" y2="{y}"/>""";
            rows.Add(rule);
            y += WorkerGap / 2;
            string shown = name.Length > 13 ? "…" + name[^12..] : name;
            names.Add($"""{rule}<text class="worker" y="{y + (height / 2) + 4}"><title>{name}</title>{shown}</text>""");
            rows.AddRange(lanes.SelectMany((lane, index) => Bars(lane).Select(bar => Draw(bar, y + (index * pitch), pitch))));
            y += height + (WorkerGap / 2);
        }

        Html pager = $"""
            <p class="pager">{Html.If(first > 0, $"<a href=\"{Link(("workers", Math.Max(first - perPage, 0)))}\">Previous</a>")}
            <span>Workers {first + 1} to {first + workers.Length} of {all.Length}</span>
            {Html.If(first + perPage < all.Length, $"<a href=\"{Link(("workers", first + perPage))}\">Next</a>")}</p>
            """;
        return Parts.Card(
            Title,
            $"""
            <div class="timeline"><svg class="workers" height="{y}">{names}</svg>
            <div class="scroll"><svg class="lanes" height="{y}">{Axis(y)}{rows}</svg></div></div>{Html.If(
                workers.Length < all.Length,
                pager
            )}
            """,
            $"""
            <span class="key failed">failed</span><span class="key copy">copy</span><span class="key copy won">copy that won</span>
            <span class="key lost">overtaken or canceled</span><span class="key critical">critical path</span>
            {Html.If(_query["to"] is not null, $"<a href=\"{Link(("from", null), ("to", null))}\">Whole job</a>")}
            """
        );
    }

    /// <summary>Puts each attempt in the first lane that is free.</summary>
    private static List<List<RecordedAttempt>> LanesOf(IEnumerable<RecordedAttempt> attempts)
    {
        List<List<RecordedAttempt>> lanes = [];
        foreach (RecordedAttempt attempt in attempts)
        {
            if (lanes.Find(lane => lane[^1].End is { } end && end.At <= attempt.Start.At) is { } free)
            {
                free.Add(attempt);
            }
            else
            {
                lanes.Add([attempt]);
            }
        }

        return lanes;
    }

    private static bool StandsOut(RecordedAttempt attempt) => attempt.HasFailed || attempt.Start.IsCopy;

    private static string StyleOf(RecordedAttempt attempt) =>
        attempt.HasFailed ? "failed"
        : attempt.Start.IsCopy ? (attempt.Fate == AttemptFate.Succeeded ? "copy won" : "copy")
        : attempt.Fate is AttemptFate.Overtaken or AttemptFate.Canceled ? "lost"
        : attempt.Stage.Color() + (attempt.End is null ? " running" : "");

    private static Html Percent(double pixels) => $"{100 * pixels / Width}%";

    private string Link(params (string, object?)[] changes) => _query.With(changes) + Parts.Anchor(Title);

    private double X(double seconds) => Width * Math.Clamp((seconds - _from) / (_to - _from), 0, 1);

    private double X(TimeSpan time) => X(time.TotalSeconds);

    private string Zoom(double from, double to) => Link(("from", Math.Round(Math.Max(from, 0), 6)), ("to", Math.Round(to, 6)));

    /// <summary>Failed attempts and copies come last, so that they are drawn on top.</summary>
    private IEnumerable<List<RecordedAttempt>> Bars(List<RecordedAttempt> lane)
    {
        bool IsNarrow(RecordedAttempt attempt) => X(attempt.Until) - X(attempt.Start.At) < NarrowestBar;

        List<List<RecordedAttempt>> bars = [];
        foreach (RecordedAttempt attempt in lane.Where(one => one.Until.TotalSeconds >= _from && one.Start.At.TotalSeconds <= _to))
        {
            if (
                bars is [.., [var start, ..] bar]
                && IsNarrow(attempt)
                && IsNarrow(start)
                && StyleOf(attempt) == StyleOf(start)
                && X(attempt.Start.At) - X(bar[^1].Until) < 1
                && X(attempt.Until) - X(start.Start.At) < 8 * NarrowestBar
            )
            {
                bar.Add(attempt);
            }
            else
            {
                bars.Add([attempt]);
            }
        }

        return bars.OrderBy(bar => StandsOut(bar[0]));
    }

    private Html Draw(List<RecordedAttempt> bar, double y, double pitch)
    {
        RecordedAttempt first = bar[0];
        (double from, double to) = (first.Start.At.TotalSeconds, bar[^1].Until.TotalSeconds);
        double width = Math.Max(X(to) - X(from) - 1, StandsOut(first) ? NarrowestBar : 1.5),
            x = Math.Min(X(from), Width - width),
            under = y + pitch - (pitch > 10 ? 3 : 1),
            height = pitch - (pitch > 10 ? 5 : 1);
        bool isCritical = bar.Exists(_critical.Contains);
        (string address, string title) =
            bar.Count > 1
                ? (Zoom(from - ((to - from) / 4), to + ((to - from) / 4)), $"{bar.Count} attempts from {first.Name}: click to zoom")
                : (
                    _job.Address(first),
                    $"{first.Name}{(first.Start.IsCopy ? ", a copy" : "")}: {_job.Outcome(first)}, {Figures.Time(first.Elapsed)}"
                );
        string label = first.Start.Vertex + (StyleOf(first) == "copy won" ? " ✓" : "");
        bool hasLabel = bar.Count == 1 && height >= 12 && width > (6.6 * label.Length) + 8;
        Html critical = $"""<line class="critical" x1="{Percent(x)}" x2="{Percent(x + width + 1)}" y1="{under}" y2="{under}"/>""";

        // The inner drawing cuts the label off where the bar has become too short for it.
        Html text =
            $"""<svg x="{Percent(x)}" y="{y}" width="{Percent(width)}" height="{height}"><text x="5" y="{(height / 2) + 4}">{label}</text></svg>""";
        return $"""
            <a class="bar {StyleOf(first)}" href="{address}"><title>{title}{(isCritical ? ", on the critical path" : "")}</title>
            <rect x="{Percent(x)}" y="{y}" width="{Percent(width)}" height="{height}" rx="{Math.Min(height / 6, 3)}"/>
            {Html.If(isCritical, critical)}
            {Html.If(hasLabel, text)}</a>
            """;
    }

    /// <summary>A tick at every round time. The stretch after each one is a link that zooms in on it.</summary>
    private IEnumerable<Html> Axis(double height)
    {
        double least = (_to - _from) / 10,
            unit = Math.Pow(10, Math.Floor(Math.Log10(least))),
            step = ((double[])[unit, 2 * unit, 5 * unit, 10 * unit]).First(round => round >= least);
        string format = "F" + (int)Math.Max(-Math.Floor(Math.Log10(step)), 0);
        for (long tick = (long)Math.Ceiling(_from / step); tick * step < _to; tick++)
        {
            double at = tick * step,
                width = X(at + step) - X(at);
            string label = at.ToString(format, System.Globalization.CultureInfo.InvariantCulture);
            yield return $"""
                <line class="rule" x1="{Percent(X(at))}" x2="{Percent(X(at))}" y1="4" y2="{height}"/>
                <a class="tick" href="{Zoom(at, at + step)}"><title>Zoom in</title>
                <rect x="{Percent(X(at))}" width="{Percent(width)}" height="{AxisHeight}"/>{Html.If(
                    width > 80,
                    $"<text x=\"{Percent(X(at))}\" dx=\"5\" y=\"15\">{label} s</text>"
                )}</a>
                """;
        }
    }
}
