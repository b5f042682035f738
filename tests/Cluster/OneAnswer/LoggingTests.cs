using System.Collections.Concurrent;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class LoggingTests(Everywhere everywhere)
{
    private static readonly int[] Numbers = [1, 2, 3, 4];

    [Fact]
    public void LogThatMainSet_HasAStandInOnWorkers()
    {
        using ILoggerFactory factory = LoggerFactory.Create(_ => { });
        using var writer = new StreamWriter(Stream.Null);
        (Logs.Factory, Logs.Text, Logs.File) = (factory, writer, writer);
        everywhere.Same(Numbers, q => q.Select(n => Logs.All(n)));
    }

    [Fact]
    public void CapturedConsole_IsTheWorkers_ButNoOtherWriterTravels()
    {
        (Action<string> log, TextWriter file) = (Console.Error.Write, TextWriter.Synchronized(new StringWriter()));
        everywhere.Same(Numbers, q => q.Map(n => Tell(log, n)));
        everywhere.Refused(Numbers, q => q.Map(n => Tell(file.Write, n)), "file", "a stream");
    }

    [Fact]
    public void WarningOnce_StaysAllowed() => everywhere.Same(Numbers, q => q.Select(n => Once.Warn(n)));

    [Fact]
    public void FlagThatOtherCodeReads_OrThatDecidesTheAnswer_IsRefused()
    {
        everywhere.Refused(Numbers, q => q.Select(n => Once.Fail(n)), "'Once.s_hasFailed'");
        everywhere.Refused(Numbers, q => q.Select(n => Once.SkipFirst(n)), "'Once.s_hasSkipped'");
        Assert.False(Once.HasFailed);
    }

    private static int Tell(Action<string> log, int n)
    {
        log("");
        return n;
    }

    private static class Logs
    {
        public static ILoggerFactory Factory;
        public static TextWriter Text;
        public static StreamWriter File;

        public static int All(int n)
        {
            Factory.CreateLogger("test").LogInformation("Saw {Number}", n);
            lock (File)
            {
                Text.WriteLine(n);
                File.WriteLine(n);
            }

            return n;
        }
    }

    private static class Once
    {
        private static readonly ConcurrentDictionary<int, bool> Warned = [];
        private static bool s_hasWarned;
        private static bool s_hasFailed;
        private static bool s_hasSkipped;

        public static bool HasFailed => s_hasFailed;

        public static int Warn(int n)
        {
            if (!s_hasWarned)
            {
                s_hasWarned = true;
                TextWriter.Null.WriteLine("First");
            }

            if (Warned.TryAdd(n % 2, true))
            {
                TextWriter.Null.WriteLine($"First like {n}");
            }

            return n;
        }

        public static int Fail(int n)
        {
            if (!s_hasFailed)
            {
                s_hasFailed = true;
                TextWriter.Null.WriteLine("Failed");
            }

            return n;
        }

        public static int SkipFirst(int n)
        {
            if (!s_hasSkipped)
            {
                s_hasSkipped = true;
                TextWriter.Null.WriteLine("Skipped");
                n = 0;
            }

            return n;
        }
    }
}
