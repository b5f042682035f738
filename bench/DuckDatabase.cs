using DuckDB.NET.Data;

namespace DryadNet.Bench;

internal sealed class DuckDatabase : IDisposable
{
    private readonly DuckDBConnection _connection = new("DataSource=:memory:");

    public DuckDatabase(Settings settings)
    {
        _connection.Open();
        Query(
            $"""
            SET threads = {settings.Threads}; SET preserve_insertion_order = false; SET temp_directory = 'spill';
            SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;
            {(settings.MemoryMegabytes is { } limit ? $"SET memory_limit = '{limit}MiB';" : "")}
            """
        );
    }

    public static string Quote(string text) => $"'{text.Replace("'", "''")}'";

    public static string Csv(string path, string columns, string options) =>
        $"read_csv({Quote(path)}, columns = {{{columns}}}, auto_detect = false, quote = '', escape = '', {options})";

    public static string Lines(string path) => Csv(path, "line: 'VARCHAR'", "header = false, delim = '\t'");

    public List<object[]> Query(string sql) =>
        Query(
            sql,
            reader =>
            {
                object[] row = new object[reader.FieldCount];
                reader.GetValues(row);
                return row;
            }
        );

    public List<T> Query<T>(string sql, Func<DuckDBDataReader, T> read)
    {
        using DuckDBCommand command = _connection.CreateCommand();
        command.CommandText = sql;
        using DuckDBDataReader reader = command.ExecuteReader();
        List<T> rows = [];
        while (reader.Read())
        {
            rows.Add(read(reader));
        }

        return rows;
    }

    public void Dispose() => _connection.Dispose();
}
