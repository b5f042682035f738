using System.Globalization;

namespace DryadNet.Bench;

/// <summary>Ids ascend. There are 4 statuses, 5,000 cities and a customer for every four orders, and no two notes are the same.</summary>
internal sealed record Purchase(
    long Id,
    int Customer,
    decimal Price,
    double Weight,
    DateOnly Day,
    DateTime Time,
    string Status,
    string City,
    string Note,
    bool Paid
);

/// <summary>One table of purchases, held in memory by both engines, and a folder for its files.</summary>
internal sealed class Purchases : IDisposable
{
    public const string Columns =
        "Id: 'BIGINT', Customer: 'INT', Price: 'DECIMAL(12, 2)', Weight: 'DOUBLE', Day: 'DATE', Time: 'TIMESTAMP', "
        + "Status: 'VARCHAR', City: 'VARCHAR', Note: 'VARCHAR', Paid: 'BOOLEAN'";

    private readonly DirectoryInfo _folder = Directory.CreateTempSubdirectory("dryadnet-bench-");

    public Purchases(int rows)
    {
        Rows = rows;
        Duck = new DuckDatabase(new Settings(_folder.FullName, Environment.ProcessorCount, null, null, 0, ""));
        Duck.Query(
            $"""
            SET preserve_insertion_order = true;
            CREATE TABLE t AS SELECT i Id, (hash(i) % {(rows / 4) + 1})::INT Customer, (hash(i, 1) % 100000 / 100)::DECIMAL(12, 2) Price,
                hash(hash(i), 2) % 1000000 / 1000 Weight, DATE '2020-01-01' + (i * 2000 // {rows})::INT "Day",
                TIMESTAMP '2020-01-01' + to_seconds((hash(hash(i), 3) % 100000000)::BIGINT) "Time",
                ['Open', 'Paid', 'Sent', 'Returned'][(hash(hash(i), 4) % 4)::INT + 1] Status, 'city ' || hash(hash(i), 5) % 5000 City,
                md5(i::TEXT) Note, hash(hash(i), 6) % 3 > 0 Paid FROM range({rows}) r(i)
            """
        );
    }

    public int Rows { get; }

    public DryadContext Context { get; } = DryadContext.Local(new DryadOptions { ShowProgress = false });

    /// <summary>It has the purchases as the table t.</summary>
    public DuckDatabase Duck { get; }

    public IQueryable<Purchase> Table => field ??= Context.ReadParquet<Purchase>(Input("in.parquet", "t", "FORMAT parquet")).Materialize();

    public string PathOf(string name) => Path.Combine(_folder.FullName, name);

    /// <summary>The path of a file that DuckDB writes when it is first asked for.</summary>
    public string Input(string name, string rows, string options)
    {
        if (!Path.Exists(PathOf(name)))
        {
            Duck.Query($"COPY {rows} TO {DuckDatabase.Quote(PathOf(name))} ({options})");
        }

        return PathOf(name);
    }

    public double Scalar(string sql) => Convert.ToDouble(Duck.Query($"SELECT ({sql})::DOUBLE")[0][0], CultureInfo.InvariantCulture);

    public void Dispose()
    {
        Context.Dispose();
        Duck.Dispose();
        _folder.Delete(recursive: true);
    }
}
