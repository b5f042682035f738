// The job in the manual's screenshot. It has a skewed key, a slow worker and an attempt that fails, all made on purpose.
using Clickstream;
using DryadNet;

using var context = DryadContext.Create(options: new() { PartitionBytes = 400_000 });
context
    .Range(0, 480_000, 24)
    .Select(n => new Click(n % 20 < 7 ? "anonymous" : "user" + (n * 7919 % 50_021), n))
    .WriteCsv(Path.Combine(args[0], "clicks/"));
Console.WriteLine(Reports.TopVisitors(context, args[0])[0]);
