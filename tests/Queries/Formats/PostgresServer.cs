using Npgsql;

namespace DryadNet.Testing;

/// <summary>The server that tests/services starts.</summary>
internal static class PostgresServer
{
    private const string Server = "Host=127.0.0.1;Username=dryadnet;Password=dryadnet-test-secret";

    /// <summary>The connection strings of two databases, which all tests share.</summary>
    public static string[] TwoDatabases()
    {
        // Anything but the test server's own settings could reach somebody's real database.
        TestEnvironment.Require(
            Environment.GetEnvironmentVariable("PGHOST") == "127.0.0.1"
                && Environment.GetEnvironmentVariable("PGPASSWORD") == "dryadnet-test-secret",
            "There is no PostgreSQL server. Run: eval \"$(tests/services start postgres DIR)\""
        );
        string server = $"{Server};Port={Environment.GetEnvironmentVariable("PGPORT")}";
        using var connection = new NpgsqlConnection($"{server};Database=postgres;Pooling=false");
        connection.Open();
        using var command = new NpgsqlCommand("SELECT 1 FROM pg_advisory_lock(1)", connection);
        command.ExecuteNonQuery();
        command.CommandText = "SELECT COUNT(*) FROM pg_database WHERE datname = 'dryadnet_second'";
        if ((long)command.ExecuteScalar() == 0)
        {
            command.CommandText = "CREATE DATABASE dryadnet_second";
            command.ExecuteNonQuery();
        }

        return [$"{server};Database=postgres", $"{server};Database=dryadnet_second"];
    }
}
