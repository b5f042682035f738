using DryadNet;

/// <summary>Programs that run under a low limit on open files.</summary>
internal static class FewFilesScene
{
    public static void KeepTables(string scratch)
    {
        using var context = DryadContext.Local(
            new()
            {
                MemoryBytes = 16 << 20,
                ScratchDirectory = scratch,
                Parallelism = 2,
            }
        );
        List<DryadTable<long>> tables = [.. Enumerable.Range(0, 300).Select(i => context.Range(i, 100_000).Materialize())];
        Console.WriteLine(tables.Index().All(table => table.Item.Sum() == (100_000L * table.Index) + 4_999_950_000) ? "exact" : "wrong");
    }

    /// <summary>Prints how each of three jobs ends while every file is taken, and then the result of a job after they are given back.</summary>
    public static void RunWithNoFileLeft(string scratch)
    {
        var options = new DryadOptions
        {
            MemoryBytes = 1 << 20,
            ScratchDirectory = scratch,
            Parallelism = 2,
        };
        using var plain = DryadContext.Local(options);
        using var watched = DryadContext.Local(options with { Progress = new Silence() });
        using var unused = DryadContext.Local(options);
        Console.WriteLine(Sort(plain) + Sort(watched));

        List<FileStream> taken = [];
        try
        {
            while (true)
            {
                taken.Add(File.OpenRead("/dev/null"));
            }
        }
        catch (IOException) { }

        string[] ends = Array.ConvertAll([plain, watched, unused], Sort);
        taken.ForEach(file => file.Dispose());
        Console.WriteLine(string.Join('\n', ends));
        Console.WriteLine(Sort(plain));
    }

    private static string Sort(DryadContext context)
    {
        try
        {
            using DryadTable<long> sorted = context.Range(0, 500_000).OrderBy(n => -n).Materialize();
            return $"{sorted.RecordCount} rows.";
        }
        catch (DryadJobException error)
        {
            return error.Message.Split('\n')[0];
        }
    }

    private sealed class Silence : IProgress<JobStatus>
    {
        public void Report(JobStatus value) { }
    }
}
