using System.Collections.Concurrent;
using System.Runtime.ExceptionServices;
using System.Text;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Untyped;

/// <summary>Untyped rows of files. They have the columns of all the files, and then one for each name=value folder.</summary>
/// <param name="Uri">A file, a folder or a glob.</param>
internal abstract record FileRowSource(string Uri) : RowSource
{
    private const int FilesProbedAtOnce = 16;
    private const int MostRemembered = 256;

    // Smaller inputs cost little to survey again, and one may be rewritten within a tick of the file system's clock.
    private const long LeastRememberedBytes = 256 << 10;

    private static readonly ConcurrentDictionary<(RowSource, long), (IReadOnlyList<InputFile> Files, SourceColumns Found)> Remembered = [];

    public string Uri { get; } = Uris.Resolve(Uri);

    public sealed override SourceColumns Survey(VertexContext context, long rows = SampledRows)
    {
        IReadOnlyList<InputFile> files = FileListing.List(Uri);
        if (Remembered.TryGetValue((this, rows), out var known) && known.Files.Select(Version).SequenceEqual(files.Select(Version)))
        {
            return known.Found;
        }

        (long bytesRead, long rowsSkipped) = (context.BytesRead, context.RowsSkipped);
        SourceColumns found = Survey(files, rows, context);
        found = found with { Columns = [.. found.Columns, .. Folders(files, [.. found.Columns.Select(column => column.Name)])] };
        (context.BytesRead, context.RowsSkipped) = (bytesRead, rowsSkipped);
        if (found.Problem is null && files.Sum(file => file.Length) >= LeastRememberedBytes)
        {
            if (Remembered.Count >= MostRemembered)
            {
                Remembered.Clear();
            }

            Remembered[(this, rows)] = (files, found);
        }

        return found;

        static (string, long, string) Version(InputFile file) => (file.Uri, file.Length, file.Version);
    }

    /// <summary>Something of each file, such as its header. Several are opened at once, as suits a remote store.</summary>
    protected static T[] OfEach<T>(IReadOnlyList<InputFile> files, Func<InputFile, T> read, VertexContext context)
    {
        var results = new T[files.Count];
        try
        {
            var options = new ParallelOptions { MaxDegreeOfParallelism = FilesProbedAtOnce, CancellationToken = context.Cancellation };
            Parallel.For(0, files.Count, options, index => results[index] = read(files[index]));
        }
        catch (AggregateException e)
        {
            ExceptionDispatchInfo.Throw(e.InnerExceptions[0]);
        }

        return results;
    }

    /// <summary>Adds the names that would fill no member named like one of the known, and returns where each name then is.</summary>
    protected static int[] Unite(List<string> known, string[] names)
    {
        if (known.SequenceEqual(names))
        {
            return [.. Enumerable.Range(0, names.Length)];
        }

        int[] found = ColumnNames.Find(known, names);
        int[] places = [.. names.Select((_, column) => Array.IndexOf(found, column))];
        for (int column = 0; column < names.Length; column++)
        {
            places[column] = places[column] >= 0 ? places[column] : known.IndexOf(names[column]);
            if (places[column] < 0)
            {
                places[column] = known.Count;
                known.Add(names[column]);
            }
        }

        return places;
    }

    /// <summary>The columns within the files.</summary>
    protected abstract SourceColumns Survey(IReadOnlyList<InputFile> files, long rows, VertexContext context);

    private IEnumerable<RowColumn> Folders(IReadOnlyList<InputFile> files, string[] columns)
    {
        // A folder far above the input, as in /runs/id=7/export/, says nothing about its rows.
        string root = new Glob(Uri).Root;
        int above = root.Split('/', StringSplitOptions.RemoveEmptyEntries)
            .Reverse()
            .Skip(files is [var only] && only.Uri == Uri ? 1 : 0)
            .SkipWhile(FolderValue.IsOne)
            .Count(FolderValue.IsOne);
        FolderValue[][] paths =
        [
            .. files
                .DistinctBy(file => Uris.Parent(file.Uri))
                .Select(file => file.Folders().Skip(above).Reverse().DistinctBy(folder => folder.Name).Reverse().ToArray()),
        ];
        foreach (IGrouping<string, FolderValue> folders in paths.SelectMany(path => path).GroupBy(folder => folder.Name))
        {
            if (ColumnNames.Find([folders.Key], columns) is [ColumnNames.Missing])
            {
                var sample = new TextSample(TextTypes.Invariant);
                folders.ToList().ForEach(folder => sample.Add(Encoding.UTF8.GetBytes(folder.Value ?? "")));
                if (folders.Count() < paths.Length)
                {
                    sample.AddAbsent();
                }

                yield return RowColumn.Of(folders.Key) with
                {
                    Type = sample.Type,
                };
            }
        }
    }
}
