using MySqlConnector;

namespace DryadNet.Testing;

/// <summary>Two new databases on the MariaDB that tests/services starts.</summary>
internal sealed class MySqlServer : IDisposable
{
    private readonly string[] _names = [$"d{Guid.NewGuid():N}", $"d{Guid.NewGuid():N}"];
    private readonly string _server;

    public MySqlServer()
    {
        // Anything but the test server's own settings could reach somebody's real database.
        TestEnvironment.Require(
            Environment.GetEnvironmentVariable("MYSQL_HOST") == "127.0.0.1"
                && Environment.GetEnvironmentVariable("MYSQL_PWD") == "dryadnet-test-secret",
            "There is no MariaDB server. Run: eval \"$(tests/services start mysql DIR)\""
        );
        string port = Environment.GetEnvironmentVariable("MYSQL_TCP_PORT");
        _server = $"Server=127.0.0.1;Port={port};User ID=dryadnet;Password=dryadnet-test-secret;Pooling=false";
        ForEach("CREATE DATABASE");
    }

    public string[] Databases => Array.ConvertAll(_names, name => $"{_server};Database={name}");

    public void Dispose() => ForEach("DROP DATABASE");

    private void ForEach(string statement)
    {
        using var connection = new MySqlConnection(_server);
        connection.Open();
        using var command = new MySqlCommand(string.Join(';', _names.Select(name => $"{statement} {name}")), connection);
        command.ExecuteNonQuery();
    }
}
