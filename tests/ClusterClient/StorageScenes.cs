using System.Diagnostics;
using DryadNet;
using Microsoft.Data.Sqlite;

/// <summary>Programs whose working folder or memory the tests look at.</summary>
internal static class StorageScenes
{
    public static void WriteRelativePaths(DryadContext context, string folder)
    {
        Environment.CurrentDirectory = folder;
        var table = new SqlTable(SqliteFactory.Instance, "rows", "Data Source=out.db");
        context.Range(0, 3, 2).Select(n => new Row(n)).WriteSql(table);
        context.ReadSql<Row>(table).WriteCsv("out.csv");
        Console.WriteLine(string.Join(',', context.ReadCsv<Row>("out.csv").Select(row => row.Id).Order()));
    }

    /// <summary>Writes or reads 640 MB in 500 columns, and prints the number of rows and the most megabytes that were resident.</summary>
    public static void MeasureWideRows(string verb, string path)
    {
        const int Rows = 160_000;
        using var context = DryadContext.Local(new() { MemoryBytes = 64 << 20, Parallelism = 2 });
        if (verb == "write")
        {
            context.Range(0, Rows).Select(n => WideRow(n)).WriteParquet(path);
        }

        int rows = verb == "write" ? Rows : context.ReadParquet<Five<Ten<Ten<long>>>>(path).Count(row => IsWhole(row));
        Console.WriteLine($"{rows} {Process.GetCurrentProcess().PeakWorkingSet64 >> 20}");
    }

    private static bool IsWhole(Five<Ten<Ten<long>>> row) => row == WideRow(row.A.A.A);

    private static Five<Ten<Ten<long>>> WideRow(long n)
    {
        Ten<Ten<long>> hundred = TenOf(TenOf(n));
        return new(hundred, hundred, hundred, hundred, hundred);
    }

    private static Ten<T> TenOf<T>(T value) => new(value, value, value, value, value, value, value, value, value, value);

    private sealed record Row(long Id);

    private sealed record Five<T>(T A, T B, T C, T D, T E);

    private readonly record struct Ten<T>(T A, T B, T C, T D, T E, T F, T G, T H, T I, T J);
}
