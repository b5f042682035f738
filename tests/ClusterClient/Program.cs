// A user's program, for the cluster's tests that need the client in a process of its own.
using System.Diagnostics;
using DryadNet;
using DryadNet.Cluster.Tests;
using Microsoft.Data.Sqlite;

if (args is ["submitted", .. string[] scene])
{
    return SubmittedScene.Play(scene);
}

using var context = DryadContext.Create(
    options: new()
    {
        PartitionBytes = 1,
        Speculation = new() { Policy = SpeculationPolicy.None },
    }
);
switch (args)
{
    case ["libraries"]:
        Console.WriteLine(Libraries());
        Console.WriteLine(context.Range(0, 1).Select(_ => Libraries()).Single());
        break;
    case ["assemblies"]:
        Console.WriteLine(context.Range(0, 10).Sum());
        Console.WriteLine(string.Join(' ', AppDomain.CurrentDomain.GetAssemblies().Select(assembly => assembly.GetName().Name)));
        break;
    case ["terminal", string folder]:
        TerminalScene.Play(folder);
        break;
    case ["tables", string scratch]:
        FewFilesScene.KeepTables(scratch);
        break;
    case ["starved", string scratch]:
        FewFilesScene.RunWithNoFileLeft(scratch);
        break;
    case ["group"]:
        LargeGroupScene.Play();
        break;
    case ["relative", string folder]:
        StorageScenes.WriteRelativePaths(context, folder);
        break;
    case ["wide", string verb, string path]:
        StorageScenes.MeasureWideRows(verb, path);
        break;
    case ["talk"]:
        (TextWriter, TextWriter) writers = (Console.Out, Console.Error);
        Console.WriteLine(context.Range(0, 2, 2).Select(n => Say(n)).Sum());
        Console.Write(writers == (Console.Out, Console.Error) ? "" : "The program's writers were not put back.");
        break;
    case ["sort", .. string[] words]:
        Console.WriteLine(string.Join(' ', context.From(words).OrderBy(word => word)));
        break;
    case ["write", string folder, string output]:
        Shuffled(new Gate(folder)).Select(n => n + "").WriteLines(output);
        break;
    case ["shuffle", string folder]:
        Console.WriteLine(Shuffled(new Gate(folder)).AsEnumerable().Order().SequenceEqual(Gate.Numbers(6000)) ? "exact" : "wrong");
        break;
}

return 0;

// The first consumer ends, and the others wait at the gate.
IQueryable<long> Shuffled(Gate gate) =>
    context.Range(0, 6000, 4).HashPartition(n => n, 8).ApplyPerPartition((rows, index) => gate.Hold(rows, index > 0));

internal partial class Program
{
    private static long Say(long n)
    {
        Console.WriteLine($"out {n}");
        Task.Run(() => Console.Error.Write($"error {n}\n")).Wait();
        return n;
    }

    public static string Libraries()
    {
        using var database = new SqliteConnection("Data Source=:memory:");
        database.Open();
        using var query = new SqliteCommand("SELECT 6 * 7", database);
        return $"{query.ExecuteScalar()} "
            + $"{FileVersionInfo.GetVersionInfo(typeof(System.CommandLine.Command).Assembly.Location).ProductVersion}";
    }
}
