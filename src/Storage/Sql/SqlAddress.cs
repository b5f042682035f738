using System.Data.Common;
using DryadNet.Vertex;

namespace DryadNet.Storage.Sql;

/// <summary>A <see cref="SqlTable"/> as it travels, with connection strings that mean the same in every process.</summary>
internal sealed record SqlAddress
{
    private string[] _connectionStrings;
    private string?[]? _variables;

    /// <summary>Called on the client.</summary>
    public SqlAddress(SqlTable table, bool distinct = false)
    {
        (Provider, Name, PartitionColumn) = (table.Provider, table.Name, table.PartitionColumn);
        IEnumerable<string> resolved = table.ConnectionStrings.Select(Dialect.Resolve);
        _connectionStrings = [.. distinct ? resolved.Distinct() : resolved];
    }

    public DbProviderFactory Provider { get; }

    public string Name { get; }

    public string? PartitionColumn { get; }

    public int Databases => _connectionStrings.Length;

    public SqlDialect Dialect => SqlDialect.For(Provider);

    /// <summary>Whether it came from a replay kit, so that its job is over.</summary>
    public bool IsReplayed => _variables is not null;

    /// <summary>In a replay, the environment variable for a connection string that was not kept whole.</summary>
    public string? Variable(int database) => _variables?[database];

    public string ConnectionString(int database) =>
        Variable(database) is { } variable && Environment.GetEnvironmentVariable(variable) is { Length: > 0 } given ? given
        : _connectionStrings[database] is { Length: > 0 } kept ? kept
        : throw new InvalidOperationException("There is no connection string.");

    public void RequireReachable(int database, JobEnvironment job)
    {
        if (job.IsDistributed && Dialect.IsInMemory(_connectionStrings[database]))
        {
            throw new DryadException(
                $"The table {Describe(database)} is in memory, where a cluster's workers cannot reach it. "
                    + "Keep the database in a file that they all can open, or use a local context."
            );
        }
    }

    public SqlAddress WithoutCredentials(Func<string, string> variableFor)
    {
        string[] kept = Array.ConvertAll(_connectionStrings, Dialect.WithoutCredentials);
        return this with
        {
            _connectionStrings = kept,
            _variables = [.. _connectionStrings.Select((whole, i) => whole == kept[i] ? null : variableFor(whole))],
        };
    }

    /// <summary>For messages. A database goes by its number, since a connection string holds secrets.</summary>
    public string Describe(int database) => $"'{Name}'{(Databases > 1 ? $" in database {database + 1} of {Databases}" : "")}";

    public bool Equals(SqlAddress? other) =>
        other is not null
        && (Provider, Name, PartitionColumn) == (other.Provider, other.Name, other.PartitionColumn)
        && _connectionStrings.SequenceEqual(other._connectionStrings);

    public override int GetHashCode() => Name.GetHashCode(StringComparison.Ordinal);

    public override string ToString() => Name;
}
