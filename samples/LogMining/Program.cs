// Turns a web server's access log into visits. One job reads the log once and writes three outputs.
// usage: LogMining [LOG] [OUTPUT-FOLDER]
using DryadNet;
using LogMining;

if (args.Length > 2)
{
    Console.Error.WriteLine("usage: LogMining [LOG] [OUTPUT-FOLDER]");
    return 2;
}

string output = args.ElementAtOrDefault(1) ?? "artifacts/LogMining";
string log = args.ElementAtOrDefault(0) ?? $"{output}/access.log";
try
{
    using var context = DryadContext.Create();
    if (args.Length == 0)
    {
        context.Range(0, MadeUpLog.Lines).Map(MadeUpLog.Line).WriteLines(log);
    }

    (IQueryable<Request> requests, IQueryable<Rejected> rejected) = context.ReadLines(log).WithSource().Fork(AccessLog.Parse);
    IQueryable<Visit> visits = Visit.Among(requests);
    IQueryable<StatusTotal> statuses =
        from r in requests
        group r by r.Status into g
        orderby g.Key
        select new StatusTotal(g.Key, g.LongCount(), g.Sum(r => r.Bytes ?? 0), g.LongCount(r => r.Bytes == null));

    context
        .Submit(
            DryadOutput.Parquet(visits.HashPartition(v => v.Day), $"{output}/visits/", new WriteOptions { PartitionBy = ["Day"] }),
            DryadOutput.Csv(statuses, $"{output}/statuses.csv"),
            // Strangers wrote these lines, so a spreadsheet must not take them for formulas.
            DryadOutput.Csv(rejected, $"{output}/rejected.csv", new CsvOptions { ForSpreadsheet = true })
        )
        .Wait();

    return Report(context, output) ? 0 : 1;
}
// The debug context does not wrap a cause in a DryadException.
catch (Exception error) when (error is DryadException or IOException or UnauthorizedAccessException or ArgumentException)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}

// Reads the outputs back, and checks that they agree.
static bool Report(DryadContext context, string output)
{
    List<StatusTotal> statuses = [.. context.ReadCsv<StatusTotal>($"{output}/statuses.csv")];
    long rejected = context.ReadCsv<Rejected>($"{output}/rejected.csv").LongCount();
    if (statuses.Count == 0)
    {
        Console.Error.WriteLine($"No line is in the common or the combined log format. {output}/rejected.csv lists {rejected:N0}.");
        return false;
    }

    IQueryable<Visit> visits = context.ReadParquet<Visit>($"{output}/visits/");
    var days = visits
        .GroupBy(v => v.Day)
        .Select(g => new
        {
            Day = g.Key,
            Visits = g.LongCount(),
            Requests = g.Sum(v => v.Requests),
            Bytes = g.Sum(v => v.Bytes),
        })
        .OrderBy(day => day.Day)
        .ToList();
    long clients = visits.Select(v => v.Client).Distinct().LongCount();
    (long requests, long bytes) = (statuses.Sum(s => s.Requests), statuses.Sum(s => s.Bytes));

    Console.WriteLine($"{requests:N0} requests from {clients:N0} clients, {rejected:N0} lines rejected");
    Console.WriteLine($"{bytes:N0} bytes, {statuses.Sum(s => s.WithoutSize):N0} requests without a size");
    statuses.ForEach(s => Console.WriteLine($"Status {s.Status}: {s.Requests:N0}"));
    days.ForEach(day => Console.WriteLine($"{day.Day:O}: {day.Visits:N0} visits"));

    bool valid = days.Sum(day => day.Requests) == requests && days.Sum(day => day.Bytes) == bytes;
    Console.WriteLine(valid ? $"Valid: the visits in {output}/visits hold every request and byte" : "INVALID: the outputs disagree");
    return valid;
}

internal sealed record StatusTotal(int Status, long Requests, long Bytes, long WithoutSize);
