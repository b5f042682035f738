using System.Globalization;
using System.Text.RegularExpressions;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// The kinds of the DateTimes in one column of one row group, as runs such as "U100N2". A column's type can say only that all its values
/// are UTC, and has to be chosen before the first is seen and alike in all parts of a folder. So the kinds go into the file's metadata.
/// </summary>
internal sealed partial class TimeKinds
{
    /// <summary>Its value has an entry such as "0.3=U100N2" for each row group and column with times that have a kind.</summary>
    public const string MetadataKey = "dryadnet.datetime_kinds";

    // In the order of DateTimeKind.
    private const string Letters = "NUL";

    private readonly List<(DateTimeKind Kind, int Count)> _runs = [];
    private int _run;
    private int _restoredOfRun;

    public int Changes => Math.Max(_runs.Count - 1, 0);

    public bool AreAllUnspecified => _runs is [] or [(DateTimeKind.Unspecified, _)];

    /// <summary>The kind that all the values have, if there is one.</summary>
    public DateTimeKind? OnlyKind => _runs.Count == 1 ? _runs[0].Kind : null;

    public static TimeKinds Parse(string runs)
    {
        var kinds = new TimeKinds();
        foreach (ValueMatch run in Run().EnumerateMatches(runs))
        {
            int count = int.Parse(runs.AsSpan(run.Index + 1, run.Length - 1), CultureInfo.InvariantCulture);
            kinds.Add((DateTimeKind)Letters.IndexOf(runs[run.Index]), count);
        }

        return kinds;
    }

    public void Add(DateTimeKind kind, int count)
    {
        if (_runs is [.., var last] && last.Kind == kind)
        {
            _runs[^1] = (kind, last.Count + count);
        }
        else if (count > 0)
        {
            _runs.Add((kind, count));
        }
    }

    public void Add(TimeKinds later) => later._runs.ForEach(run => Add(run.Kind, run.Count));

    public void Clear() => _runs.Clear();

    /// <summary>Gives the column's next values their kinds.</summary>
    public void Restore(Span<DateTime> times)
    {
        while (!times.IsEmpty)
        {
            (DateTimeKind kind, int count) = _run < _runs.Count ? _runs[_run] : throw new InvalidDataException("Its metadata lacks times.");
            int taken = Math.Min(count - _restoredOfRun, times.Length);
            foreach (ref DateTime time in times[..taken])
            {
                time = DateTime.SpecifyKind(time, kind);
            }

            times = times[taken..];
            (_run, _restoredOfRun) = _restoredOfRun + taken == count ? (_run + 1, 0) : (_run, _restoredOfRun + taken);
        }
    }

    public override string ToString() =>
        string.Concat(_runs.Select(run => string.Create(CultureInfo.InvariantCulture, $"{Letters[(int)run.Kind]}{run.Count}")));

    [GeneratedRegex($"[{Letters}][0-9]{{1,9}}")]
    private static partial Regex Run();
}
