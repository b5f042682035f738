using System.Runtime.ExceptionServices;
using DryadNet.Storage.Parquet;

namespace DryadNet.Storage.Delta;

/// <summary>Finds the data files that a log names in their store.</summary>
internal static class DataFiles
{
    private const int FoundAtOnce = 16;

    // An object store lists a thousand files with one request.
    private const int MostFoundSingly = 256;

    /// <summary>It throws if one is missing, or is not the file that was committed.</summary>
    public static InputFile[] Find(DeltaTable table, IReadOnlyList<AddFile> files)
    {
        string[] paths = [.. files.Select(file => table.PathOf(file.Path))];
        var store = FileSystem.For(table.Uri);
        bool isLocal = store is LocalFileSystem;
        var found = new InputFile[files.Count];
        try
        {
            Dictionary<string, InputFile> listed =
                isLocal || files.Count <= MostFoundSingly
                    ? []
                    : store.List(CommonFolder(table, paths), _ => true).ToDictionary(file => file.Uri);
            Parallel.For(
                0,
                files.Count,
                new ParallelOptions { MaxDegreeOfParallelism = isLocal && files.Count <= MostFoundSingly ? 1 : FoundAtOnce },
                i =>
                    found[i] = Check(
                        table,
                        files[i],
                        paths[i],
                        listed.GetValueOrDefault(paths[i]) ?? FileSystem.For(paths[i]).Find(paths[i])
                    )
            );
        }
        catch (AggregateException e)
        {
            ExceptionDispatchInfo.Throw(e.InnerExceptions[0]);
        }

        return found;
    }

    private static string CommonFolder(DeltaTable table, string[] paths)
    {
        string first = paths.Min(StringComparer.Ordinal)!;
        string shared = first[..first.AsSpan().CommonPrefixLength(paths.Max(StringComparer.Ordinal))];
        return shared.StartsWith(table.Uri, StringComparison.Ordinal) ? shared[..(shared.LastIndexOf('/') + 1)] : table.Uri;
    }

    private static InputFile Check(DeltaTable table, AddFile logged, string path, InputFile? file) =>
        file is null
            ? throw new DryadException(
                $"The data file '{path}' is missing, although version {table.Version} of the Delta table '{table.Uri}' lists it. "
                    + "If a vacuum has removed it, read a later version. Otherwise restore it from a copy."
            )
        : file.Length == logged.Size || HasLoggedRows(logged, file) ? file
        : throw new DryadException(
            $"The data file '{path}' is damaged: it has {file.Length} bytes, and the log of its Delta table says {logged.Size}. Restore it from a copy."
        );

    /// <summary>Some writers log a size that is a little off.</summary>
    private static bool HasLoggedRows(AddFile logged, InputFile file)
    {
        using var facts = new FileFacts(logged, []);
        using var open = new ParquetFile(file);
        return facts.StoredRows == open.Footer.Rows;
    }
}
