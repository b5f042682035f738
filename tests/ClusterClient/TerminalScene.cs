namespace DryadNet.Cluster.Tests;

/// <summary>Prints in every way around jobs that wait at the gates 1 to 3, in this order.</summary>
internal static class TerminalScene
{
    public static void Play(string folder)
    {
        // As a console logger keeps it.
        TextWriter kept = Console.Out;
        using var context = DryadContext.Local(new() { Parallelism = 4, PartitionBytes = 1 });
        Console.Write("sum: ");
        Console.WriteLine(Held("1").Sum());

        var beside = new Gate(Directory.CreateDirectory(Path.Combine(folder, "beside")).FullName);
        Task<long> other = Task.Factory.StartNew(
            () => context.Range(0, 1).Select(n => beside.Hold(n + 7, true)).Sum(),
            TaskCreationOptions.LongRunning
        );
        foreach (long n in Held("2"))
        {
            (n % 2 == 0 ? kept : Console.Error).Write($"row {n}");
            Thread.Sleep(n == 2 ? 300 : 0);
            (n % 2 == 0 ? kept : Console.Error).WriteLine();
        }

        beside.Open();
        Console.WriteLine($"other: {other.Result}");

        using var raw = new StreamWriter(Console.OpenStandardOutput()) { AutoFlush = true };
        foreach (long n in Held("3"))
        {
            raw.WriteLine($"raw {n}");
        }

        IQueryable<long> Held(string name)
        {
            var gate = new Gate(Path.Combine(folder, name));
            return context.Range(0, 4, 2).ApplyPerPartition((rows, index) => gate.Hold(rows, index == 1));
        }
    }
}
