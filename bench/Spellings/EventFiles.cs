using System.Globalization;

namespace DryadNet.Bench;

internal enum Status
{
    Open,
    Paid,
    Sent,
    Returned,
}

/// <summary>Ids ascend, and no two events have the same time or amount. There are 100 shops, and a customer for every four events.</summary>
internal sealed record Event(long Id, long Time, int Customer, int Shop, long Amount, Status Status, string City, string Note);

/// <summary>A price from a time on, in a shop. There is one for every ten events.</summary>
internal sealed record Quote(int Shop, long Time, long Price);

/// <summary>A stretch of time, with gaps between them. There is one for every hundred events.</summary>
internal sealed record Period(long Id, long Start, long Finish);

/// <summary>The tables of the spellings at one size, in Parquet files that DuckDB writes, and both engines open on them.</summary>
internal sealed class EventFiles : IDisposable
{
    private readonly DuckDatabase _duck;
    private readonly string _folder;

    public EventFiles(string data, int rows)
    {
        (Rows, _folder) = (rows, Directory.CreateDirectory(Path.Combine(data, $"{rows}")).FullName);
        _duck = new DuckDatabase(new Settings(_folder, Environment.ProcessorCount, null, null, 0, ""));
        _duck.Query("SET preserve_insertion_order = true");

        // The factors are primes, so they permute the numbers.
        Define(
            "events",
            $"""
            SELECT i id, i * 1000000007 % {rows} "time", (hash(i) % {rows / 4})::INT customer, (hash(i, 1) % 100)::INT shop,
                i * 998244353 % {rows} amount, ['Open', 'Paid', 'Sent', 'Returned'][(hash(hash(i), 2) % 4)::INT + 1] status,
                'city ' || hash(hash(i), 3) % 5000 city, md5(i::TEXT) note FROM range({rows}) t(i)
            """
        );
        Define(
            "quotes",
            $"""
            SELECT (hash(i) % 100)::INT shop, i * 1000000007 % {rows / 10} * 10 "time", i % 1000 price FROM range({rows / 10}) t(i)
            """
        );
        Define(
            "periods",
            $"SELECT i id, i * 1000000007 % {rows / 100} * 100 \"start\", \"start\" + i % 90 finish FROM range({rows / 100}) t(i)"
        );
        _duck.Query("SET preserve_insertion_order = false");
    }

    public int Rows { get; }

    public DryadContext Context { get; } = DryadContext.Local();

    public IQueryable<Event> Events => Context.ReadParquet<Event>(PathOf("events"));

    public IQueryable<Quote> Quotes => Context.ReadParquet<Quote>(PathOf("quotes"));

    public IQueryable<Period> Periods => Context.ReadParquet<Period>(PathOf("periods"));

    public string PathOf(string table) => Path.Combine(_folder, $"{table}.parquet");

    public long Scalar(string sql) => Convert.ToInt64(_duck.Query($"SELECT ({sql})::BIGINT")[0][0], CultureInfo.InvariantCulture);

    public void Dispose()
    {
        Context.Dispose();
        _duck.Dispose();
    }

    private void Define(string table, string rows)
    {
        string path = PathOf(table);
        if (!File.Exists(path))
        {
            _duck.Query($"COPY ({rows}) TO {DuckDatabase.Quote($"{path}.part")} (FORMAT parquet)");
            File.Move($"{path}.part", path);
        }

        _duck.Query($"CREATE VIEW {table} AS FROM read_parquet({DuckDatabase.Quote(path)})");
    }
}
