using System.Collections.Concurrent;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>
/// Gathers a source's statistics: what its metadata says, completed from a few thousand of its rows. The process remembers them for as
/// long as the source has the same pieces of the same versions of its files.
/// </summary>
internal static class SourceSurvey
{
    private const int SampledRows = 8192;
    private const int SampledSplits = 4;
    private const int MostRemembered = 256;
    private const int AssumedRowBytes = 32;

    private static readonly ConcurrentDictionary<(DataSource Source, string Fields, int Version), SourceStatistics> Remembered = [];

    public static SourceStatistics Of(DataSource source, ScanRequest request, VertexContext context)
    {
        IReadOnlyList<Split> splits = source.List(request, context);
        if (!splits.All(split => split is FileSplit))
        {
            // To sample a database would be to run its query twice.
            return new SourceStatistics(
                splits.Sum(split => (double)split.Bytes) / AssumedRowBytes,
                new FieldStatistics?[request.Fields.Length]
            );
        }

        FileSplit[] parts = [.. splits.Cast<FileSplit>()];
        int version = parts.SelectMany(part => part.Pieces).Aggregate(0, HashCode.Combine);
        if (Remembered.Count >= MostRemembered)
        {
            Remembered.Clear();
        }

        return Remembered.GetOrAdd(
            (source, string.Join(',', request.Fields), version),
            _ => Gather(source, parts, request with { Conditions = [] }, context)
        );
    }

    /// <summary>At most so many items, evenly spread from the first to the last.</summary>
    public static IEnumerable<T> Spread<T>(IReadOnlyList<T> items, int most) =>
        items.Count <= most ? items : Enumerable.Range(0, most).Select(i => items[(int)((long)i * (items.Count - 1) / (most - 1))]);

    private static SourceStatistics Gather(DataSource source, FileSplit[] splits, ScanRequest request, VertexContext context)
    {
        var schema = source.Schema().Shape.Parameters;
        int[] sampled = Array.FindAll(request.Fields, field => FieldStatistics.Covers(schema[field].Type));
        FieldSample[] samples = Array.ConvertAll(sampled, field => FieldSample.For(schema[field].Type));
        SourceStatistics? recorded = source.Recorded([.. splits.SelectMany(split => split.Pieces)], request.Fields, context);
        double rowsPerByte =
            recorded is not null && samples.Length == 0 ? 0 : Sample(source, splits, request with { Fields = sampled }, samples, context);
        double rows = recorded?.Rows ?? Math.Round(rowsPerByte * splits.Sum(split => (double)split.Bytes));

        FieldStatistics? Combine(int field, int index)
        {
            FieldStatistics? known = recorded?.Fields[index];
            if (Array.IndexOf(sampled, field) is not (>= 0 and int place) || samples[place].Scale(rows) is not { } seen)
            {
                return known;
            }

            // The bounds of a sample are too narrow to limit anything.
            double most =
                known?.Bounds is var (least, greatest) && FieldStatistics.IsDiscrete(schema[field].Type) ? greatest - least + 1 : rows;
            return seen with
            {
                Distinct = Math.Max(1, Math.Min(seen.Distinct!.Value, most)),
                NullShare = known?.NullShare ?? seen.NullShare,
                Bounds = known?.Bounds ?? seen.Bounds,
            };
        }

        return new SourceStatistics(rows, [.. request.Fields.Select(Combine)]);
    }

    /// <summary>Reads the first rows of a few splits, and returns how many rows there are for each byte.</summary>
    private static double Sample(DataSource source, FileSplit[] splits, ScanRequest request, FieldSample[] samples, VertexContext context)
    {
        (double rows, double bytes) = (0, 0);
        foreach (FileSplit split in Spread(splits, SampledSplits))
        {
            using SplitReader reader = source.Open(split, request, context);
            (int wanted, double progress) = (SampledRows / Math.Min(splits.Length, SampledSplits), 0);
            try
            {
                // Progress moves a buffer at a time, so the rest of the last buffer is counted too.
                while (reader.Read() is > 0 and int count && (wanted > 0 || reader.Progress == progress))
                {
                    context.Cancellation.ThrowIfCancellationRequested();
                    for (int i = 0; i < samples.Length && wanted > 0; i++)
                    {
                        samples[i].Add(reader, i, count);
                    }

                    (rows, wanted, progress) = (rows + count, wanted - count, reader.Progress);
                }
            }
            catch (DryadException)
            {
                // The job reports a bad row, if it comes to it.
            }

            bytes += progress * split.Bytes;
        }

        return rows > 0 && bytes > 0 ? rows / bytes : 1.0 / AssumedRowBytes;
    }
}
