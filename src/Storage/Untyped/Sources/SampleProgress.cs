namespace DryadNet.Storage.Untyped;

/// <summary>Shares the rows of a sample among text files, and knows whether it has seen them all.</summary>
/// <param name="rows">About how many rows to look at. Fewer are, if they are long.</param>
/// <param name="files">How many files there are.</param>
internal sealed class SampleProgress(long rows, int files)
{
    private const int SampledFiles = 8;
    private const int RowBytes = 256;

    // Opening a file costs about as much as looking at this many rows.
    private const int RowsToOpen = 64;

    private readonly double _share = (double)rows / Math.Clamp(files, 1, SampledFiles);
    private double _fileRows;
    private double _allRows;
    private string? _problem;

    public bool IsComplete { get; private set; } = true;

    public long BadRows { get; set; }

    /// <summary>A few files from the first to the last, those that must be seen, and then others for as long as the sample has room.</summary>
    public IEnumerable<T> Choose<T>(IReadOnlyList<T> all, IEnumerable<T> needed)
    {
        T[] first = [.. SourceSurvey.Spread(all, SampledFiles).Union(needed.Take(SampledFiles * SampledFiles))];
        foreach (T file in first)
        {
            yield return file;
        }

        foreach (T file in all.Except(first))
        {
            IsComplete &= _allRows < rows;
            if (!IsComplete)
            {
                break;
            }

            yield return file;
        }
    }

    /// <summary>Samples one file. If it is damaged, the job says so when it comes to the place.</summary>
    public void Read(Action sample)
    {
        (_fileRows, _allRows) = (0, _allRows + RowsToOpen);
        try
        {
            sample();
        }
        catch (DryadException e)
        {
            (IsComplete, _problem) = (false, _problem ?? e.Message);
        }
    }

    /// <summary>Asked when the file has more rows.</summary>
    public bool WantsMore()
    {
        IsComplete &= _fileRows < _share;
        return _fileRows < _share;
    }

    public void Add(int rowBytes)
    {
        double weight = Math.Max(1, (double)rowBytes / RowBytes);
        (_fileRows, _allRows) = (_fileRows + weight, _allRows + weight);
    }

    public SourceColumns Report(IEnumerable<RowColumn> columns, bool mayHaveOthers) =>
        new([.. columns], mayHaveOthers && !IsComplete)
        {
            IsSample = !IsComplete,
            BadRows = BadRows,
            Problem = _problem,
        };
}
