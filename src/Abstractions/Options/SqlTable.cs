using System.Data.Common;

namespace DryadNet;

/// <summary>A table in one database, or in several that each hold a partition of it.</summary>
public sealed class SqlTable
{
    /// <summary>Names a table.</summary>
    /// <param name="provider">The ADO.NET provider, such as NpgsqlFactory.Instance.</param>
    /// <param name="name">The name as the database spells it, without quotes. Where there are schemas, it may be schema.table.</param>
    /// <param name="connectionStrings">One for each database.</param>
    public SqlTable(DbProviderFactory provider, string name, params string[] connectionStrings)
    {
        ArgumentNullException.ThrowIfNull(provider);
        ArgumentException.ThrowIfNullOrEmpty(name);
        ArgumentNullException.ThrowIfNull(connectionStrings);
        if (connectionStrings.Length == 0 || connectionStrings.Any(string.IsNullOrWhiteSpace))
        {
            throw new ArgumentException("A table needs a connection string for each of its databases.", nameof(connectionStrings));
        }

        Provider = provider;
        Name = name;
        ConnectionStrings = [.. connectionStrings];
    }

    /// <summary>A column whose ranges split each database's rows among several readers.</summary>
    public string? PartitionColumn { get; init; }

    internal DbProviderFactory Provider { get; }

    internal string Name { get; }

    internal string[] ConnectionStrings { get; }
}
