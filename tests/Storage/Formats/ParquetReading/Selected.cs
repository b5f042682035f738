using DryadNet.Storage.Tests.Files;
using DryadNet.Vertex;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>Reads a source as generated loops do: one column after another, for a selection that narrows.</summary>
internal static class Selected
{
    private delegate void Collector(SplitReader reader, int column, Selection rows, long first, Action<long, int, object?> cell);

    /// <summary>Gives each selected cell with its row in the file and its column, and returns the number of rows in all batches.</summary>
    /// <param name="source">The source, of one file.</param>
    /// <param name="narrow">Is called for each batch and column, with the batch's first row, before the column is asked for.</param>
    /// <param name="cell">Takes the cells.</param>
    /// <param name="conditions">For the source.</param>
    public static long Read(
        DataSource source,
        Action<Selection, long, int>? narrow,
        Action<long, int, object?> cell,
        params ScanCondition[] conditions
    )
    {
        using var job = new StorageJob();
        ScanRequest request = StorageJob.Everything(source) with { Conditions = conditions };
        Collector[] collectors =
        [
            .. source
                .Schema()
                .Shape.Parameters.Select(field =>
                    typeof(Selected)
                        .GetMethod(nameof(Collect), TypeFacts.DeclaredStatic)!
                        .MakeGenericMethod(field.Type)
                        .CreateDelegate<Collector>()
                ),
        ];
        (long total, var rows) = (0, new Selection());
        foreach (Split split in source.List(request, job.Attempt()))
        {
            using var reader = (FileSplitReader)source.Open(split, request, job.Attempt());
            for (int count; (count = reader.Read()) > 0; total += count)
            {
                Assert.InRange(reader.Progress, 0, 1);
                rows.SelectAll(count);
                foreach ((int column, Collector collect) in collectors.Index())
                {
                    narrow?.Invoke(rows, reader.Position(0) - 1, column);
                    collect(reader, column, rows, reader.Position(0) - 1, cell);
                }
            }
        }

        return total;
    }

    public static void Keep(this Selection rows, Func<int, bool> passes)
    {
        int[] kept = [.. rows.Rows.ToArray().Where(passes)];
        kept.CopyTo(rows.Passing.AsSpan());
        rows.KeepPassing(kept.Length);
    }

    private static void Collect<T>(SplitReader reader, int column, Selection rows, long first, Action<long, int, object?> cell)
    {
        ColumnVector<T> vector = reader.Vector<T>(column, rows);
        foreach (int row in rows.Rows)
        {
            T value = vector.Values[vector.Code(row)];
            cell(first + row, column, value is Utf8Text text ? text.Decode() : value);
        }
    }
}
