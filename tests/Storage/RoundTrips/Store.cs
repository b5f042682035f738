using System.Data.Common;
using DryadNet.Outputs;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Json;
using DryadNet.Storage.Parquet;
using DryadNet.Storage.Sql;
using DryadNet.Storage.Tests.Files;
using DryadNet.Storage.Tests.Formats;
using Microsoft.Data.Sqlite;
using Npgsql;

namespace DryadNet.Storage.Tests.RoundTrips;

public enum Format
{
    Csv,
    JsonLines,
    Parquet,
    Table,
    Sqlite,
    Postgres,
}

internal enum Layout
{
    File,
    Folder,
    Compressed,
    ByValue,
}

/// <summary>Somewhere to write one format, with a new name for each output.</summary>
internal sealed class Store : IDisposable
{
    private readonly TempFolder _folder = new();
    private readonly string _schema = $"s{Guid.NewGuid():N}";
    private readonly Format _format;
    private readonly string? _database;
    private int _outputs;

    public Store(Format format)
    {
        _format = format;
        if (format == Format.Postgres)
        {
            _database = $"{PostgresServer.TwoDatabases()[0]};Search Path={_schema}";
            RunInPostgres($"CREATE SCHEMA {_schema}");
        }
    }

    /// <summary>Writes the rows as two partitions, and returns how to read them.</summary>
    public Func<List<T>> Write<T>(T[] rows, Layout layout)
    {
        string name = $"t{_outputs++}";
        string uri =
            _folder[name]
            + layout switch
            {
                Layout.File => "",
                Layout.Compressed => ".gz",
                _ => "/",
            };
        var options = new WriteOptions { PartitionBy = layout == Layout.ByValue ? ["Value"] : [] };
        DbProviderFactory provider = _database is null ? SqliteFactory.Instance : NpgsqlFactory.Instance;
        var table = new SqlTable(provider, name, _database ?? $"Data Source={_folder[name]};Pooling=False");
        OutputTarget target = _format switch
        {
            Format.Csv => new CsvTarget(uri, new(), options),
            Format.JsonLines => new JsonLinesTarget(uri, null, options),
            Format.Parquet => new ParquetTarget(uri, options),
            Format.Table => new TableTarget(uri, options),
            _ => new SqlTarget(table),
        };
        Scans.Write(target, rows[..(rows.Length / 2)], rows[(rows.Length / 2)..]);
        return () =>
            StorageJob.ReadAll<T>(
                _format switch
                {
                    Format.Csv => new CsvSource<T>(uri, new()),
                    Format.JsonLines => new JsonLinesSource<T>(uri, null),
                    Format.Parquet => new ParquetSource<T>(uri),
                    Format.Table => new TableSource<T>(uri),
                    _ => new SqlSource<T>(table),
                }
            );
    }

    public void Dispose()
    {
        _folder.Dispose();
        if (_database is not null)
        {
            RunInPostgres($"DROP SCHEMA {_schema} CASCADE");
        }
    }

    private void RunInPostgres(string sql)
    {
        using var connection = new NpgsqlConnection(_database);
        connection.Open();
        using var command = new NpgsqlCommand(sql, connection);
        command.ExecuteNonQuery();
    }
}
