// Sorts 100-byte records of the sort benchmark, and checks the result as valsort does.
using DryadNet;
using Terasort;

bool ignoresCase = args.Contains("--ignore-case");
args = [.. args.Where(argument => argument != "--ignore-case")];
if (args.Length > 2 || args.Any(argument => argument.StartsWith('-')))
{
    Console.Error.WriteLine("usage: Terasort [--ignore-case] [COUNT | FILE] [OUTPUT]");
    return 2;
}

DirectoryInfo work = Directory.CreateTempSubdirectory("terasort-");
string input = args.ElementAtOrDefault(0) ?? "1000000";
string output = args.ElementAtOrDefault(1) ?? Path.Combine(work.FullName, "sorted");
try
{
    using var context = DryadContext.Create();
    if (long.TryParse(input, out long count))
    {
        input = Path.Combine(work.FullName, "input");
        context.Range(0, count).Select(n => Gensort.Record(n)).WriteRecords(input);
    }

    IQueryable<Record> records = context.ReadRecords<Record>(input);
    IQueryable<Record> ordered = ignoresCase ? records.OrderBy(r => new CaselessKey(r.Key)) : records.OrderBy(r => r.Key);
    JobStatus sort = ordered.WriteRecords(output);

    long sorted = 0,
        checksum = 0,
        unordered = 0,
        duplicates = 0;
    Key previous = default;
    foreach (Record record in context.ReadRecords<Record>(output))
    {
        int order = sorted++ == 0 ? 1 : Compare(record.Key, previous);
        unordered += order < 0 ? 1 : 0;
        duplicates += order == 0 ? 1 : 0;
        checksum += record.Checksum();
        previous = record.Key;
    }

    bool valid = unordered == 0 && checksum == records.Sum(r => r.Checksum());
    Console.WriteLine($"Sorted {sorted:N0} records in {sort.Elapsed.TotalSeconds:F2} s");
    Console.WriteLine($"Checksum: {checksum:x}");
    Console.WriteLine($"Duplicate keys: {duplicates:N0}");
    Console.WriteLine(valid ? "Valid: in order, with the input's checksum" : $"INVALID: {unordered:N0} out of order, or another checksum");
    return valid ? 0 : 1;
}
// The debug context does not wrap a cause in a DryadException.
catch (Exception error) when (error is DryadException or IOException or UnauthorizedAccessException or ArgumentException)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}
finally
{
    work.Delete(recursive: true);
}

int Compare(Key left, Key right) => ignoresCase ? new CaselessKey(left).CompareTo(new CaselessKey(right)) : left.CompareTo(right);
