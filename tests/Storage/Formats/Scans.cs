using System.Linq.Expressions;
using DryadNet.Outputs;
using DryadNet.Storage.Tests.Files;
using DuckDB.NET.Data;

namespace DryadNet.Storage.Tests.Formats;

internal static class Scans
{
    /// <summary>Those of equality come first.</summary>
    public static ExpressionType[] Comparisons { get; } =
    [
        ExpressionType.Equal,
        ExpressionType.NotEqual,
        ExpressionType.LessThan,
        ExpressionType.LessThanOrEqual,
        ExpressionType.GreaterThan,
        ExpressionType.GreaterThanOrEqual,
    ];

    public static FieldComparison Where(DataSource source, string member, ExpressionType comparison, object? value) =>
        new(source.Schema().Shape.Parameters.Select(field => field.Name).ToList().IndexOf(member), comparison, value);

    /// <summary>One member's values in the rows that the source does not rule out.</summary>
    public static List<T> Column<T>(DataSource source, string member, params ScanCondition[] conditions)
    {
        using var job = new StorageJob();
        var request = new ScanRequest([Where(source, member, ExpressionType.Equal, null).Field], conditions);
        var values = new List<T>();
        foreach (Split split in source.List(request, job.Attempt()))
        {
            using SplitReader reader = source.Open(split, request, job.Attempt());
            while (reader.Read() > 0)
            {
                values.AddRange(reader.Column<T>(0));
            }
        }

        return values;
    }

    /// <summary>How many rows a query gets that uses no member.</summary>
    public static int Count(DataSource source)
    {
        using var job = new StorageJob();
        var request = new ScanRequest([], []);
        int count = 0;
        foreach (Split split in source.List(request, job.Attempt()))
        {
            using SplitReader reader = source.Open(split, request, job.Attempt());
            for (int rows; (rows = reader.Read()) > 0;)
            {
                count += rows;
            }
        }

        return count;
    }

    public static void Write<T>(OutputTarget target, params T[][] partitions) =>
        StorageJob.WriteAll(DataSinks.For(target, typeof(T)), partitions);

    public static void Refuses(Func<object> read, params string[] words)
    {
        string message = Assert.ThrowsAny<DryadException>(read).Message;
        Assert.All(words, word => Assert.Contains(word, message));
    }

    /// <summary>Runs SQL in DuckDB, and joins the cells of each row with a bar.</summary>
    public static List<string> Duck(string sql)
    {
        using var connection = new DuckDBConnection("Data Source=:memory:;autoinstall_known_extensions=false;threads=1");
        connection.Open();
        using DuckDBCommand command = connection.CreateCommand();
        command.CommandText = sql;
        using DuckDBDataReader reader = command.ExecuteReader();
        var rows = new List<string>();
        while (reader.Read())
        {
            rows.Add(
                string.Join(
                    '|',
                    Enumerable
                        .Range(0, reader.FieldCount)
                        .Select(i =>
                            reader.IsDBNull(i)
                                ? "NULL"
                                : Convert.ToString(reader.GetValue(i), System.Globalization.CultureInfo.InvariantCulture)
                        )
                )
            );
        }

        return rows;
    }
}
